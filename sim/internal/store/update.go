package store

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ErrModified is the cause in the Conflict of a stale write.
var ErrModified = errors.New("the object has been modified; please apply your changes to the latest version and try again")

// Update replaces an object, or only its status.
func (s *Store) Update(k *Kind, obj client.Object, opts Options) (client.Object, error) {
	old, err := s.Get(k, client.ObjectKeyFromObject(obj))
	if err != nil {
		return nil, err
	}
	if err := k.checkUpdate(obj, old, opts.Subresource); err != nil {
		return nil, err
	}
	obj = k.merge(obj, old, opts.Subresource == "status")
	if opts.Subresource == "" {
		if err := k.admit(s, obj, old); err != nil {
			return nil, err
		}
	}
	sameContent := opts.Subresource != "" || k.sameContent(obj, old)
	if sameContent && Equal(obj, old) {
		return old, nil
	}
	if !sameContent && k.rules.generation {
		obj.SetGeneration(old.GetGeneration() + 1)
	}
	if removable(obj) {
		return s.commit(Change{k, obj, nil}, opts.DryRun), nil
	}
	return s.commit(Change{k, old, obj}, opts.DryRun), nil
}

func (k *Kind) checkUpdate(obj, old client.Object, subresource string) error {
	name := obj.GetName()
	switch version := obj.GetResourceVersion(); {
	case subresource == "status" && k.status < 0:
		return apierrors.NewNotFound(k.Resource, name)
	case subresource != "" && subresource != "status":
		return Unsupported("the " + subresource + " subresource")
	case obj.GetUID() != "" && obj.GetUID() != old.GetUID():
		return apierrors.NewConflict(k.Resource, name,
			fmt.Errorf("Precondition failed: UID in precondition: %s, UID in object meta: %s", obj.GetUID(), old.GetUID()))
	case version == "" && k.custom:
		return apierrors.NewInvalid(schema.GroupKind{Group: k.Group, Kind: k.Resource.Resource}, name,
			field.ErrorList{field.Invalid(field.NewPath("metadata", "resourceVersion"), 0, "must be specified for an update")})
	case version != "" && version != old.GetResourceVersion():
		return apierrors.NewConflict(k.Resource, name, ErrModified)
	}
	return nil
}

// merge returns obj with whatever the client may not change taken from old.
func (k *Kind) merge(obj, old client.Object, statusOnly bool) client.Object {
	if statusOnly {
		merged := Shallow(old)
		fields(merged).Field(k.status).Set(fields(obj).Field(k.status))
		// Unlike custom resources, built-in kinds let a status write change these.
		if !k.custom {
			merged.SetLabels(obj.GetLabels())
			merged.SetAnnotations(obj.GetAnnotations())
		}
		return merged
	}
	if k.status >= 0 {
		fields(obj).Field(k.status).Set(fields(old).Field(k.status))
	}
	obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	obj.SetNamespace(old.GetNamespace())
	obj.SetUID(old.GetUID())
	obj.SetResourceVersion(old.GetResourceVersion())
	obj.SetGeneration(old.GetGeneration())
	obj.SetCreationTimestamp(old.GetCreationTimestamp())
	obj.SetDeletionTimestamp(old.GetDeletionTimestamp())
	obj.SetDeletionGracePeriodSeconds(old.GetDeletionGracePeriodSeconds())
	return obj
}

func (k *Kind) sameContent(a, b client.Object) bool {
	for _, i := range k.content {
		if !equal(fields(a).Field(i), fields(b).Field(i)) {
			return false
		}
	}
	return true
}

// Unsupported is the error for a feature of the API that is not simulated.
func Unsupported(feature string) error {
	return fmt.Errorf("driftsim does not simulate %s: %w", feature, errors.ErrUnsupported)
}
