package store

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var (
	selectorPath      = specPath.Child("selector")
	templatePath      = specPath.Child("template")
	restartPolicyPath = templatePath.Child("spec", "restartPolicy")
)

// validateTemplate checks a template, and that the selector would find its pods.
func validateTemplate(template corev1.PodTemplateSpec, selector *metav1.LabelSelector) field.ErrorList {
	errs := validatePod(&template.Spec, templatePath.Child("spec"))
	if selector == nil {
		errs = append(errs, field.Required(selectorPath, ""))
	}
	errs = append(errs, metav1validation.ValidateLabels(template.Labels, templatePath.Child("labels"))...)
	errs = append(errs, validation.ValidateAnnotations(template.Annotations, templatePath.Child("annotations"))...)
	switch parsed, err := metav1.LabelSelectorAsSelector(selector); {
	case err != nil:
		errs = append(errs, field.Invalid(selectorPath, selector, "invalid label selector"))
	case parsed.Empty():
		errs = append(errs, field.Invalid(selectorPath, selector, "empty selector is invalid"))
	case !parsed.Matches(labels.Set(template.Labels)):
		errs = append(errs, field.Invalid(templatePath.Child("metadata", "labels"), template.Labels, "`selector` does not match template `labels`"))
	}
	return errs
}

// validateReplicas checks what the kinds that keep pods running have in common.
func validateReplicas(kind string, template corev1.PodTemplateSpec, selector *metav1.LabelSelector, replicas, minReadySeconds int32) field.ErrorList {
	errs := slices.Concat(
		validateTemplate(template, selector),
		oneOf(restartPolicyPath, template.Spec.RestartPolicy, corev1.RestartPolicyAlways),
		nonNegative(specPath.Child("replicas"), &replicas),
		nonNegative(specPath.Child("minReadySeconds"), &minReadySeconds),
	)
	if template.Spec.ActiveDeadlineSeconds != nil {
		errs = append(errs, field.Forbidden(templatePath.Child("spec", "activeDeadlineSeconds"), "activeDeadlineSeconds in "+kind+" is not Supported"))
	}
	return errs
}

func oneOf[T ~string](path *field.Path, value T, allowed ...T) field.ErrorList {
	if slices.Contains(allowed, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, value, allowed)}
}

func nonNegative[T int32 | int64](path *field.Path, value *T) field.ErrorList {
	if value == nil {
		return nil
	}
	return validation.ValidateNonnegativeField(int64(*value), path)
}
