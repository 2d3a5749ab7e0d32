package store

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Covers reports whether a budget selects a pod.
func Covers(budget *policyv1.PodDisruptionBudget, pod *corev1.Pod) bool {
	return Selects(budget.Spec.Selector, pod)
}

// Evict follows the eviction subresource.
func (s *Store) Evict(key client.ObjectKey, opts metav1.DeleteOptions) error {
	k := kindOf[*corev1.Pod](s)
	obj, err := s.Get(k, key)
	if err != nil {
		return err
	}
	pod, dryRun := obj.(*corev1.Pod), len(opts.DryRun) > 0
	if err := checkPreconditions(opts.Preconditions, pod); err != nil {
		return apierrors.NewConflict(k.Resource, key.Name, err)
	}
	if pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil {
		if err := s.spendBudget(pod, dryRun); err != nil {
			return err
		}
	}
	if !dryRun {
		MarkDisrupted(s, pod, "EvictionByEvictionAPI", "Eviction API: evicting")
	}
	opts.Preconditions = nil
	return s.Delete(k, key, opts)
}

// MarkDisrupted gives a pod the condition that says why it is about to be deleted.
func MarkDisrupted(s *Store, pod *corev1.Pod, reason, message string) {
	if !Holds(&pod.Status, corev1.DisruptionTarget) {
		Edit(s, pod, func(pod *corev1.Pod) {
			pod.Status.Conditions = append(slices.Clip(pod.Status.Conditions), corev1.PodCondition{
				Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: reason, Message: message, LastTransitionTime: Now(),
			})
		})
	}
}

func (s *Store) spendBudget(pod *corev1.Pod, dryRun bool) error {
	var budget *policyv1.PodDisruptionBudget
	for _, b := range All[*policyv1.PodDisruptionBudget](s, pod.Namespace) {
		if !Covers(b, pod) {
			continue
		}
		if budget != nil {
			return statusError(http.StatusInternalServerError, "", "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.")
		}
		budget = b
	}
	if budget == nil {
		return nil
	}
	status := budget.Status
	switch spared := status.CurrentHealthy >= status.DesiredHealthy && status.DesiredHealthy > 0; {
	case !Holds(&pod.Status, corev1.PodReady) && (spared || ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow):
		return nil
	case status.ObservedGeneration < budget.Generation:
		return overBudget("The disruption budget %s is still being processed by the server.", budget.Name)
	case status.DisruptionsAllowed <= 0:
		return overBudget("The disruption budget %s needs %d healthy pods and has %d currently", budget.Name, status.DesiredHealthy, status.CurrentHealthy)
	case !dryRun:
		Edit(s, budget, func(b *policyv1.PodDisruptionBudget) {
			b.Status.DisruptionsAllowed--
			b.Status.DisruptedPods = map[string]metav1.Time{pod.Name: Now()}
			maps.Copy(b.Status.DisruptedPods, status.DisruptedPods)
		})
	}
	return nil
}

func overBudget(format string, args ...any) error {
	err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: fmt.Sprintf(format, args...)}}
	return err
}
