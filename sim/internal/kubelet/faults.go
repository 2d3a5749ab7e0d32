package kubelet

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// forcedDetach is how long the attach-detach controller waits for a silent
// node to let go of a volume that no pod there wants.
const forcedDetach = 6 * time.Minute

// A Trouble follows a pod's name, and so its successors, until it is healed.
type Trouble int

// The troubles.
const (
	NoAnswer Trouble = iota // connections and commands hang, and probes of ports pass
	NoDNS
	NoImage
	NoMount
)

type trouble struct {
	Trouble
	pod client.ObjectKey
}

// Afflict gives a pod a trouble, until heal is called.
func (k *Kubelet) Afflict(pod client.ObjectKey, t Trouble) (heal func()) {
	k.troubles[trouble{t, pod}]++
	return func() {
		if k.troubles[trouble{t, pod}]--; k.troubles[trouble{t, pod}] == 0 {
			delete(k.troubles, trouble{t, pod})
		}
		k.unblock()
	}
}

func (w *worker) suffers(t Trouble) bool {
	return len(w.troubles) > 0 && w.troubles[trouble{t, client.ObjectKeyFromObject(w.pod)}] > 0
}

func (w *worker) down() bool { return w.stopped[w.pod.Spec.NodeName] > 0 }

// silent reports whether the pod would leave a caller waiting.
func (w *worker) silent() bool { return w.down() || w.suffers(NoAnswer) }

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
	if len(k.running(key)) == 0 {
		return false
	}
	w := k.worker(key)
	w.evicted = true
	w.wake(0)
	return true
}

// StopNode cuts a node's power until start is called. Its pods' statuses stay as they were.
func (k *Kubelet) StopNode(node string) (start func()) {
	if k.stopped[node]++; k.stopped[node] == 1 {
		k.Nodes.Silent(node)
		for _, pod := range k.PodsOn(node) {
			k.Kill(client.ObjectKeyFromObject(pod), "Unknown")
		}
	}
	return func() {
		if k.stopped[node]--; k.stopped[node] > 0 {
			return
		}
		k.Nodes.Heard(node)
		for _, pod := range k.PodsOn(node) {
			if w := k.workers[pod.UID]; w != nil {
				w.reboot()
			}
		}
	}
}

// reboot starts the pod over, in the phase that it had: volumes, a new address, then containers.
func (w *worker) reboot() {
	w.disconnect()
	w.ip, w.sandboxAt = "", 0
	for _, c := range w.containers {
		if !c.done() {
			c.wait("ContainerCreating", "")
			c.backOff, c.restartAt = 0, 0
		}
	}
	w.wake(0)
}

// abandon is all that happens to a pod while its node is down.
func (w *worker) abandon() {
	if w.gone {
		w.actor.After(forcedDetach, w.end)
	}
}
