package store

import (
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// immortalNamespaces are those that the NamespaceLifecycle admission plugin protects.
var immortalNamespaces = []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic}

// Delete removes an object, or marks it if finalizers or a grace period hold it.
func (s *Store) Delete(k *Kind, key client.ObjectKey, opts metav1.DeleteOptions) error {
	if k.Resource == corev1.Resource("namespaces") && slices.Contains(immortalNamespaces, key.Name) {
		return apierrors.NewForbidden(k.Resource, key.Name, errors.New("this namespace may not be deleted"))
	}
	old, err := s.Get(k, key)
	if err != nil {
		return err
	}
	if _, ok := old.(*definition); ok {
		return Unsupported("the deletion of a CRD")
	}
	if namespace, ok := old.(*corev1.Namespace); ok && len(namespace.Spec.Finalizers) > 0 {
		return s.terminate(k, namespace, opts)
	}
	if err := k.checkPreconditions(opts.Preconditions, old); err != nil {
		return err
	}
	obj, grace := k.shallow(old), gracePeriod(old, opts.GracePeriodSeconds)
	obj.SetFinalizers(withPropagation(old, opts))
	switch pending := old.GetDeletionGracePeriodSeconds(); {
	case pending == nil:
		obj.SetDeletionTimestamp(new(metav1.NewTime(Now().Add(time.Duration(grace) * time.Second))))
		if old.GetGeneration() > 0 {
			obj.SetGeneration(old.GetGeneration() + 1)
		}
	case opts.GracePeriodSeconds != nil && grace < *pending: // a second delete can bring the end closer
		obj.SetDeletionTimestamp(new(metav1.NewTime(old.GetDeletionTimestamp().Add(time.Duration(grace-*pending) * time.Second))))
	case *pending == 0 && !slices.Equal(obj.GetFinalizers(), old.GetFinalizers()): // or change the policy, once no grace is left
		grace = 0
	default:
		return nil
	}
	obj.SetDeletionGracePeriodSeconds(&grace)
	change := Change{k, old, obj}
	if removable(obj) {
		change.New = nil
	}
	s.commit(change, len(opts.DryRun) > 0)
	return nil
}

// DeleteAll deletes the objects that f picks.
func (s *Store) DeleteAll(k *Kind, f Filter, opts metav1.DeleteOptions) error {
	if err := f.Check(k); err != nil {
		return err
	}
	for _, picked := range f.Pick(k, &k.objects) {
		if err := s.Delete(k, client.ObjectKeyFromObject(picked), opts); err != nil {
			return err
		}
	}
	return nil
}

// checkPreconditions follows BeforeDelete, which names the kind and not its resource.
func (k *Kind) checkPreconditions(p *metav1.Preconditions, obj client.Object) (err error) {
	switch {
	case p != nil && p.UID != nil && *p.UID != obj.GetUID():
		err = fmt.Errorf("the UID in the precondition (%s) does not match the UID in record (%s). The object might have been deleted and then recreated",
			*p.UID, obj.GetUID())
	case p != nil && p.ResourceVersion != nil && *p.ResourceVersion != obj.GetResourceVersion():
		err = fmt.Errorf("the ResourceVersion in the precondition (%s) does not match the ResourceVersion in record (%s). The object might have been modified",
			*p.ResourceVersion, obj.GetResourceVersion())
	default:
		return nil
	}
	return apierrors.NewConflict(schema.GroupResource{Group: k.Group, Resource: k.Kind}, obj.GetName(), err)
}

// gracePeriod follows the pod strategy's CheckGracefulDelete: only a pod that
// a kubelet may be running is given one.
func gracePeriod(obj client.Object, asked *int64) int64 {
	pod, ok := obj.(*corev1.Pod)
	if !ok || pod.Spec.NodeName == "" || Finished(pod) && pod.DeletionTimestamp == nil {
		return 0
	}
	grace := ptr.Deref(asked, *pod.Spec.TerminationGracePeriodSeconds)
	if grace < 0 {
		return 1
	}
	return grace
}

// withPropagation follows deletionFinalizersForGarbageCollection: the request's
// policy comes first, then one that a finalizer records, then the kind's default.
func withPropagation(obj client.Object, opts metav1.DeleteOptions) []string {
	const orphan, foreground = metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents
	finalizers, policy := obj.GetFinalizers(), ptr.Deref(opts.PropagationPolicy, "")
	legacy := opts.OrphanDependents //nolint:staticcheck // Deprecated, and still honoured.
	_, isJob := obj.(*batchv1.Job)
	var want string
	switch {
	case policy == metav1.DeletePropagationOrphan || ptr.Deref(legacy, false):
		want = orphan
	case policy == metav1.DeletePropagationForeground:
		want = foreground
	case policy != "" || legacy != nil:
	case isJob && !slices.Contains(finalizers, foreground):
		want = orphan
	default:
		return finalizers
	}
	finalizers = slices.DeleteFunc(slices.Clone(finalizers), func(f string) bool { return f != want && (f == orphan || f == foreground) })
	if want != "" && !slices.Contains(finalizers, want) {
		finalizers = append(finalizers, want)
	}
	return finalizers
}

// removable reports whether obj is deleted and nothing holds it any longer.
func removable(obj client.Object) bool {
	if namespace, ok := obj.(*corev1.Namespace); ok && len(namespace.Spec.Finalizers) > 0 {
		return false
	}
	return obj.GetDeletionTimestamp() != nil && len(obj.GetFinalizers()) == 0 && ptr.Deref(obj.GetDeletionGracePeriodSeconds(), 0) == 0
}
