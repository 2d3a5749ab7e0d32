package kube

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftsim/driftsim/sim/internal/store"
)

type eventKey struct {
	about           types.UID
	reason, message string
}

// Event records e, or counts it on an earlier one that says the same, as
// client-go's correlator does.
func (c *Cluster) Event(e corev1.Event) {
	key := eventKey{e.InvolvedObject.UID, e.Reason, e.Message}
	e.Namespace = cmp.Or(e.InvolvedObject.Namespace, corev1.NamespaceDefault)
	if earlier := store.Find[*corev1.Event](c.Store, e.Namespace, c.events[key]); earlier != nil {
		store.Edit(c.Store, earlier, func(e *corev1.Event) { e.Count, e.LastTimestamp = e.Count+1, store.Now() })
		return
	}
	// Resource versions only grow, so with padding names sort by age.
	e.Name = fmt.Sprintf("%s.%010d", e.InvolvedObject.Name, c.Store.Version())
	e.Count, e.FirstTimestamp, e.LastTimestamp = 1, store.Now(), store.Now()
	if store.TryAdd(c.Store, &e) == nil { // a terminating namespace refuses it
		c.events[key] = e.Name
	}
}

// PodEvent records an event about a pod.
func (c *Cluster) PodEvent(pod *corev1.Pod, source, eventType, reason, message string) {
	c.Event(corev1.Event{
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Source:         corev1.EventSource{Component: source},
		Type:           eventType,
		Reason:         reason,
		Message:        message,
	})
}
