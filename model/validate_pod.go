package model

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// What a component hands on to its pods is checked as the API server would check it there.

func validateEnv(path *field.Path, env corev1.EnvVar) field.ErrorList {
	errs := invalid(path.Child("name"), env.Name, validation.IsRelaxedEnvVarName(env.Name))
	refer := func(kind, name, key string) {
		at := path.Child("valueFrom", kind)
		errs = slices.Concat(errs, invalid(at.Child("name"), name, validation.IsDNS1123Subdomain(name)), invalid(at.Child("key"), key, validation.IsConfigMapKey(key)))
	}
	if from := env.ValueFrom; from != nil && from.SecretKeyRef != nil {
		refer("secretKeyRef", from.SecretKeyRef.Name, from.SecretKeyRef.Key)
	} else if from != nil && from.ConfigMapKeyRef != nil {
		refer("configMapKeyRef", from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key)
	}
	return errs
}

func validatePlacement(path *field.Path, comp *ComponentSpec) (errs field.ErrorList) {
	for _, key := range slices.Sorted(maps.Keys(comp.NodeSelector)) {
		value := comp.NodeSelector[key]
		errs = append(errs, invalid(path.Child("nodeSelector"), key+"="+value, append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...))...)
	}
	operators := []corev1.TolerationOperator{corev1.TolerationOpEqual, corev1.TolerationOpExists}
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	for i, t := range comp.Tolerations {
		if t.Operator != "" && !slices.Contains(operators, t.Operator) {
			errs = append(errs, field.NotSupported(path.Child("tolerations").Index(i).Child("operator"), t.Operator, operators))
		}
		if t.Effect != "" && !slices.Contains(effects, t.Effect) {
			errs = append(errs, field.NotSupported(path.Child("tolerations").Index(i).Child("effect"), t.Effect, effects))
		}
	}
	return errs
}
