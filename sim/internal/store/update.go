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
	if opts.Subresource != "" && opts.Subresource != "status" {
		return nil, Unsupported("the " + opts.Subresource + " subresource")
	}
	return s.update(k, obj, opts)
}

func (s *Store) update(k *Kind, obj client.Object, opts Options) (client.Object, error) {
	stored, err := s.Get(k, client.ObjectKeyFromObject(obj))
	if err != nil {
		return nil, err
	}
	old, statusOnly := k.working(stored), opts.Subresource == "status"
	if err := k.checkUpdate(obj, old, statusOnly); err != nil {
		return nil, err
	}
	obj = k.merge(k.working(obj), old, opts)
	// Only a schema has rules for status.
	if !statusOnly || k.schema != nil {
		if err := k.admit(s, obj, old); err != nil {
			return nil, err
		}
	}
	if err := k.track(obj, old, opts); err != nil {
		return nil, err
	}
	sameContent := statusOnly || k.sameContent(obj, old)
	if sameContent && unchanged(obj, old) {
		return stored, nil
	}
	if !sameContent && k.rules.generation {
		obj.SetGeneration(old.GetGeneration() + 1)
	}
	if obj, err = k.seal(obj); err != nil {
		return nil, err
	}
	if removable(obj) {
		return s.commit(Change{k, obj, nil}, opts.DryRun), nil
	}
	return s.commit(Change{k, stored, obj}, opts.DryRun), nil
}

func (k *Kind) checkUpdate(obj, old client.Object, statusOnly bool) error {
	name := obj.GetName()
	switch version := obj.GetResourceVersion(); {
	case statusOnly && !k.HasStatus:
		return apierrors.NewNotFound(k.Resource, name)
	case obj.GetUID() != "" && obj.GetUID() != old.GetUID():
		return apierrors.NewConflict(k.Resource, name,
			fmt.Errorf("Precondition failed: UID in precondition: %s, UID in object meta: %s", obj.GetUID(), old.GetUID()))
	case version == "" && k.Custom():
		return apierrors.NewInvalid(schema.GroupKind{Group: k.Group, Kind: k.Resource.Resource}, name,
			field.ErrorList{field.Invalid(field.NewPath("metadata", "resourceVersion"), 0, "must be specified for an update")})
	case version != "" && version != old.GetResourceVersion():
		return apierrors.NewConflict(k.Resource, name, ErrModified)
	}
	return nil
}

// merge returns obj with whatever the client may not change taken from old.
func (k *Kind) merge(obj, old client.Object, opts Options) client.Object {
	if opts.Subresource == "status" {
		merged := Shallow(old)
		k.takeStatus(merged, obj)
		if opts.applied {
			merged.SetManagedFields(obj.GetManagedFields())
		}
		// Unlike custom resources, built-in kinds let a status write change these.
		if !k.Custom() {
			merged.SetLabels(obj.GetLabels())
			merged.SetAnnotations(obj.GetAnnotations())
		}
		return merged
	}
	k.takeStatus(obj, old)
	k.stamp(obj)
	obj.SetNamespace(old.GetNamespace())
	obj.SetUID(old.GetUID())
	obj.SetResourceVersion(old.GetResourceVersion())
	obj.SetGeneration(old.GetGeneration())
	obj.SetCreationTimestamp(old.GetCreationTimestamp())
	obj.SetDeletionTimestamp(old.GetDeletionTimestamp())
	obj.SetDeletionGracePeriodSeconds(old.GetDeletionGracePeriodSeconds())
	return obj
}

// Unsupported is the error for a feature of the API that is not simulated.
func Unsupported(feature string) error {
	return fmt.Errorf("driftsim does not simulate %s: %w", feature, errors.ErrUnsupported)
}
