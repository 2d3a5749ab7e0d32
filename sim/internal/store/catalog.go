package store

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Description is what discovery says of a kind.
type Description struct {
	schema.GroupVersionKind
	Resource   schema.GroupResource
	Namespaced bool
	HasStatus  bool
	// Names and Definition come from the CRD of a custom kind.
	Names      apiextensionsv1.CustomResourceDefinitionNames
	Definition *apiextensionsv1.CustomResourceDefinitionVersion

	crd   *definition
	scale *apiextensionsv1.CustomResourceSubresourceScale
}

// Custom reports whether the kind comes from a CRD.
func (d *Description) Custom() bool { return d.Definition != nil }

// HasScale reports whether the kind has the scale subresource.
func (d *Description) HasScale() bool { return d.scale != nil }

var stableKinds = sync.OnceValue(func() (stable []Description) {
	for gvk := range Builtin().AllKnownTypes() {
		listed := Builtin().Recognizes(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
		if d, err := describeBuiltin(gvk); err == nil && listed && !strings.Contains(gvk.Version, "alpha") && !strings.Contains(gvk.Version, "beta") {
			stable = append(stable, d)
		}
	}
	slices.SortFunc(stable, func(a, b Description) int { // the preferred version first
		return cmp.Or(strings.Compare(a.Group, b.Group), strings.Compare(b.Version, a.Version), strings.Compare(a.Kind, b.Kind))
	})
	return stable
})

func describeBuiltin(gvk schema.GroupVersionKind) (Description, error) {
	goType := Builtin().AllKnownTypes()[gvk]
	if goType == nil || !isObject(goType) {
		return Description{}, &meta.NoKindMatchError{GroupKind: gvk.GroupKind(), SearchedVersions: []string{gvk.Version}}
	}
	plural, _ := meta.UnsafeGuessKindToResource(gvk)
	d := Description{GroupVersionKind: gvk, Resource: plural.GroupResource(), Namespaced: !clusterScoped.Has(gvk.Kind)}
	_, d.HasStatus = goType.FieldByName("Status")
	if gvk.Kind == "StatefulSet" || gvk.Kind == "Deployment" || gvk.Kind == "ReplicaSet" {
		d.scale = workloadScale
	}
	return d, nil
}

func describeCustom(crd *apiextensionsv1.CustomResourceDefinition, version *apiextensionsv1.CustomResourceDefinitionVersion) Description {
	spec := &crd.Spec
	d := Description{
		GroupVersionKind: schema.GroupVersionKind{Group: spec.Group, Version: version.Name, Kind: spec.Names.Kind},
		Resource:         schema.GroupResource{Group: spec.Group, Resource: spec.Names.Plural},
		Namespaced:       spec.Scope != apiextensionsv1.ClusterScoped,
		Names:            spec.Names,
		Definition:       version,
		crd:              crd,
	}
	if sub := version.Subresources; sub != nil {
		d.HasStatus, d.scale = sub.Status != nil, sub.Scale
	}
	return d
}

func isObject(goType reflect.Type) bool {
	return reflect.PointerTo(goType).Implements(reflect.TypeFor[client.Object]())
}

var clusterScoped = sets.New(
	"CustomResourceDefinition", "Namespace", "Node", "PersistentVolume", "ComponentStatus",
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
	utilruntime.Must(errors.Join(clientgoscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme), apiextensionsv1beta1.AddToScheme(scheme)))
	return scheme
})

var builtinMapper = sync.OnceValue(func() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(Builtin().PrioritizedVersionsAllGroups())
	for gvk, goType := range Builtin().AllKnownTypes() {
		if isObject(goType) {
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
