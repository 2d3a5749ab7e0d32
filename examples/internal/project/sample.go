package project

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var sampleFolders = []string{"config/samples", "examples", "example", "samples", "doc/examples", "docs/examples", "deploy", "manifests"}

// accessory matches the kinds that mean nothing without another resource.
var accessory = regexp.MustCompile(`(Backup|Restore|Schedule|User|Grant|Request|Job|Policy|Config|Definition|Version)s?$`)

var plain = regexp.MustCompile(`simple|basic|minimal|sample\.`)

func (p *Project) findSample() (err error) {
	var files []string
	if p.Sample == "" {
		if files = p.samples(); len(files) == 0 {
			return fmt.Errorf("none of %s has a sample of a kind such as %s; name a file with one in %s, under sample",
				strings.Join(sampleFolders, ", "), p.crds[0].Spec.Names.Kind, File)
		}
	}
	p.choose("sample", &p.Sample, files)
	objects, err := render(p.path(p.Sample))
	if err != nil {
		return fmt.Errorf("sample: %w", err)
	}
	if p.resource = p.mainResource(objects); p.resource == nil {
		return fmt.Errorf("sample: %s has nothing of a kind that the manifests define, such as %s", p.Sample, p.crds[0].Spec.Names.Kind)
	}
	given, watched := p.resource.GetNamespace(), p.watchedNamespace()
	for _, obj := range objects {
		if !p.storable(obj) {
			return fmt.Errorf("sample: %s has a %s of %s, which a webhook converts; write it at the version that is stored", p.Sample, obj.GetKind(), obj.GetAPIVersion())
		}
		if obj.GetNamespace() == "" || obj.GetNamespace() == given { // the API drops it from a kind that has none
			obj.SetNamespace(cmp.Or(watched, given, metav1.NamespaceDefault))
		}
	}
	// Some layouts keep samples among the manifests.
	p.installed = slices.DeleteFunc(p.installed, func(obj *unstructured.Unstructured) bool {
		return obj.GroupVersionKind().GroupKind() == p.resource.GroupVersionKind().GroupKind() && !slices.Contains(p.listed, obj)
	})
	beside := slices.DeleteFunc(objects, func(obj *unstructured.Unstructured) bool { return obj == p.resource || isCRD(obj) })
	p.installed = addNew(p.installed, p.served(beside))
	for _, obj := range p.listed {
		obj.SetNamespace(cmp.Or(obj.GetNamespace(), p.resource.GetNamespace()))
	}
	p.notes = append(p.notes, fmt.Sprintf("Plans start from %s %s, in the namespace %s.", p.resource.GetKind(), p.resource.GetName(), p.resource.GetNamespace()))
	return nil
}

// samples returns the files that have one, the plainest first.
func (p *Project) samples() (files []string) {
	ranks := map[string][]int{}
	for i, folder := range sampleFolders {
		_ = filepath.WalkDir(p.path(folder), func(path string, entry fs.DirEntry, err error) error { // most of the folders are not there
			if err != nil || !isManifest(entry) {
				return nil //nolint:nilerr // Likewise.
			}
			objects, _ := readFile(path) // it may be a template, or a file of values
			if resource := p.mainResource(objects); resource != nil && p.storable(resource) {
				name, _ := filepath.Rel(p.dir, path)
				spec, _ := resource.Object["spec"].(map[string]any)
				scaffolded := strings.Contains(entry.Name(), resource.GroupVersionKind().Version+"_")
				files = append(files, name)
				ranks[name] = []int{first(len(spec) > 0), kindRank(resource), i, first(scaffolded, plain.MatchString(entry.Name())), strings.Count(name, string(filepath.Separator)), len(name)}
			}
			return nil
		})
	}
	slices.SortStableFunc(files, func(a, b string) int { return slices.Compare(ranks[a], ranks[b]) })
	return files
}

func kindRank(obj *unstructured.Unstructured) int {
	return first(strings.HasSuffix(obj.GetKind(), "Cluster"), !accessory.MatchString(obj.GetKind()))
}

// mainResource returns the custom resource that the others are most likely to be for, or nil.
func (p *Project) mainResource(objects []*unstructured.Unstructured) (best *unstructured.Unstructured) {
	for _, obj := range objects {
		if p.definition(obj) != nil && (best == nil || kindRank(obj) < kindRank(best)) {
			best = obj
		}
	}
	return best
}

// storable gives a custom resource the version that is stored, unless only the operator could convert it.
func (p *Project) storable(obj *unstructured.Unstructured) bool {
	crd := p.definition(obj)
	if crd == nil {
		return true
	}
	kind := obj.GroupVersionKind()
	stored, _ := apihelpers.GetCRDStorageVersion(crd) // the world refuses a CRD that has none
	if conversion := crd.Spec.Conversion; kind.Version != stored && conversion != nil && conversion.Strategy == apiextensionsv1.WebhookConverter {
		return false
	}
	if apihelpers.HasServedCRDVersion(crd, kind.Version) {
		kind.Version = stored
		obj.SetGroupVersionKind(kind)
	}
	return true
}
