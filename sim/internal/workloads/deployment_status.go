package workloads

import (
	"fmt"
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// Reasons of the Progressing condition.
const (
	reasonUpdated  = "ReplicaSetUpdated"
	reasonComplete = "NewReplicaSetAvailable"
	reasonTimedOut = "ProgressDeadlineExceeded"
	reasonNotMade  = "ReplicaSetCreateError"
	reasonPaused   = "DeploymentPaused"
)

// report follows calculateStatus.
func (d *deployment) report(rollingOut bool) {
	status, sets := &d.status, d.sets()
	status.ObservedGeneration = d.obj.Generation
	status.Replicas = total(sets, func(set *appsv1.ReplicaSet) int32 { return set.Status.Replicas })
	status.ReadyReplicas = total(sets, func(set *appsv1.ReplicaSet) int32 { return set.Status.ReadyReplicas })
	status.AvailableReplicas = total(sets, availableIn)
	status.UnavailableReplicas = max(0, total(sets, size)-status.AvailableReplicas)
	status.UpdatedReplicas = 0
	if d.latest != nil {
		status.UpdatedReplicas = d.latest.Status.Replicas
	}
	if status.AvailableReplicas >= *d.spec.Replicas-d.unavailable {
		d.setCondition(appsv1.DeploymentAvailable, corev1.ConditionTrue, "MinimumReplicasAvailable", "Deployment has minimum availability.")
	} else {
		d.setCondition(appsv1.DeploymentAvailable, corev1.ConditionFalse, "MinimumReplicasUnavailable", "Deployment does not have minimum availability.")
	}
	d.reportPause()
	if rollingOut {
		d.reportProgress()
		d.reportFailure()
	}
	store.Edit(d.Store, d.obj, func(obj *appsv1.Deployment) {
		obj.Status = *status
		if d.latest != nil {
			annotate(obj, revisionAnnotation, noted(d.latest, revisionAnnotation))
		}
	})
}

func (d *deployment) complete() bool {
	replicas := *d.spec.Replicas
	return d.status.Replicas == replicas && d.status.UpdatedReplicas == replicas && d.status.AvailableReplicas == replicas
}

// reportPause follows checkPausedConditions: a pause does not count towards the deadline.
func (d *deployment) reportPause() {
	switch reason := d.condition(appsv1.DeploymentProgressing).Reason; {
	case d.spec.Paused && reason != reasonTimedOut:
		d.setProgress(corev1.ConditionUnknown, reasonPaused, "Deployment is paused")
	case !d.spec.Paused && reason == reasonPaused:
		d.setProgress(corev1.ConditionUnknown, "DeploymentResumed", "Deployment is resumed")
	}
}

// reportProgress follows syncRolloutStatus. Once a rollout is complete, losing its pods does not start the deadline again.
func (d *deployment) reportProgress() {
	subject := fmt.Sprintf("Deployment %q", d.obj.Name)
	if d.latest != nil {
		subject = fmt.Sprintf("ReplicaSet %q", d.latest.Name)
	}
	now, before := &d.status, &d.obj.Status
	switch progress := d.condition(appsv1.DeploymentProgressing); {
	case *d.spec.ProgressDeadlineSeconds == math.MaxInt32: // stands for no deadline
		d.dropCondition(appsv1.DeploymentProgressing)
	case progress.Reason == reasonComplete && now.Replicas == now.UpdatedReplicas:
	case progress.Reason == reasonNotMade && d.latest == nil:
	case d.complete():
		d.setProgress(corev1.ConditionTrue, reasonComplete, "%s has successfully progressed.", subject)
	case progress.Reason == "" || progress.Reason == reasonComplete,
		now.UpdatedReplicas > before.UpdatedReplicas, now.Replicas-now.UpdatedReplicas < before.Replicas-before.UpdatedReplicas,
		now.ReadyReplicas > before.ReadyReplicas, now.AvailableReplicas > before.AvailableReplicas:
		d.setProgress(corev1.ConditionTrue, reasonUpdated, "%s is progressing.", subject)
		d.condition(appsv1.DeploymentProgressing).LastUpdateTime = store.Now()
	case progress.Reason != reasonTimedOut && d.passed(progress.LastUpdateTime.Add(seconds(*d.spec.ProgressDeadlineSeconds))):
		d.setProgress(corev1.ConditionFalse, reasonTimedOut, "%s has timed out progressing.", subject)
	}
}

// reportFailure follows getReplicaFailures, which prefers the latest set's.
func (d *deployment) reportFailure() {
	for _, set := range slices.Backward(d.sets()) {
		for _, c := range set.Status.Conditions {
			if c.Type == appsv1.ReplicaSetReplicaFailure {
				d.setCondition(appsv1.DeploymentReplicaFailure, c.Status, c.Reason, c.Message)
				return
			}
		}
	}
	d.dropCondition(appsv1.DeploymentReplicaFailure)
}

// condition returns a blank one if there is none of the type.
func (d *deployment) condition(typ appsv1.DeploymentConditionType) *appsv1.DeploymentCondition {
	for i := range d.status.Conditions {
		if d.status.Conditions[i].Type == typ {
			return &d.status.Conditions[i]
		}
	}
	return &appsv1.DeploymentCondition{}
}

func (d *deployment) setProgress(status corev1.ConditionStatus, reason, format string, args ...any) {
	d.setCondition(appsv1.DeploymentProgressing, status, reason, fmt.Sprintf(format, args...))
}

// setCondition follows SetDeploymentCondition: a new message alone is no change, and a changed condition moves to the end.
func (d *deployment) setCondition(typ appsv1.DeploymentConditionType, status corev1.ConditionStatus, reason, message string) {
	want := appsv1.DeploymentCondition{Type: typ, Status: status, Reason: reason, Message: message, LastUpdateTime: store.Now(), LastTransitionTime: store.Now()}
	if was := d.condition(typ); was.Status == status {
		if was.Reason == reason {
			return
		}
		want.LastTransitionTime = was.LastTransitionTime
	}
	d.dropCondition(typ)
	d.status.Conditions = append(d.status.Conditions, want)
}

func (d *deployment) dropCondition(typ appsv1.DeploymentConditionType) {
	d.status.Conditions = filter(d.status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type != typ })
}
