package project

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

const certManager = "cert-manager.io"

// layouts are where manifests may be, the likeliest first. A kustomization often leaves out some of the CRDs beside it.
var layouts = [][]string{{"config/default", "config/crd/bases"}, {"deploy", "deploy/crds", "config/crd/bases"}, {"manifests", "config/crd/bases"}, {"config/crd/bases"}, {"config/crd"}}

func (p *Project) findManifests() error {
	c := choice{key: "manifests", guessed: p.Manifests == nil}
	for _, layout := range layouts {
		switch {
		case !c.guessed || !p.has(layout[0]):
		case p.Manifests == nil:
			p.Manifests = slices.DeleteFunc(slices.Clone(layout), func(name string) bool { return !p.has(name) })
		case !strings.HasPrefix(layout[0], "config/"):
			c.others = append(c.others, layout[0])
		}
	}
	if len(p.Manifests) == 0 {
		return fmt.Errorf("%s has no config/default; name the folders or files with its CRDs and Deployment in %s, under manifests", p.dir, File)
	}
	c.value = strings.Join(p.Manifests, ", ")
	p.choices = append(p.choices, c)
	all, err := p.given()
	if err != nil {
		return err
	}
	p.listed = slices.Clone(all)
	for _, name := range p.Manifests {
		more, err := render(p.path(name))
		if err != nil {
			return fmt.Errorf("manifests: %w", err)
		}
		all = append(all, more...)
	}
	if err := p.install(all); err != nil {
		return err
	}
	if len(p.crds) == 0 {
		return fmt.Errorf("%s: no CustomResourceDefinition; add their folder in %s, under manifests", c.value, File)
	}
	return nil
}

// given returns the objects of the settings.
func (p *Project) given() (objects []*unstructured.Unstructured, err error) {
	for i, fields := range p.Objects {
		text, err := json.Marshal(fields)
		if err == nil {
			objects, err = appendDocument(objects, text)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: objects[%d]: %w", File, i, err)
		}
	}
	return objects, nil
}

// install sorts out the CRDs and what a world cannot serve. Of two objects with one name, the first counts.
func (p *Project) install(all []*unstructured.Unstructured) error {
	for _, obj := range addNew(nil, all) {
		if !isCRD(obj) {
			p.installed = append(p.installed, obj)
			continue
		}
		if want := apiextensionsv1.SchemeGroupVersion.String(); obj.GetAPIVersion() != want {
			return fmt.Errorf("the CRD %s is of %s; generate it again as %s", obj.GetName(), obj.GetAPIVersion(), want)
		}
		crd := new(apiextensionsv1.CustomResourceDefinition)
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, crd); err != nil {
			return fmt.Errorf("the CRD %s: %w", obj.GetName(), err)
		}
		crd.Namespace, p.crds = "", append(p.crds, crd)
	}
	if p.CertManager == nil {
		p.CertManager = new(slices.ContainsFunc(p.installed, func(obj *unstructured.Unstructured) bool { return obj.GroupVersionKind().Group == certManager }))
	}
	p.installed = p.served(p.installed)
	counts := map[string]int{}
	for _, obj := range p.installed {
		webhooks, _, _ := unstructured.NestedSlice(obj.Object, "webhooks")
		counts["webhooks"] += len(webhooks)
		counts[strings.TrimPrefix(obj.GetKind(), "Cluster")]++
	}
	p.notes = append(p.notes, fmt.Sprintf("The manifests have CRDs: %d, webhooks: %d, roles: %d.", len(p.crds), counts["webhooks"], counts["Role"]))
	return nil
}

func isCRD(obj *unstructured.Unstructured) bool { return obj.GetKind() == "CustomResourceDefinition" }

