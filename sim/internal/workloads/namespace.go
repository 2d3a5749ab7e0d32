package workloads

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// namespaceGrace is upstream's namespaceDeletionGracePeriod.
const namespaceGrace = 5 * time.Second

// syncNamespace empties a namespace that has been deleted, and then lets it go.
// As with OrderedNamespaceDeletion, nothing else is deleted while a pod is left.
func syncNamespace(t turn[*corev1.Namespace]) {
	if !deleted(t.obj) || !t.passed(t.obj.DeletionTimestamp.Add(namespaceGrace)) {
		return
	}
	contents := t.Store.Contents(t.obj.Name)
	pods := filter(contents, func(obj client.Object) bool { _, isPod := obj.(*corev1.Pod); return isPod })
	if len(pods) > 0 {
		contents = pods
	}
	for _, obj := range contents {
		remove(t.Store, obj) // and each removal brings another turn
	}
	if len(contents) == 0 {
		store.Edit(t.Store, t.obj, func(namespace *corev1.Namespace) { namespace.Spec.Finalizers = nil })
	}
}
