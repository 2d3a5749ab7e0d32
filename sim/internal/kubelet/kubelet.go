// Package kubelet runs the pods of every node, and is the network between them.
//
// It runs no images and no shell. An engine model says what the containers that
// it recognises do; any other container starts, listens and runs until told to stop.
package kubelet

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/sim/internal/gap"
	"github.com/driftsim/driftsim/sim/internal/kube"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// A Kubelet stands for the kubelets of all nodes.
type Kubelet struct {
	*kube.Cluster
	// Simulations are offered each container in turn.
	Simulations []engines.Simulation
	// Gaps counts what the operator asks of a container that no model recognises,
	// and StoodIn is told of what a pod's own spec asks of one.
	Gaps    *gap.Log
	StoodIn func(pod *corev1.Pod, what string)

	proxy     *loop.Actor
	workers   map[types.UID]*worker
	addresses map[string]*worker // by pod IP, and by hostname.subdomain.namespace
	lastIP    netip.Addr
	// blocked are the workers that wait for a Secret, a ConfigMap, a claim or the end of a fault.
	blocked  []*worker
	outages  map[string]outage // by node
	troubles map[trouble]int
}

// New returns a kubelet that runs nothing yet.
func New(c *kube.Cluster) *Kubelet {
	return &Kubelet{
		Cluster:   c,
		proxy:     c.Loop.Actor("kube-proxy"),
		workers:   map[types.UID]*worker{},
		addresses: map[string]*worker{},
		outages:   map[string]outage{},
		troubles:  map[trouble]int{},
		// In the loopback range, so that a stray real dial stays on the machine.
		lastIP: netip.AddrFrom4([4]byte{127, 128, 0, 1}),
	}
}

// Start runs each pod that is bound to a node from now on.
func (k *Kubelet) Start() { k.Store.Subscribe(k.observe) }

func (k *Kubelet) observe(c store.Change) {
	switch obj := c.Object().(type) {
	case *corev1.Pod:
		k.observePod(obj, c.New == nil)
	case *corev1.Secret, *corev1.ConfigMap, *corev1.PersistentVolumeClaim:
		k.unblock()
	}
}

func (k *Kubelet) unblock() {
	for _, w := range k.blocked {
		w.wake(0)
	}
	k.blocked = nil
}

func (k *Kubelet) observePod(pod *corev1.Pod, gone bool) {
	w := k.workers[pod.UID]
	if w == nil {
		if gone || store.Finished(pod) || store.Find[*corev1.Node](k.Store, "", pod.Spec.NodeName) == nil {
			return
		}
		w = newWorker(k, pod)
		k.workers[pod.UID] = w
	}
	if gone || pod.Generation != w.pod.Generation || !store.Equal(pod.DeletionTimestamp, w.pod.DeletionTimestamp) ||
		len(pod.Spec.ReadinessGates) > 0 {
		w.wake(0)
	}
	w.pod, w.gone = pod, gone
}

func (k *Kubelet) worker(key client.ObjectKey) *worker {
	if pod := store.Find[*corev1.Pod](k.Store, key.Namespace, key.Name); pod != nil {
		return k.workers[pod.UID]
	}
	return nil
}

// running returns the containers of a pod that run now.
func (k *Kubelet) running(key client.ObjectKey) (runs []*run) {
	w := k.worker(key)
	if w == nil {
		return nil
	}
	for _, c := range w.containers {
		if c.run != nil {
			runs = append(runs, c.run)
		}
	}
	return runs
}

// Exec runs a command in a container, or in the pod's first if none is named.
// It reports whether that container is running.
func (k *Kubelet) Exec(key client.ObjectKey, container string, command []string, done func(string, error)) bool {
	runs := k.running(key)
	i := slices.IndexFunc(runs, func(r *run) bool { return container == "" || r.container.spec.Name == container })
	if i >= 0 && !runs[i].container.worker.unheard() {
		if runs[i].plain() {
			k.Gaps.StoodIn(gap.Unrecognised("exec in"))
		}
		runs[i].exec(command, 0, done)
	}
	return i >= 0
}
