package store

import (
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func validateBudget(spec *policyv1.PodDisruptionBudgetSpec) field.ErrorList {
	errs := append(validateShare(specPath.Child("minAvailable"), spec.MinAvailable), validateShare(specPath.Child("maxUnavailable"), spec.MaxUnavailable)...)
	if spec.MinAvailable != nil && spec.MaxUnavailable != nil {
		errs = append(errs, field.Invalid(specPath, spec, "minAvailable and maxUnavailable cannot be both set"))
	}
	return errs
}

// validateShare checks a number of pods, or a percentage of them.
func validateShare(path *field.Path, share *intstr.IntOrString) field.ErrorList {
	if share == nil {
		return nil
	}
	if share.Type == intstr.Int {
		return nonNegative(path, &share.IntVal)
	}
	if percent, _ := intstr.GetScaledValueFromIntOrPercent(share, 100, false); percent > 100 {
		return field.ErrorList{field.Invalid(path, share, "must not be greater than 100%")}
	}
	return complain(path, share.StrVal, validation.IsValidPercent)
}
