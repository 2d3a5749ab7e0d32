package store

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/gap"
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
	switch creates := apierrors.IsNotFound(err) && k.rules.createOnUpdate; {
	case creates && obj.GetUID() != "":
		return nil, otherUID(k, obj.GetName(), obj.GetUID(), "")
	case creates && opts.Subresource == "":
		obj.SetResourceVersion("")
		return s.Create(k, obj, opts)
	case err != nil:
		return nil, err
	}
	old, statusOnly := k.working(stored), opts.Subresource == "status"
	if err := k.checkUpdate(obj, old, statusOnly); err != nil {
		return nil, err
	}
	obj = k.working(obj)
	k.setDefaults(obj)
	request := write{stored, Shallow(obj), opts}
	obj = k.merge(obj, old, statusOnly)
	if statusOnly {
		err = k.admitStatus(obj, old)
	} else {
		err = k.admit(s, obj, old)
	}
	if err != nil {
		return nil, err
	}
	if owners := old.GetManagedFields(); !opts.applied && len(owners)+len(obj.GetManagedFields()) > 0 {
		if owners, err = k.track(request, owners); err != nil {
			return nil, err
		}
		obj.SetManagedFields(owners)
	}
	sameContent := statusOnly || k.sameContent(obj, old)
	if sameContent && unchanged(obj, old) && !s.fresh[old.GetUID()] {
		return stored, nil
	}
	if !sameContent && k.rules.generation {
		obj.SetGeneration(old.GetGeneration() + 1)
	}
	switch obj, err = k.seal(obj); {
	case err != nil || opts.DryRun:
	case removable(obj): // as in deleteDuringUpdate, the edit is never stored, and the answer keeps its old version
		s.commit(Change{k, stored, nil}, false)
	default:
		s.commit(Change{k, stored, obj}, false)
		s.note(obj, request)
	}
	return obj, err
}

func otherUID(k *Kind, name string, asked, stored types.UID) error {
	return apierrors.NewConflict(k.Resource, name, fmt.Errorf("Precondition failed: UID in precondition: %s, UID in object meta: %s", asked, stored))
}

func (k *Kind) checkUpdate(obj, old client.Object, statusOnly bool) error {
	name := obj.GetName()
	switch version := obj.GetResourceVersion(); {
	case statusOnly && !k.HasStatus:
		return apierrors.NewNotFound(k.Resource, name)
	case obj.GetUID() != "" && obj.GetUID() != old.GetUID():
		return otherUID(k, name, obj.GetUID(), old.GetUID())
	case version == "" && k.rules.needsVersion:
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
		k.takeStatus(merged, obj)
		merged.SetManagedFields(obj.GetManagedFields())
		// Unlike custom resources, built-in kinds let a status write change these.
		if !k.Custom() {
			merged.SetAnnotations(obj.GetAnnotations())
			merged.SetFinalizers(obj.GetFinalizers())
			if k.rules.keptByStatus != "labels" {
				merged.SetLabels(obj.GetLabels())
			}
			if k.rules.keptByStatus != "ownerReferences" {
				merged.SetOwnerReferences(obj.GetOwnerReferences())
			}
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

// ErrUnsupported is errors.ErrUnsupported, told apart from an operator's own use of that.
var ErrUnsupported = fmt.Errorf("%w", errors.ErrUnsupported)

// Unsupported is the error for a feature of the API that is not simulated.
func Unsupported(feature string) error {
	return gap.Refusal(feature, fmt.Errorf("driftsim does not simulate %s: %w", feature, ErrUnsupported))
}
