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
	"github.com/driftsim/driftsim/sim/internal/kube"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// A Kubelet stands for the kubelets of all nodes.
type Kubelet struct {
	*kube.Cluster
	// Simulations are offered each container in turn.
	Simulations []engines.Simulation

	proxy     *loop.Actor
	workers   map[types.UID]*worker
	addresses map[string]*worker // by pod IP, and by hostname.subdomain.namespace
	lastIP    netip.Addr
	// blocked are the workers that wait for a Secret, a ConfigMap or a claim.
	blocked []*worker
}

// New returns a kubelet that runs nothing yet.
func New(c *kube.Cluster) *Kubelet {
	return &Kubelet{
		Cluster:   c,
		proxy:     c.Loop.Actor("kube-proxy"),
		workers:   map[types.UID]*worker{},
		addresses: map[string]*worker{},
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
		for _, w := range k.blocked {
			w.wake(0)
		}
		k.blocked = nil
	}
}

func (k *Kubelet) observePod(pod *corev1.Pod, gone bool) {
	w := k.workers[pod.UID]
	if w == nil {
		if gone || kube.Finished(pod) || store.Find[*corev1.Node](k.Store, "", pod.Spec.NodeName) == nil {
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

// running returns the containers of a pod that run now.
func (k *Kubelet) running(key client.ObjectKey) (runs []*run) {
	pod := store.Find[*corev1.Pod](k.Store, key.Namespace, key.Name)
	if pod == nil || k.workers[pod.UID] == nil {
		return nil
	}
	for _, c := range k.workers[pod.UID].containers {
		if c.run != nil {
			runs = append(runs, c.run)
		}
	}
	return runs
}

// Crash kills every running container of a pod, and reports whether there was one.
func (k *Kubelet) Crash(key client.ObjectKey) bool {
	runs := k.running(key)
	for _, r := range runs {
		r.Exit(exitKilled, "")
	}
	return len(runs) > 0
}

// Exec runs a command in a container, or in the pod's first if none is named.
// It reports whether that container is running.
func (k *Kubelet) Exec(key client.ObjectKey, container string, command []string, done func(string, error)) bool {
	runs := k.running(key)
	i := slices.IndexFunc(runs, func(r *run) bool { return container == "" || r.container.spec.Name == container })
	if i >= 0 {
		runs[i].exec(command, 0, done)
	}
	return i >= 0
}
