package kubelet

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// lag is what the trouble Lagging adds.
const lag = 90 * time.Second

// A Trouble follows a pod's name, and so its successors, until it is healed.
type Trouble int

// The troubles.
const (
	NoAnswer Trouble = iota // connections and commands hang, and probes of ports pass
	NoDNS
	NoImage
	NoMount
	NoPeers // other pods cannot reach it, though clients and its kubelet can
	Lagging
	HookHangs
	HookFails
	HookSkipped
)

type trouble struct {
	Trouble
	pod client.ObjectKey
}

// Afflict gives a pod a trouble, until heal is called.
func (k *Kubelet) Afflict(pod client.ObjectKey, t Trouble) (heal func()) {
	changed := func() {
		for _, r := range k.running(pod) {
			r.wakeCommands()
		}
		k.review()
	}
	k.troubles[trouble{t, pod}]++
	changed()
	return func() {
		if k.troubles[trouble{t, pod}]--; k.troubles[trouble{t, pod}] == 0 {
			delete(k.troubles, trouble{t, pod})
		}
		k.unblock()
		changed()
	}
}

func (k *Kubelet) review() {
	for _, simulation := range k.Simulations {
		simulation.Review()
	}
}

func (w *worker) suffers(t Trouble) bool {
	return len(w.troubles) > 0 && w.troubles[trouble{t, client.ObjectKeyFromObject(w.pod)}] > 0
}

// silent reports whether the pod would leave a caller waiting.
func (w *worker) silent() bool { return w.unheard() || w.suffers(NoAnswer) }

// Kill ends every running container of a pod with SIGKILL, and reports whether there was one.
func (k *Kubelet) Kill(key client.ObjectKey, reason string) bool {
	runs := k.running(key)
	for _, r := range runs {
		r.exitReason = reason
		r.Exit(exitKilled, "")
	}
	return len(runs) > 0
}

// Evict fails a pod as the kubelet does under memory pressure, and reports whether it was running.
func (k *Kubelet) Evict(key client.ObjectKey) bool {
	w := k.worker(key)
	if len(k.running(key)) == 0 || w.unheard() {
		return false
	}
	w.evicted = true
	w.wake(0)
	return true
}

// KillUsers ends the containers that have a claim mounted.
func (k *Kubelet) KillUsers(claim client.ObjectKey) {
	for _, pod := range store.All[*corev1.Pod](k.Store, claim.Namespace) {
		if slices.Contains(store.Claims(pod), claim.Name) {
			k.Kill(client.ObjectKeyFromObject(pod), "")
		}
	}
}
