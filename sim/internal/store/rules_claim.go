package store

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

const (
	// ClaimProtection holds a deleted claim while a pod uses it.
	ClaimProtection = "kubernetes.io/pvc-protection"
	// DefaultClass marks the StorageClass of claims that name none.
	DefaultClass = "storageclass.kubernetes.io/is-default-class"
)

var storagePath = specPath.Child("resources", "requests", "storage")

func defaultClaim(claim *corev1.PersistentVolumeClaim) {
	fillPointer(&claim.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	fill(&claim.Status.Phase, corev1.ClaimPending)
}

// admitClaim includes the DefaultStorageClass and StorageObjectInUseProtection admission plugins.
func (s *Store) admitClaim(claim, old *corev1.PersistentVolumeClaim) field.ErrorList {
	errs := validateClaim(&claim.Spec, specPath)
	if old != nil {
		return append(errs, validateClaimUpdate(claim, old)...)
	}
	claim.Status.Phase = corev1.ClaimPending
	if !slices.Contains(claim.Finalizers, ClaimProtection) {
		claim.Finalizers = append(claim.Finalizers, ClaimProtection)
	}
	for _, class := range All[*storagev1.StorageClass](s, "") {
		if class.Annotations[DefaultClass] == "true" {
			fillPointer(&claim.Spec.StorageClassName, class.Name)
		}
	}
	return errs
}

func validateClaim(spec *corev1.PersistentVolumeClaimSpec, path *field.Path) (errs field.ErrorList) {
	if len(spec.AccessModes) == 0 {
		errs = append(errs, field.Required(path.Child("accessModes"), "at least 1 access mode is required"))
	}
	if size, ok := spec.Resources.Requests[corev1.ResourceStorage]; !ok {
		errs = append(errs, field.Required(path.Child("resources").Key("storage"), ""))
	} else if size.Sign() <= 0 {
		errs = append(errs, field.Invalid(path.Child("resources").Key("storage"), size.String(), "must be greater than zero"))
	}
	return errs
}

func validateClaimUpdate(claim, old *corev1.PersistentVolumeClaim) (errs field.ErrorList) {
	rest := claim.Spec
	if old.Spec.VolumeName == "" {
		rest.VolumeName = ""
	}
	if old.Spec.StorageClassName == nil {
		rest.StorageClassName = nil
	}
	if old.Status.Phase == corev1.ClaimBound && len(rest.Resources.Requests) > 0 {
		rest.Resources.Requests, rest.VolumeAttributesClassName = old.Spec.Resources.Requests, old.Spec.VolumeAttributesClassName
	}
	if !Equal(rest, old.Spec) {
		errs = append(errs, field.Forbidden(specPath, "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims"))
	}
	size := claim.Spec.Resources.Requests.Storage()
	if size.Cmp(*old.Spec.Resources.Requests.Storage()) < 0 && size.Cmp(*old.Status.Capacity.Storage()) <= 0 {
		errs = append(errs, field.Forbidden(storagePath, "field can not be less than status.capacity"))
	}
	return append(errs, validation.ValidateImmutableField(claim.Spec.VolumeMode, old.Spec.VolumeMode, field.NewPath("volumeMode"))...)
}

// checkExpansion follows the PersistentVolumeClaimResize admission plugin.
func (s *Store) checkExpansion(claim, old *corev1.PersistentVolumeClaim) error {
	if old == nil || claim.Spec.Resources.Requests.Storage().Cmp(*old.Spec.Resources.Requests.Storage()) <= 0 {
		return nil
	}
	class := Find[*storagev1.StorageClass](s, "", ptr.Deref(old.Spec.StorageClassName, ""))
	if class == nil || !ptr.Deref(class.AllowVolumeExpansion, false) {
		return errors.New("only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize")
	}
	return nil
}
