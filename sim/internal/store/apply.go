package store

import (
	"errors"
	"net/http"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/applyconfigurations"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// apply follows the API server's applyPatcher.
//
// Ownership is tracked from an object's first apply. The field manager gives
// what was there before to the manager "before-first-apply".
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
	obj, err := k.applied(old, patch, opts)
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
func (k *Kind) applied(old client.Object, patch []byte, opts Options) (client.Object, error) {
	configuration, live := new(document), new(document)
	if err := yaml.Unmarshal(patch, &configuration.Object); err != nil {
		return nil, apierrors.NewBadRequest("error decoding YAML: " + err.Error())
	}
	if k.stamp(live); old != nil {
		live = k.asDocument(old)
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
	return k.CopyIn(merged)
}

// track notes which fields a write other than an apply takes over, if ownership is in use.
func (k *Kind) track(obj, old client.Object, opts Options) error {
	if opts.applied || len(old.GetManagedFields())+len(obj.GetManagedFields()) == 0 {
		return nil
	}
	manager, err := k.fieldManager(opts.Subresource)
	if err == nil {
		tracked := manager.UpdateNoErrors(k.asDocument(old), k.asDocument(obj), opts.Manager)
		obj.SetManagedFields(tracked.(client.Object).GetManagedFields())
	}
	return err
}

// unchanged follows IgnoreManagedFieldsTimestampsTransformer: a new time of ownership alone is no change.
func unchanged(obj, old client.Object) bool {
	now, before := obj.GetManagedFields(), old.GetManagedFields()
	isNew := func(entry metav1.ManagedFieldsEntry) bool {
		return !slices.ContainsFunc(before, func(was metav1.ManagedFieldsEntry) bool {
			was.Time = entry.Time
			return Equal(was, entry)
		})
	}
	if len(now) > 0 && len(now) == len(before) && !slices.ContainsFunc(now, isNew) {
		obj = Shallow(obj)
		obj.SetManagedFields(before)
	}
	return Equal(obj, old)
}

var builtinTypes = sync.OnceValues(func() (managedfields.TypeConverter, error) {
	return applyconfigurations.NewTypeConverter(Builtin()), nil
})

func (k *Kind) fieldManager(subresource string) (*managedfields.FieldManager, error) {
	types := builtinTypes
	if k.Custom() {
		types = func() (managedfields.TypeConverter, error) { return k.schema.TypeConverter(k.GroupVersionKind) }
	}
	converter, err := types()
	if err != nil {
		return nil, err
	}
	// As with each strategy's GetResetFields, nobody owns what their write cannot change.
	ignored := fieldpath.NewSet()
	switch {
	case subresource == "status" && k.Custom():
		ignored = fieldpath.NewSet(fieldpath.MakePathOrDie("spec"), fieldpath.MakePathOrDie("metadata"))
	case subresource == "status":
		ignored.Insert(fieldpath.MakePathOrDie("spec"))
	case k.HasStatus:
		ignored.Insert(fieldpath.MakePathOrDie("status"))
	}
	return managedfields.NewDefaultCRDFieldManager(converter, oneVersion{}, oneVersion{}, oneVersion{}, k.GroupVersionKind, k.GroupVersion(), subresource,
		map[fieldpath.APIVersion]fieldpath.Filter{fieldpath.APIVersion(k.GroupVersion().String()): fieldpath.NewExcludeSetFilter(ignored)})
}

// oneVersion is the scheme that the field manager works with: every object is a
// document, at the only version of its kind, and defaults come later.
type oneVersion struct{ runtime.ObjectConvertor }

func (oneVersion) ConvertToVersion(in runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return in, nil
}

func (oneVersion) Default(runtime.Object) {}

func (oneVersion) New(gvk schema.GroupVersionKind) (runtime.Object, error) {
	doc := new(document)
	doc.SetGroupVersionKind(gvk)
	return doc, nil
}
