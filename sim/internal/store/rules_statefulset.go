package store

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// defaultStatefulSet follows the apps/v1 defaults, in which a strategy that
// names its type and no more gets no partition.
func defaultStatefulSet(spec *appsv1.StatefulSetSpec) {
	fillPointer(&spec.Replicas, 1)
	fillPointer(&spec.RevisionHistoryLimit, 10)
	fill(&spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
	strategy := &spec.UpdateStrategy
	if strategy.Type == "" {
		strategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
		fillPointer(&strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	}
	if strategy.RollingUpdate != nil {
		fillPointer(&strategy.RollingUpdate.Partition, 0)
	}
	fillPointer(&spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
	fill(&spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	fill(&spec.PersistentVolumeClaimRetentionPolicy.WhenScaled, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	defaultPodSpec(&spec.Template.Spec)
	for i := range spec.VolumeClaimTemplates {
		claim := &spec.VolumeClaimTemplates[i]
		claim.TypeMeta = metav1.TypeMeta{} // so that leaving it out is no change
		defaultClaim(claim)
	}
}

func validateStatefulSet(set, old *appsv1.StatefulSet) field.ErrorList {
	const retain, remove = appsv1.RetainPersistentVolumeClaimRetentionPolicyType, appsv1.DeletePersistentVolumeClaimRetentionPolicyType
	spec, template := &set.Spec, set.Spec.Template
	template.Spec.Hostname, template.Spec.Subdomain = "", "" // the controller sets these
	for _, claim := range spec.VolumeClaimTemplates {        // containers may mount these too
		others := slices.DeleteFunc(slices.Clone(template.Spec.Volumes), func(v corev1.Volume) bool { return v.Name == claim.Name })
		template.Spec.Volumes = slices.Insert(others, 0, corev1.Volume{Name: claim.Name})
	}
	strategy, retention := specPath.Child("updateStrategy"), specPath.Child("persistentVolumeClaimRetentionPolicy")
	errs := slices.Concat(
		validateReplicas("StatefulSet", template, spec.Selector, *spec.Replicas, spec.MinReadySeconds),
		oneOf(specPath.Child("podManagementPolicy"), spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement),
		oneOf(strategy.Child("type"), spec.UpdateStrategy.Type, appsv1.RollingUpdateStatefulSetStrategyType, appsv1.OnDeleteStatefulSetStrategyType),
		oneOf(retention.Child("whenDeleted"), spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted, retain, remove),
		oneOf(retention.Child("whenScaled"), spec.PersistentVolumeClaimRetentionPolicy.WhenScaled, retain, remove),
	)
	if rolling := spec.UpdateStrategy.RollingUpdate; rolling != nil {
		errs = append(errs, nonNegative(strategy.Child("rollingUpdate", "partition"), rolling.Partition)...)
		if spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
			errs = append(errs, field.Invalid(strategy.Child("rollingUpdate"), rolling, "only allowed for updateStrategy 'RollingUpdate'"))
		}
	}
	if spec.Ordinals != nil {
		errs = append(errs, nonNegative(specPath.Child("ordinals", "start"), &spec.Ordinals.Start)...)
	}
	if old != nil {
		return append(errs, validateStatefulSetUpdate(set.Spec, old.Spec)...)
	}
	for i := range spec.VolumeClaimTemplates {
		errs = append(errs, validateClaim(&spec.VolumeClaimTemplates[i].Spec, specPath.Child("volumeClaimTemplates").Index(i).Child("spec"))...)
	}
	return errs
}

// validateStatefulSetUpdate undoes the changes that are allowed, and sees whether any is left.
func validateStatefulSetUpdate(rest, old appsv1.StatefulSetSpec) field.ErrorList {
	rest.Replicas, rest.Ordinals, rest.Template, rest.UpdateStrategy = old.Replicas, old.Ordinals, old.Template, old.UpdateStrategy
	rest.RevisionHistoryLimit, rest.MinReadySeconds = old.RevisionHistoryLimit, old.MinReadySeconds
	rest.PersistentVolumeClaimRetentionPolicy = old.PersistentVolumeClaimRetentionPolicy
	if Equal(rest, old) {
		return nil
	}
	return field.ErrorList{field.Forbidden(specPath, "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', "+
		"'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden")}
}
