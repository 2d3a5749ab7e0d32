package store

import (
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/driftsim/driftsim/sim/internal/crd"
)

// A definition is a CRD. Each is an object too, and one that is created or changed serves its kind at once.
type definition = apiextensionsv1.CustomResourceDefinition

func storageVersion(d *definition) *apiextensionsv1.CustomResourceDefinitionVersion {
	if i := slices.IndexFunc(d.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage }); i >= 0 {
		return &d.Spec.Versions[i]
	}
	return nil
}

// define serves a CRD's kind, or serves it anew. It needs the lock.
func (ks *Kinds) define(crd *definition) {
	version := storageVersion(crd)
	if version == nil {
		return
	}
	d := describeCustom(crd, version)
	ks.served = nil
	if i := slices.IndexFunc(ks.custom, func(was Description) bool { return was.GroupVersionKind == d.GroupVersionKind }); i >= 0 {
		ks.custom[i] = d
		return
	}
	gv := d.GroupVersion()
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{gv})
	mapper.AddSpecific(d.GroupVersionKind, gv.WithResource(d.Resource.Resource), gv.WithResource(strings.ToLower(d.Kind)), scope(d.Namespaced))
	ks.mappers, ks.custom = append(ks.mappers, mapper), append(ks.custom, d)
}

// redefine follows a write to a CRD.
func (ks *Kinds) redefine(now *definition) {
	ks.mu.Lock()
	defer ks.mu.Unlock()
	ks.define(now)
	d := describeCustom(now, storageVersion(now))
	if k := ks.byGVK[d.GroupVersionKind]; k != nil && !Equal(k.Definition, d.Definition) {
		k.Definition, k.schema = d.Definition, must(crd.Compile(d.Definition)) // admitDefinition has tried
	}
}

// DefinitionOf returns the present CRD of a custom kind.
func (ks *Kinds) DefinitionOf(k *Kind) *apiextensionsv1.CustomResourceDefinition {
	ks.mu.Lock()
	defer ks.mu.Unlock()
	return ks.custom[slices.IndexFunc(ks.custom, func(d Description) bool { return d.GroupVersionKind == k.GroupVersionKind })].crd
}

// installDefinitions makes objects of the CRDs that the world began with. Most worlds never ask, and so do not pay.
func (ks *Kinds) installDefinitions(k *Kind) {
	for i, d := range ks.custom {
		installed := Shallow(d.crd)
		installed.Name, installed.ResourceVersion, installed.Generation = d.Resource.String(), "1", 1
		installed.UID = types.UID(fmt.Sprintf("00000000-0000-4000-8000-c%011x", i))
		k.stamp(installed)
		establish(installed)
		k.objects.Apply(Change{New: installed})
	}
}

func establish(d *definition) {
	holds := func(condition apiextensionsv1.CustomResourceDefinitionConditionType, reason string) apiextensionsv1.CustomResourceDefinitionCondition {
		return apiextensionsv1.CustomResourceDefinitionCondition{Type: condition, Status: apiextensionsv1.ConditionTrue, Reason: reason}
	}
	d.Status = apiextensionsv1.CustomResourceDefinitionStatus{
		AcceptedNames: d.Spec.Names, StoredVersions: []string{storageVersion(d).Name},
		Conditions: []apiextensionsv1.CustomResourceDefinitionCondition{holds(apiextensionsv1.NamesAccepted, "NoConflicts"), holds(apiextensionsv1.Established, "InitialNamesAccepted")},
	}
}

// admitDefinition makes the few checks of ValidateCustomResourceDefinition without which the kind could not be served.
func (k *Kind) admitDefinition(d, old *definition) error {
	version := storageVersion(d)
	switch {
	case version == nil:
		return k.invalid(d, field.ErrorList{field.Invalid(specPath.Child("versions"), nil, "must have exactly one version marked as storage version")})
	case d.Name != d.Spec.Names.Plural+"."+d.Spec.Group:
		return k.invalid(d, field.ErrorList{field.Invalid(metadataPath.Child("name"), d.Name, `must be spec.names.plural+"."+spec.group`)})
	case old != nil && (storageVersion(old).Name != version.Name || old.Spec.Scope != d.Spec.Scope || old.Spec.Names.Kind != d.Spec.Names.Kind):
		return Unsupported("a change to the storage version, scope or kind of a CRD")
	}
	if old == nil || !Equal(storageVersion(old), version) {
		if _, err := crd.Compile(version); err != nil {
			return k.invalid(d, field.ErrorList{field.Invalid(specPath.Child("versions"), version.Name, err.Error())})
		}
	}
	establish(d)
	return nil
}
