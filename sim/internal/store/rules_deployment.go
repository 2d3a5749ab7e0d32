package store

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func defaultDeployment(spec *appsv1.DeploymentSpec) {
	fillPointer(&spec.Replicas, 1)
	fillPointer(&spec.RevisionHistoryLimit, 10)
	fillPointer(&spec.ProgressDeadlineSeconds, 600)
	defaultPodSpec(&spec.Template.Spec)
	fill(&spec.Strategy.Type, appsv1.RollingUpdateDeploymentStrategyType)
	if spec.Strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
		fillPointer(&spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
		fillPointer(&spec.Strategy.RollingUpdate.MaxSurge, intstr.FromString("25%"))
		fillPointer(&spec.Strategy.RollingUpdate.MaxUnavailable, intstr.FromString("25%"))
	}
}

func admitDeployment(deployment, old *appsv1.Deployment) field.ErrorList {
	spec := &deployment.Spec
	errs := slices.Concat(
		validateReplicas("ReplicaSet", spec.Template, spec.Selector, *spec.Replicas, spec.MinReadySeconds),
		validateStrategy(&spec.Strategy),
		nonNegative(specPath.Child("revisionHistoryLimit"), spec.RevisionHistoryLimit),
	)
	if deadline := *spec.ProgressDeadlineSeconds; deadline <= spec.MinReadySeconds {
		errs = append(errs, field.Invalid(specPath.Child("progressDeadlineSeconds"), deadline, "must be greater than minReadySeconds"))
	}
	if old == nil {
		return errs
	}
	// Unlike other kinds it counts its annotations as content, for they pass to its ReplicaSet.
	if !maps.Equal(deployment.Annotations, old.Annotations) {
		deployment.Generation = old.Generation + 1
	}
	return append(errs, validation.ValidateImmutableField(spec.Selector, old.Spec.Selector, selectorPath)...)
}

func validateStrategy(strategy *appsv1.DeploymentStrategy) (errs field.ErrorList) {
	path := specPath.Child("strategy", "rollingUpdate")
	if strategy.Type != appsv1.RollingUpdateDeploymentStrategyType {
		if strategy.RollingUpdate != nil {
			errs = append(errs, field.Forbidden(path, "may not be specified when strategy `type` is 'Recreate'"))
		}
		return append(errs, oneOf(specPath.Child("strategy", "type"), strategy.Type, appsv1.RecreateDeploymentStrategyType, appsv1.RollingUpdateDeploymentStrategyType)...)
	}
	amount := func(name string, value *intstr.IntOrString) int {
		n, err := intstr.GetScaledValueFromIntOrPercent(value, 100, false)
		if err != nil || n < 0 {
			errs = append(errs, field.Invalid(path.Child(name), value, "must be an integer or percentage (e.g '5%'), greater than or equal to 0"))
		}
		return n
	}
	rolling := strategy.RollingUpdate
	if surge, unavailable := amount("maxSurge", rolling.MaxSurge), amount("maxUnavailable", rolling.MaxUnavailable); surge == 0 && unavailable == 0 {
		errs = append(errs, field.Invalid(path.Child("maxUnavailable"), rolling.MaxUnavailable, "may not be 0 when `maxSurge` is 0"))
	}
	return errs
}

func validateReplicaSet(set, old *appsv1.ReplicaSet) field.ErrorList {
	spec := &set.Spec
	errs := validateReplicas("ReplicaSet", spec.Template, spec.Selector, *spec.Replicas, spec.MinReadySeconds)
	if old != nil {
		errs = append(errs, validation.ValidateImmutableField(spec.Selector, old.Spec.Selector, selectorPath)...)
	}
	return errs
}
