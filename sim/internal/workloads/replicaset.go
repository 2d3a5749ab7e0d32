package workloads

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// syncReplicaSet follows manageReplicas: a pod that has finished or is
// terminating no longer counts, so it is replaced at once and not cleared away.
func syncReplicaSet(t turn[*appsv1.ReplicaSet]) {
	spec := &t.obj.Spec
	pods := filter(dependents[*corev1.Pod](t, selectedBy(spec.Selector)), active)
	var err error
	if !deleted(t.obj) {
		for n := len(pods); n < int(*spec.Replicas) && err == nil; n++ {
			err = t.createPod(t.newPod(&spec.Template))
		}
		for _, pod := range surplus(pods, *spec.Replicas) {
			t.deletePod(pod)
		}
	}
	// As upstream, the status is of the pods as they were found. The next turn sees this one's work.
	fullyLabeled := labels.SelectorFromValidatedSet(spec.Template.Labels)
	store.Edit(t.Store, t.obj, func(set *appsv1.ReplicaSet) {
		set.Status = appsv1.ReplicaSetStatus{
			ObservedGeneration:   set.Generation,
			Replicas:             int32(len(pods)),
			FullyLabeledReplicas: count(pods, func(pod *corev1.Pod) bool { return fullyLabeled.Matches(labels.Set(pod.Labels)) }),
			ReadyReplicas:        count(pods, ready),
			AvailableReplicas:    count(pods, func(pod *corev1.Pod) bool { return t.available(pod, spec.MinReadySeconds) }),
			Conditions:           replicaFailure(set.Status.Conditions, err),
		}
	})
}

// replicaFailure keeps the first error for as long as creations fail.
func replicaFailure(conditions []appsv1.ReplicaSetCondition, err error) []appsv1.ReplicaSetCondition {
	switch {
	case err == nil:
		return nil
	case len(conditions) > 0:
		return conditions
	}
	return []appsv1.ReplicaSetCondition{{
		Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Reason: "FailedCreate", Message: err.Error(), LastTransitionTime: store.Now(),
	}}
}