// addNew passes over an object whose like is there. One that names no namespace stands for its like in any.
func addNew(objects, more []*unstructured.Unstructured) []*unstructured.Unstructured {
	for _, obj := range more {
		i := slices.IndexFunc(objects, func(has *unstructured.Unstructured) bool {
			return has.GetKind() == obj.GetKind() && has.GetName() == obj.GetName() &&
				(has.GetNamespace() == obj.GetNamespace() || has.GetNamespace() == "" || obj.GetNamespace() == "")
		})
		if i < 0 {
			objects = append(objects, obj)
		} else if objects[i].GetNamespace() == "" {
			objects[i].SetNamespace(obj.GetNamespace())
		}
	}
	return objects
}

// served leaves out the objects of other projects' kinds, such as a ServiceMonitor, and says so.
func (p *Project) served(objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	unknown := map[string]bool{}
	objects = slices.DeleteFunc(objects, func(obj *unstructured.Unstructured) bool {
		kind := obj.GroupVersionKind()
		if clientgoscheme.Scheme.IsGroupRegistered(kind.Group) || p.definition(obj) != nil || kind.Group == certManager && *p.CertManager {
			return false
		}
		unknown[kind.GroupKind().String()] = true
		return true
	})
	if len(unknown) > 0 {
		p.notes = append(p.notes, "Left out, for lack of their CRDs: "+strings.Join(slices.Sorted(maps.Keys(unknown)), ", ")+".")
	}
	return objects
}

func (p *Project) definition(obj *unstructured.Unstructured) *apiextensionsv1.CustomResourceDefinition {
	for _, crd := range p.crds {
		if crd.Spec.Group == obj.GroupVersionKind().Group && crd.Spec.Names.Kind == obj.GetKind() {
			return crd
		}
	}
	return nil
}

// render returns what kubectl apply would create: with -k if there is a kustomization, and else with -f.
func render(path string) (objects []*unstructured.Unstructured, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return readFile(path)
	}
	entries, err := os.ReadDir(path)
	if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return slices.Contains(konfig.RecognizedKustomizationFileNames(), e.Name()) }) {
		return kustomize(path)
	}
	for _, entry := range entries {
		if isManifest(entry) {
			more, err := readFile(filepath.Join(path, entry.Name()))
			if err != nil {
				return nil, err
			}
			objects = append(objects, more...)
		}
	}
	return objects, err
}

func isManifest(entry os.DirEntry) bool {
	return !entry.IsDir() && entry.Name()[0] != '.' && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(entry.Name())))
}

func kustomize(dir string) (objects []*unstructured.Unstructured, err error) {
	rendered, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		return nil, fmt.Errorf("kustomize %s: %w", dir, err)
	}
	for _, resource := range rendered.Resources() {
		text, err := resource.MarshalJSON()
		if err == nil {
			objects, err = appendDocument(objects, text)
		}
		if err != nil {
			return nil, fmt.Errorf("kustomize %s: %s: %w", dir, resource.GetName(), err)
		}
	}
	return objects, nil
}

// readFile reads as kubectl does.
func readFile(path string) (objects []*unstructured.Unstructured, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	decoder := yaml.NewYAMLOrJSONDecoder(transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(unicode.UTF8.NewDecoder())), 4096)
	for n := 1; ; n++ {
		var text json.RawMessage
		if err = decoder.Decode(&text); errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err == nil && len(text) > 0 && string(text) != "null" {
			objects, err = appendDocument(objects, text)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: document %d: %.300s", path, n, err.Error()) // which may quote all of it
		}
	}
}

// appendDocument appends an object, or the items of a list.
func appendDocument(objects []*unstructured.Unstructured, text []byte) ([]*unstructured.Unstructured, error) {
	decoded, _, err := unstructured.UnstructuredJSONScheme.Decode(text, nil, nil)
	if runtime.IsMissingKind(err) {
		return nil, errors.New("it has no kind")
	}
	switch decoded := decoded.(type) {
	case *unstructured.Unstructured:
		objects = append(objects, decoded)
	case *unstructured.UnstructuredList:
		for i := range decoded.Items {
			objects = append(objects, &decoded.Items[i])
		}
	}
	return objects, err
}
