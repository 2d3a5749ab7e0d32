package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func admitNamespace(namespace, old *corev1.Namespace) {
	if old != nil {
		namespace.Spec.Finalizers = old.Spec.Finalizers
		return
	}
	namespace.Spec.Finalizers = []corev1.FinalizerName{corev1.FinalizerKubernetes}
	namespace.Status.Phase = corev1.NamespaceActive
}

// terminate follows the deletion of a namespace, which has no grace period and is not changed by a second.
func (s *Store) terminate(k *Kind, old *corev1.Namespace, opts metav1.DeleteOptions) error {
	switch p := opts.Preconditions; {
	case p != nil && p.UID != nil && *p.UID != old.UID:
		return otherUID(k, old.Name, *p.UID, old.UID)
	case p != nil && p.ResourceVersion != nil && *p.ResourceVersion != old.ResourceVersion:
		return apierrors.NewConflict(k.Resource, old.Name,
			fmt.Errorf("Precondition failed: ResourceVersion in precondition: %s, ResourceVersion in object meta: %s", *p.ResourceVersion, old.ResourceVersion))
	case old.DeletionTimestamp == nil:
		namespace := Shallow(old)
		namespace.DeletionTimestamp, namespace.Finalizers, namespace.Status.Phase = new(Now()), withPropagation(old, opts), corev1.NamespaceTerminating
		s.commit(Change{k, old, namespace}, len(opts.DryRun) > 0)
	}
	return nil
}

// Contents returns the objects of every kind in a namespace, in a stable order.
func (s *Store) Contents(namespace string) (objects []client.Object) {
	s.mu.Lock()
	kinds := slices.Collect(maps.Values(s.byGVK))
	s.mu.Unlock()
	slices.SortFunc(kinds, func(a, b *Kind) int { return strings.Compare(a.String(), b.String()) })
	for _, k := range kinds {
		objects = append(objects, k.objects.In(namespace)...)
	}
	return objects
}
