package workloads

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// asOwner returns the reference that the turn's object puts on what it controls.
func (t turn[T]) asOwner() []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(t.obj, t.kind)}
}

// dependents returns what the turn's object controls. Like upstream's
// ControllerRefManager it first adopts the orphans that match and releases
// what no longer does, unless it is being deleted.
func dependents[D, T client.Object](t turn[T], matches func(client.Object) bool) (mine []D) {
	for _, obj := range store.All[D](t.Store, t.obj.GetNamespace()) {
		switch owner := metav1.GetControllerOfNoCopy(obj); {
		case owner == nil && !deleted(t.obj) && !deleted(obj) && matches(obj):
			mine = append(mine, setOwners(t.Store, obj, append(otherOwners(obj, t.obj), t.asOwner()...)))
		case owner == nil || owner.UID != t.obj.GetUID():
		case matches(obj):
			mine = append(mine, obj)
		case !deleted(t.obj):
			setOwners(t.Store, obj, otherOwners(obj, t.obj))
		}
	}
	return mine
}

func selectedBy(selector *metav1.LabelSelector) func(client.Object) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	utilruntime.Must(err) // it has passed validation
	return func(obj client.Object) bool { return parsed.Matches(labels.Set(obj.GetLabels())) }
}

// otherOwners returns a copy of obj's references, less those to the owners given.
func otherOwners(obj client.Object, owners ...client.Object) []metav1.OwnerReference {
	return slices.DeleteFunc(slices.Clone(obj.GetOwnerReferences()), func(ref metav1.OwnerReference) bool {
		return slices.ContainsFunc(owners, func(owner client.Object) bool { return owner.GetUID() == ref.UID })
	})
}

func setOwners[T client.Object](s *store.Store, obj T, owners []metav1.OwnerReference) T {
	if len(owners) == 0 && len(obj.GetOwnerReferences()) == 0 { // as for each claim of most sets, at each turn
		return obj
	}
	return store.Edit(s, obj, func(obj T) { obj.SetOwnerReferences(owners) })
}
