package kube

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/loop"
)

const drainRetry = 5 * time.Second // kubectl drain's

// Cordon keeps new pods off a node, until uncordon is called.
func (n *Nodes) Cordon(name string) (uncordon func()) {
	add := func(delta int) {
		n.cordons[name] += delta
		n.edit(name, func(node *corev1.Node) { node.Spec.Unschedulable = n.cordons[name] > 0 })
	}
	add(1)
	return func() { add(-1) }
}

// Drain cordons a node until stop is called. It keeps asking to evict its pods
// until none is left, and then calls drained.
func (n *Nodes) Drain(name string, drained func()) (stop func()) {
	uncordon, actor := n.Cordon(name), n.Loop.Actor("drain")
	var retry *loop.Timer
	var evict func()
	evict = func() {
		pods := slices.DeleteFunc(slices.Clone(n.PodsOn(name)), func(pod *corev1.Pod) bool { // as with --ignore-daemonsets
			owner := metav1.GetControllerOfNoCopy(pod)
			return owner != nil && owner.Kind == "DaemonSet"
		})
		for _, pod := range pods {
			if pod.DeletionTimestamp == nil {
				_ = n.Store.Evict(client.ObjectKeyFromObject(pod), metav1.DeleteOptions{}) // a refusal is tried again
			}
		}
		if len(pods) > 0 {
			retry = actor.Poll(drainRetry, evict)
		} else {
			drained()
		}
	}
	retry = actor.After(0, evict)
	return func() {
		retry.Stop()
		uncordon()
	}
}
