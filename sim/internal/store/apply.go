package store

import (
	"cmp"
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// apply follows the API server's applyPatcher.
func (s *Store) apply(k *Kind, key client.ObjectKey, patch []byte, opts Options) (client.Object, error) {
	obj, err := s.Merge(k, key, patch, opts)
	if err != nil {
		return nil, err
	}
	_, err = s.Get(k, key)
	return s.PutMerged(k, obj, err != nil, opts)
}

// Merge returns what an apply would make of an object, and stores nothing.
func (s *Store) Merge(k *Kind, key client.ObjectKey, patch []byte, opts Options) (client.Object, error) {
	if opts.Manager == "" {
		return nil, apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: "PatchOptions"}, "",
			field.ErrorList{field.Required(field.NewPath("fieldManager"), "is required for apply patch")})
	}
	old, err := s.Get(k, key)
	if err != nil && (!apierrors.IsNotFound(err) || opts.Subresource != "") {
		return nil, err
	}
	obj, err := s.applied(k, old, patch, opts)
	if err != nil {
		return nil, err
	}
	return obj, k.Locate(obj, key)
}

// PutMerged stores a result of Merge, with the ownership that it has.
func (s *Store) PutMerged(k *Kind, obj client.Object, isNew bool, opts Options) (client.Object, error) {
	opts.applied = true
	if isNew {
		return s.Create(k, obj, opts)
	}
	return s.Update(k, obj, opts)
}

// applied merges a configuration into old, which may be nil.
func (s *Store) applied(k *Kind, old client.Object, patch []byte, opts Options) (client.Object, error) {
	configuration, live := new(document), k.asDocument(cmp.Or(old, k.New()))
	if err := yaml.Unmarshal(patch, &configuration.Object); err != nil {
		return nil, apierrors.NewBadRequest("error decoding YAML: " + err.Error())
	}
	owners, untracked := live.GetManagedFields(), s.untracked[live.GetUID()]
	if untracked != nil {
		var err error
		if owners, err = k.replay(untracked); err != nil {
			return nil, err
		}
		live.SetManagedFields(owners)
	}
	manager, err := k.fieldManager(opts.Subresource)
	if err != nil {
		return nil, err
	}
	merged, err := manager.Apply(live, configuration, opts.Manager, opts.Force)
	if _, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus {
		return nil, err
	} else if err != nil {
		return nil, statusError(http.StatusInternalServerError, "", err.Error())
	}
	if doc := merged.(client.Object); untracked != nil && sameOwners(doc.GetManagedFields(), owners) {
		doc.SetManagedFields(nil) // an apply of nothing is no change
	}
	return k.CopyIn(merged)
}
