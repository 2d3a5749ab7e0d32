package store

import (
	"cmp"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Working out who owns which field costs many times more than the rest of a
// write. So an object has no managedFields until its first apply, which catches up.

// A write is a request as the field manager sees it: with its defaults, and
// before admission. old is nil for a creation.
type write struct {
	old, request client.Object
	opts         Options
}

// exactWrites bounds what is kept of a busy object. Later writes count as one for each manager and subresource.
const exactWrites = 32

// note keeps a write for the first apply to the object that it made.
func (s *Store) note(made client.Object, w write) {
	if w.opts.applied || len(made.GetManagedFields()) > 0 {
		return
	}
	writes := s.untracked[made.GetUID()]
	for i := exactWrites; i < len(writes); i++ {
		if writes[i].opts == w.opts {
			writes[i].request = w.request
			return
		}
	}
	s.untracked[made.GetUID()] = append(writes, w)
}

// replay returns the owners that some writes leave.
func (k *Kind) replay(writes []write) (owners []metav1.ManagedFieldsEntry, err error) {
	for _, w := range writes {
		// A real server would name it after the client's program.
		w.opts.Manager = cmp.Or(w.opts.Manager, "before-first-apply")
		if owners, err = k.track(w, owners); err != nil {
			return nil, err
		}
	}
	return owners, nil
}

// track returns the owners after a write other than an apply.
func (k *Kind) track(w write, before []metav1.ManagedFieldsEntry) ([]metav1.ManagedFieldsEntry, error) {
	manager, err := k.fieldManager(w.opts.Subresource)
	if err != nil {
		return nil, err
	}
	live := k.asDocument(cmp.Or(w.old, k.New()))
	live.SetManagedFields(before)
	return manager.UpdateNoErrors(live, k.asDocument(w.request), w.opts.Manager).(client.Object).GetManagedFields(), nil
}

// sameOwners follows IgnoreManagedFieldsTimestampsTransformer: a new time of ownership alone is no change.
func sameOwners(now, before []metav1.ManagedFieldsEntry) bool {
	return len(now) == len(before) && !slices.ContainsFunc(now, func(entry metav1.ManagedFieldsEntry) bool {
		return !slices.ContainsFunc(before, func(was metav1.ManagedFieldsEntry) bool {
			was.Time = entry.Time
			return Equal(was, entry)
		})
	})
}

func unchanged(obj, old client.Object) bool {
	if before := old.GetManagedFields(); len(before) > 0 && sameOwners(obj.GetManagedFields(), before) {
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
	if k.Kind == "CustomResourceDefinition" { // of which client-go has no schema
		types = func() (managedfields.TypeConverter, error) { return managedfields.NewDeducedTypeConverter(), nil }
	} else if k.Custom() {
		types = func() (managedfields.TypeConverter, error) { return k.schema.TypeConverter(k.GroupVersionKind) }
	}
	converter, err := types()
	if err != nil {
		return nil, err
	}
	// As with each strategy's GetResetFields, nobody owns what their write cannot change.
	ignored := fieldpath.NewSet()
	switch {
	case subresource == "status":
		ignored.Insert(fieldpath.MakePathOrDie("spec"))
		if name := k.rules.keptByStatus; name != "" {
			ignored.Insert(fieldpath.MakePathOrDie("metadata", name))
		}
	case k.HasStatus:
		ignored.Insert(fieldpath.MakePathOrDie("status"))
	}
	return managedfields.NewDefaultCRDFieldManager(converter, oneVersion{}, oneVersion{}, oneVersion{kind: k}, k.GroupVersionKind, k.GroupVersion(), subresource,
		map[fieldpath.APIVersion]fieldpath.Filter{fieldpath.APIVersion(k.GroupVersion().String()): fieldpath.NewExcludeSetFilter(ignored)})
}

// oneVersion is the scheme that the field manager works with: every object is a
// document, at the only version of its kind, and defaults come later.
type oneVersion struct {
	runtime.ObjectConvertor
	kind *Kind
}

func (oneVersion) ConvertToVersion(in runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return in, nil
}

func (oneVersion) Default(runtime.Object) {}

func (v oneVersion) New(schema.GroupVersionKind) (runtime.Object, error) {
	return v.kind.asDocument(v.kind.New()), nil
}
