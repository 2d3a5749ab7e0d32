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
	disruptionbudget "k8s.io/component-helpers/apps/poddisruptionbudget"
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
	if pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil {
		if err := s.spendBudget(pod, dryRun); err != nil {
			return err
		}
	}
	if err := k.checkPreconditions(opts.Preconditions, pod); err != nil {
		return err // and the budget stays spent
	}
	if !dryRun {
		MarkDisrupted(s, pod, "EvictionByEvictionAPI", "Eviction API: evicting")
	}
	opts.Preconditions = nil
	return s.Delete(k, key, opts)
}

// MarkDisrupted gives a pod the condition that says why it is about to be deleted.
func MarkDisrupted(s *Store, pod *corev1.Pod, reason, message string) {
	Edit(s, pod, func(pod *corev1.Pod) {
		setCondition(&pod.Status, corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: reason, Message: message})
	})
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
		return overBudget(10, "The disruption budget %s is still being processed by the server.", budget.Name)
	case status.DisruptionsAllowed <= 0:
		return overBudget(0, "The disruption budget %s needs %d healthy pods and has %d currently", budget.Name, status.DesiredHealthy, status.CurrentHealthy)
	case !dryRun:
		Edit(s, budget, func(b *policyv1.PodDisruptionBudget) {
			if b.Status.DisruptionsAllowed--; b.Status.DisruptionsAllowed == 0 {
				b.Status.Conditions = slices.Clone(b.Status.Conditions)
				disruptionbudget.UpdateDisruptionAllowedCondition(b)
			}
			b.Status.DisruptedPods = map[string]metav1.Time{pod.Name: Now()}
			maps.Copy(b.Status.DisruptedPods, status.DisruptedPods)
		})
	}
	return nil
}

func overBudget(retryAfter int, format string, args ...any) error {
	err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", retryAfter)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: fmt.Sprintf(format, args...)}}
	return err
}
