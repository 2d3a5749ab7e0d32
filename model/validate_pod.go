package model

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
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
	if comp.Affinity != nil {
		errs = append(errs, validateAffinity(path.Child("affinity"), comp.Affinity)...)
	}
	return errs
}

func validateAffinity(path *field.Path, affinity *corev1.Affinity) (errs field.ErrorList) {
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	if a := affinity.NodeAffinity; a != nil && a.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		if _, err := nodeaffinity.NewNodeSelector(a.RequiredDuringSchedulingIgnoredDuringExecution); err != nil {
			errs = append(errs, field.Invalid(path.Child("nodeAffinity", required), field.OmitValueType{}, err.Error()))
		}
	}
	if a := affinity.PodAffinity; a != nil {
		errs = append(errs, validateTerms(path.Child("podAffinity", required), a.RequiredDuringSchedulingIgnoredDuringExecution)...)
	}
	if a := affinity.PodAntiAffinity; a != nil {
		errs = append(errs, validateTerms(path.Child("podAntiAffinity", required), a.RequiredDuringSchedulingIgnoredDuringExecution)...)
	}
	return errs
}

// validateTerms also refuses a label that no pod of a Cluster has. The term would match nothing, unnoticed.
func validateTerms(path *field.Path, terms []corev1.PodAffinityTerm) (errs field.ErrorList) {
	known := []string{LabelCluster, LabelComponent, LabelInstance, LabelRole}
	for i, term := range terms {
		at := path.Index(i)
		errs = append(errs, invalid(at.Child("topologyKey"), term.TopologyKey, validation.IsQualifiedName(term.TopologyKey))...)
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		if err != nil {
			errs = append(errs, field.Invalid(at.Child("labelSelector"), field.OmitValueType{}, err.Error()))
			continue
		}
		requirements, _ := selector.Requirements()
		for _, r := range requirements {
			if !slices.Contains(known, r.Key()) {
				errs = append(errs, field.NotSupported(at.Child("labelSelector"), r.Key(), known))
			}
		}
	}
	return errs
}
