package store

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Delete removes an object, or marks it if finalizers or a grace period hold it.
func (s *Store) Delete(k *Kind, key client.ObjectKey, opts metav1.DeleteOptions) error {
	old, err := s.Get(k, key)
	if err != nil {
		return err
	}
	if err := checkPreconditions(opts.Preconditions, old); err != nil {
		return apierrors.NewConflict(k.Resource, key.Name, err)
	}
	obj, grace := Shallow(old), gracePeriod(old, opts.GracePeriodSeconds)
	if pending := old.GetDeletionGracePeriodSeconds(); pending == nil {
		obj.SetDeletionTimestamp(new(metav1.NewTime(Now().Add(time.Duration(grace) * time.Second))))
		obj.SetFinalizers(withPropagation(old.GetFinalizers(), opts.PropagationPolicy))
		if old.GetGeneration() > 0 {
			obj.SetGeneration(old.GetGeneration() + 1)
		}
	} else if grace < *pending {
		// A second delete can only bring the end closer.
		obj.SetDeletionTimestamp(new(metav1.NewTime(old.GetDeletionTimestamp().Add(time.Duration(grace-*pending) * time.Second))))
	} else {
		return nil
	}
	obj.SetDeletionGracePeriodSeconds(&grace)
	if namespace, ok := obj.(*corev1.Namespace); ok {
		namespace.Status.Phase = corev1.NamespaceTerminating
	}
	change := Change{k, old, obj}
	if removable(obj) {
		change.New = nil
	}
	s.commit(change, len(opts.DryRun) > 0)
	return nil
}

func checkPreconditions(p *metav1.Preconditions, obj client.Object) error {
	switch {
	case p == nil:
	case p.UID != nil && *p.UID != obj.GetUID():
		return fmt.Errorf("the UID in the precondition (%s) does not match the UID in record (%s). The object might have been deleted and then recreated",
			*p.UID, obj.GetUID())
	case p.ResourceVersion != nil && *p.ResourceVersion != obj.GetResourceVersion():
		return fmt.Errorf("the ResourceVersion in the precondition (%s) does not match the ResourceVersion in record (%s). The object might have been modified",
			*p.ResourceVersion, obj.GetResourceVersion())
	}
	return nil
}

// gracePeriod follows the pod strategy's CheckGracefulDelete: only a pod that
// a kubelet may be running has one.
func gracePeriod(obj client.Object, asked *int64) int64 {
	pod, ok := obj.(*corev1.Pod)
	if !ok || pod.Spec.NodeName == "" || Finished(pod) {
		return 0
	}
	grace := ptr.Deref(asked, *pod.Spec.TerminationGracePeriodSeconds)
	if grace < 0 {
		return 1
	}
	return grace
}

func withPropagation(finalizers []string, policy *metav1.DeletionPropagation) []string {
	finalizer := map[metav1.DeletionPropagation]string{
		metav1.DeletePropagationForeground: metav1.FinalizerDeleteDependents,
		metav1.DeletePropagationOrphan:     metav1.FinalizerOrphanDependents,
	}[ptr.Deref(policy, "")]
	if finalizer == "" || slices.Contains(finalizers, finalizer) {
		return finalizers
	}
	return append(slices.Clip(finalizers), finalizer)
}

// removable reports whether obj is deleted and nothing holds it any longer.
func removable(obj client.Object) bool {
	if namespace, ok := obj.(*corev1.Namespace); ok && len(namespace.Spec.Finalizers) > 0 {
		return false
	}
	return obj.GetDeletionTimestamp() != nil && len(obj.GetFinalizers()) == 0 && ptr.Deref(obj.GetDeletionGracePeriodSeconds(), 0) == 0
}
