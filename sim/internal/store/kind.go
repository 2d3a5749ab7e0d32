package store

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// A Kind is one served kind of object.
type Kind struct {
	schema.GroupVersionKind
	Resource   schema.GroupResource
	Namespaced bool

	goType       reflect.Type
	deepCopyInto reflect.Value
	custom       bool
	// status is the index of the Status field if that is a subresource, or else -1.
	status int
	// content indexes the fields other than metadata and that status.
	content []int
	rules   rules
	objects Table
	written uint64
}

// LastWrite returns the resource version of the last write to an object of the kind.
func (k *Kind) LastWrite() uint64 { return k.written }

// New returns an empty object of the kind.
func (k *Kind) New() client.Object { return reflect.New(k.goType).Interface().(client.Object) }

// Key returns where an object of the kind is stored: cluster-scoped kinds ignore the namespace.
func (k *Kind) Key(namespace, name string) client.ObjectKey {
	if !k.Namespaced {
		namespace = ""
	}
	return client.ObjectKey{Namespace: namespace, Name: name}
}

// Kinds resolves Go types and resource names to kinds. Any goroutine may use it.
type Kinds struct {
	// Scheme is the user's. Built-in kinds are served even if it lacks them.
	Scheme *runtime.Scheme
	Mapper meta.RESTMapper

	crds   map[schema.GroupVersionKind]apiextensionsv1.CustomResourceDefinitionVersion
	mu     sync.Mutex
	byType map[reflect.Type]*Kind
	byGVK  map[schema.GroupVersionKind]*Kind
}

var clusterScoped = sets.New(
	"Namespace", "Node", "PersistentVolume", "ComponentStatus",
	"StorageClass", "VolumeAttachment", "VolumeAttributesClass", "CSIDriver", "CSINode",
	"ClusterRole", "ClusterRoleBinding", "PriorityClass", "RuntimeClass", "IngressClass",
	"IPAddress", "ServiceCIDR", "DeviceClass", "ResourceSlice", "FlowSchema", "PriorityLevelConfiguration",
	"CertificateSigningRequest", "ClusterTrustBundle", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration",
	"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
)

// Builtin returns a scheme of Kubernetes' own kinds. It is not client-go's
// global one, to which test suites add their custom resources.
var Builtin = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	return scheme
})

var builtinMapper = sync.OnceValue(func() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(Builtin().PrioritizedVersionsAllGroups())
	for gvk, goType := range Builtin().AllKnownTypes() {
		if reflect.PointerTo(goType).Implements(reflect.TypeFor[client.Object]()) {
			mapper.Add(gvk, scope(!clusterScoped.Has(gvk.Kind)))
		}
	}
	return mapper
})

func scope(namespaced bool) meta.RESTScope {
	if namespaced {
		return meta.RESTScopeNamespace
	}
	return meta.RESTScopeRoot
}

// NewKinds serves the built-in kinds and the storage version of each CRD.
func NewKinds(scheme *runtime.Scheme, crds []*apiextensionsv1.CustomResourceDefinition) *Kinds {
	ks := &Kinds{
		Scheme: scheme,
		crds:   map[schema.GroupVersionKind]apiextensionsv1.CustomResourceDefinitionVersion{},
		byType: map[reflect.Type]*Kind{},
		byGVK:  map[schema.GroupVersionKind]*Kind{},
	}
	mappers := meta.MultiRESTMapper{builtinMapper()}
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			if !version.Storage {
				continue
			}
			gv, names := schema.GroupVersion{Group: crd.Spec.Group, Version: version.Name}, crd.Spec.Names
			mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{gv})
			mapper.AddSpecific(gv.WithKind(names.Kind), gv.WithResource(names.Plural), gv.WithResource(strings.ToLower(names.Kind)),
				scope(crd.Spec.Scope != apiextensionsv1.ClusterScoped))
			mappers = append(mappers, mapper)
			ks.crds[gv.WithKind(names.Kind)] = version
		}
	}
	ks.Mapper = mappers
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
	return slices.ContainsFunc(slices.Collect(maps.Keys(ks.crds)), isNamed) || slices.ContainsFunc(slices.Collect(maps.Keys(Builtin().AllKnownTypes())), isNamed)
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
	mapping, err := ks.Mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	if err != nil {
		return nil, fmt.Errorf("%w; sim.Config.CRDs needs a CRD with this storage version", err)
	}
	version, custom := ks.crds[gvk]
	scheme := Builtin()
	if custom {
		scheme = ks.Scheme
	}
	empty, err := scheme.New(gvk)
	if err != nil {
		return nil, fmt.Errorf("add the Go type of %s to sim.Config.Scheme: %w", gvk.Kind, err)
	}
	k := &Kind{
		GroupVersionKind: gvk,
		Resource:         mapping.Resource.GroupResource(),
		Namespaced:       mapping.Scope.Name() == meta.RESTScopeNameNamespace,
		goType:           reflect.TypeOf(empty).Elem(),
		deepCopyInto:     deepCopyIntoOf(empty),
		custom:           custom,
		status:           -1,
		rules:            rulesFor(gvk, custom),
	}
	hasStatus := !custom || version.Subresources != nil && version.Subresources.Status != nil
	for i := range k.goType.NumField() {
		switch name := k.goType.Field(i).Name; {
		case name == "Status" && hasStatus:
			k.status = i
		case name != "TypeMeta" && name != "ObjectMeta":
			k.content = append(k.content, i)
		}
	}
	ks.byGVK[gvk] = k
	return k, nil
}
