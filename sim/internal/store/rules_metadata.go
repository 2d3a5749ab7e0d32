package store

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// validateMetadata checks, on an update, only what has changed: the regular
// expressions would otherwise cost more than all the rest of the write.
func (k *Kind) validateMetadata(obj, old client.Object) (errs field.ErrorList) {
	if old == nil {
		return append(validation.ValidateObjectMetaAccessor(obj, k.Namespaced, k.rules.name, metadataPath), k.validateFinalizerNames(obj)...)
	}
	errs = metav1validation.ValidateLabels(changed(obj.GetLabels(), old.GetLabels()), metadataPath.Child("labels"))
	if !maps.Equal(obj.GetAnnotations(), old.GetAnnotations()) {
		errs = append(errs, validation.ValidateAnnotations(obj.GetAnnotations(), metadataPath.Child("annotations"))...)
	}
	if !Equal(obj.GetOwnerReferences(), old.GetOwnerReferences()) {
		errs = append(errs, validation.ValidateOwnerReferences(obj.GetOwnerReferences(), metadataPath.Child("ownerReferences"))...)
	}
	if finalizers := obj.GetFinalizers(); !slices.Equal(finalizers, old.GetFinalizers()) {
		errs = slices.Concat(errs, validation.ValidateFinalizers(finalizers, metadataPath.Child("finalizers")), k.validateFinalizerNames(obj))
		if old.GetDeletionTimestamp() != nil {
			errs = append(errs, validation.ValidateNoNewFinalizers(finalizers, old.GetFinalizers(), metadataPath.Child("finalizers"))...)
		}
	}
	return errs
}

func changed(now, before map[string]string) map[string]string {
	diff := map[string]string{}
	for key, value := range now {
		if was, ok := before[key]; !ok || was != value {
			diff[key] = value
		}
	}
	return diff
}

var standardFinalizers = []string{string(corev1.FinalizerKubernetes), metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents}

// validateFinalizerNames follows validateKubeFinalizerName, which custom resources and budgets are spared.
func (k *Kind) validateFinalizerNames(obj client.Object) (errs field.ErrorList) {
	for i, name := range obj.GetFinalizers() {
		if !strings.Contains(name, "/") && !slices.Contains(standardFinalizers, name) && !k.Custom() && k.Group != "policy" {
			errs = append(errs, field.Invalid(metadataPath.Child("finalizers").Index(i), name, "name is neither a standard finalizer name nor is it fully qualified"))
		}
	}
	return errs
}
