package store

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Claims returns the names of the claims that a pod mounts.
func Claims(pod *corev1.Pod) (names []string) {
	for _, v := range pod.Spec.Volumes {
		if v.PersistentVolumeClaim != nil {
			names = append(names, v.PersistentVolumeClaim.ClaimName)
		}
	}
	return names
}

// Selects reports whether a selector matches a pod. One that is nil or malformed matches none.
func Selects(selector *metav1.LabelSelector, pod *corev1.Pod) bool {
	// Plain labels need no costly validation: no pod has a malformed one.
	if selector != nil && len(selector.MatchExpressions) == 0 {
		return labels.ValidatedSetSelector(selector.MatchLabels).Matches(labels.Set(pod.Labels))
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(pod.Labels))
}

// Finished reports whether a pod is in a terminal phase.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Holds reports whether a pod has the condition, and it is true.
func Holds(status *corev1.PodStatus, condition corev1.PodConditionType) bool {
	return slices.ContainsFunc(status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == condition && c.Status == corev1.ConditionTrue
	})
}

// SetCondition sets a condition in the status of a shallow copy of a pod.
func SetCondition(status *corev1.PodStatus, typ corev1.PodConditionType, holds bool, reason, message string) {
	want := corev1.PodCondition{Type: typ, Status: corev1.ConditionTrue}
	if !holds {
		want.Status, want.Reason, want.Message = corev1.ConditionFalse, reason, message
	}
	setCondition(status, want)
}

func setCondition(status *corev1.PodStatus, want corev1.PodCondition) {
	want.LastTransitionTime = Now()
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == want.Type })
	if i < 0 {
		status.Conditions = append(slices.Clip(status.Conditions), want)
		return
	}
	if status.Conditions[i].Status == want.Status {
		want.LastTransitionTime = status.Conditions[i].LastTransitionTime
	}
	if status.Conditions[i] != want {
		status.Conditions = slices.Clone(status.Conditions)
		status.Conditions[i] = want
	}
}
