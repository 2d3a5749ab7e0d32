package store

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var statusPath = field.NewPath("status")

// admitStatus is admit for a write to the status subresource.
func (k *Kind) admitStatus(obj, old client.Object) error {
	var errs field.ErrorList
	switch obj := obj.(type) {
	case *document:
		errs = k.validateDocument(obj, old.(*document))
		for _, err := range errs { // upstream hands its validator the status alone
			err.Detail = strings.TrimPrefix(err.Detail, "status.")
		}
	case *corev1.Pod:
		fill(&obj.Status.QOSClass, old.(*corev1.Pod).Status.QOSClass)
	case *appsv1.StatefulSet:
		s := &obj.Status
		errs = validateCounts(s.Replicas, s.ReadyReplicas, s.AvailableReplicas, count{"currentReplicas", s.CurrentReplicas}, count{"updatedReplicas", s.UpdatedReplicas})
	case *appsv1.Deployment:
		s := &obj.Status
		errs = validateCounts(s.Replicas, s.ReadyReplicas, s.AvailableReplicas, count{"updatedReplicas", s.UpdatedReplicas})
	case *appsv1.ReplicaSet:
		s := &obj.Status
		errs = validateCounts(s.Replicas, s.ReadyReplicas, s.AvailableReplicas, count{"fullyLabeledReplicas", s.FullyLabeledReplicas})
		for _, err := range errs { // upstream's wording for this kind
			err.Detail = strings.Replace(err.Detail, "status.readyReplicas", "readyReplicas", 1)
		}
	case *batchv1.Job:
		if !removable(obj) { // the answer is read back, and so gets defaults
			defaultJobLabels(obj)
		}
		s, before := &obj.Status, &old.(*batchv1.Job).Status
		errs = slices.Concat(nonNegative(statusPath.Child("active"), &s.Active), validateCounter("succeeded", s.Succeeded, before.Succeeded), validateCounter("failed", s.Failed, before.Failed))
	case *policyv1.PodDisruptionBudget:
		errs = nonNegative(statusPath.Child("disruptionsAllowed"), &obj.Status.DisruptionsAllowed)
	}
	if !k.Custom() {
		errs = append(errs, k.validateMetadata(obj, old)...)
	}
	return k.invalid(obj, errs)
}

type count struct {
	name string
	n    int32
}

// validateCounts checks the status of a kind that keeps pods running.
func validateCounts(replicas, ready, available int32, others ...count) field.ErrorList {
	errs := nonNegative(statusPath.Child("replicas"), &replicas)
	for _, c := range append(others, count{"readyReplicas", ready}, count{"availableReplicas", available}) {
		if errs = append(errs, nonNegative(statusPath.Child(c.name), &c.n)...); c.n > replicas {
			errs = append(errs, field.Invalid(statusPath.Child(c.name), c.n, "cannot be greater than status.replicas"))
		}
	}
	if available > ready {
		errs = append(errs, field.Invalid(statusPath.Child("availableReplicas"), available, "cannot be greater than status.readyReplicas"))
	}
	return errs
}

func validateCounter(name string, now, before int32) field.ErrorList {
	errs := nonNegative(statusPath.Child(name), &now)
	if now < before {
		errs = append(errs, field.Invalid(statusPath.Child(name), now, "cannot decrease the "+name+" counter"))
	}
	return errs
}
