package store

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/driftsim/driftsim/sim/internal/crd"
	"github.com/driftsim/driftsim/sim/internal/gap"
)

// A Kind is one served kind of object.
type Kind struct {
	Description

	goType       reflect.Type // of the stored objects
	deepCopyInto reflect.Value
	schema       *crd.Schema
	sources      *sources // nil unless the kind has both a schema and a Go type
	// status is the index of the Status field if that is a subresource, or else -1.
	status int
	// content indexes the fields other than metadata and that status.
	content []int
	rules   rules
	objects Table
	feed    feed
	written uint64
}

// LastWrite returns the resource version of the last write to an object of the kind.
func (k *Kind) LastWrite() uint64 { return k.written }

// New returns an empty object of the kind.
func (k *Kind) New() client.Object {
	obj := reflect.New(k.goType).Interface().(client.Object)
	k.stamp(obj)
	return obj
}

// Key returns where an object of the kind is stored: cluster-scoped kinds ignore the namespace.
func (k *Kind) Key(namespace, name string) client.ObjectKey {
	if !k.Namespaced {
		namespace = ""
	}
	return client.ObjectKey{Namespace: namespace, Name: name}
}

// Locate holds the body of a request to the key in its URL.
func (k *Kind) Locate(obj client.Object, key client.ObjectKey) error {
	switch name, namespace := obj.GetName(), obj.GetNamespace(); {
	case name != key.Name:
		return apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", name, key.Name))
	case k.Namespaced && namespace != "" && namespace != key.Namespace:
		return apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request")
	}
	obj.SetNamespace(k.Key(key.Namespace, "").Namespace)
	return nil
}

// Kinds resolves Go types and resource names to kinds. Any goroutine may use it.
type Kinds struct {
	// Scheme is the user's. Built-in kinds are served even if it lacks them.
	Scheme *runtime.Scheme
	Mapper meta.RESTMapper
	// Minor is the release that the server claims. Set it before anything is served.
	Minor int

	mu      sync.Mutex
	mappers meta.MultiRESTMapper
	custom  []Description
	served  []Served // nil until it is asked for
	byType  map[reflect.Type]*Kind
	byGVK   map[schema.GroupVersionKind]*Kind
}

// NewKinds serves the built-in kinds and the storage version of each CRD.
func NewKinds(scheme *runtime.Scheme, crds []*apiextensionsv1.CustomResourceDefinition) *Kinds {
	ks := &Kinds{
		Scheme: scheme,
		byType: map[reflect.Type]*Kind{},
		byGVK:  map[schema.GroupVersionKind]*Kind{},
	}
	ks.Minor, ks.mappers, ks.Mapper = LatestMinor, meta.MultiRESTMapper{builtinMapper()}, &ks.mappers
	for _, definition := range crds {
		ks.define(definition)
	}
	return ks
}

// Of returns the kind of an object, or of the items of a list.
func (ks *Kinds) Of(obj runtime.Object) (*Kind, error) {
	ks.mu.Lock()
	defer ks.mu.Unlock()
	goType := reflect.TypeOf(obj)
	if k := ks.byType[goType]; k != nil {
		return k, nil
	}
	scheme := ks.Scheme
	if _, _, err := Builtin().ObjectKinds(obj); err == nil {
		scheme = Builtin()
	}
	gvk, err := apiutil.GVKForObject(obj, scheme)
	if runtime.IsNotRegisteredError(err) {
		return nil, gap.Refusal(fmt.Sprintf("the Go type %T, which is not registered; add it to sim.Config.Scheme", obj), err)
	}
	if err != nil {
		return nil, err
	}
	if _, isList := obj.(client.ObjectList); isList && meta.IsListType(obj) {
		gvk.Kind = strings.TrimSuffix(gvk.Kind, "List")
	}
	k, err := ks.resolve(gvk)
	if err == nil && !Untyped(obj) {
		ks.byType[goType] = k
	}
	return k, err
}

// Named returns the kind of that name.
func (ks *Kinds) Named(gvk schema.GroupVersionKind) (*Kind, error) {
	ks.mu.Lock()
	defer ks.mu.Unlock()
	return ks.resolve(gvk)
}

// Serves reports whether any group has a kind of that name.
func (ks *Kinds) Serves(kind string) bool {
	isNamed := func(gvk schema.GroupVersionKind) bool { return gvk.Kind == kind }
	return slices.ContainsFunc(ks.custom, func(d Description) bool { return d.Kind == kind }) ||
		slices.ContainsFunc(slices.Collect(maps.Keys(Builtin().AllKnownTypes())), isNamed)
}

// ForResource returns the kind that is served as gvr.
func (ks *Kinds) ForResource(gvr schema.GroupVersionResource) (*Kind, error) {
	gvk, err := ks.Mapper.KindFor(gvr)
	if err != nil {
		return nil, err
	}
	return ks.Named(gvk)
}

func (ks *Kinds) resolve(gvk schema.GroupVersionKind) (*Kind, error) {
	if k := ks.byGVK[gvk]; k != nil {
		return k, nil
	}
	k, err := ks.newKind(gvk)
	if err != nil {
		return nil, err
	}
	k.deepCopyInto, k.rules, k.status = deepCopyIntoOf(k.New()), rulesFor(gvk, k.Custom()), -1
	for i := range k.goType.NumField() {
		switch name := k.goType.Field(i).Name; {
		case name == "Status" && k.HasStatus:
			k.status = i
		case name != "TypeMeta" && name != "ObjectMeta":
			k.content = append(k.content, i)
		}
	}
	if k.goType == reflect.TypeFor[definition]() {
		ks.installDefinitions(k)
	}
	ks.byGVK[gvk] = k
	return k, nil
}

func (ks *Kinds) newKind(gvk schema.GroupVersionKind) (k *Kind, err error) {
	i := slices.IndexFunc(ks.custom, func(d Description) bool { return d.GroupVersionKind == gvk })
	if i < 0 {
		d, err := describeBuiltin(gvk)
		if err != nil {
			return nil, gap.Refusal(ks.unserved(gvk), fmt.Errorf("%w; sim.Config.CRDs needs a CRD with this storage version", err))
		}
		return &Kind{Description: d, goType: Builtin().AllKnownTypes()[gvk]}, nil
	}
	k = &Kind{Description: ks.custom[i], goType: documentType}
	if k.schema, err = crd.Compile(k.Definition); err != nil {
		return nil, fmt.Errorf("the CRD %s: %w", k.Resource, err)
	}
	if empty, err := ks.Scheme.New(gvk); err == nil && !Untyped(empty) {
		k.goType = reflect.TypeOf(empty).Elem()
		if k.schema != nil {
			k.sources = new(sources)
		}
	}
	return k, nil
}

func (ks *Kinds) unserved(gvk schema.GroupVersionKind) string {
	if slices.ContainsFunc(ks.custom, func(d Description) bool { return d.GroupKind() == gvk.GroupKind() }) {
		return fmt.Sprintf("version %s of the kind %s, which a linked operator gets only at its storage version", gvk.Version, gvk.GroupKind())
	}
	return gap.UnservedKind(gvk.GroupKind())
}
