package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model/document"
	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

// parseEdit reads PATH=VALUE,VALUE.
func parseEdit(text string) (props.Action, error) {
	path, list, _ := strings.Cut(text, "=")
	var values []any
	if err := yaml.Unmarshal([]byte("["+list+"]"), &values); err != nil || len(values) == 0 {
		return props.Action{}, errors.Join(errors.New("write PATH=VALUE,VALUE, as in spec.replicas=1,3"), err)
	}
	return props.Set(path, values...), nil
}

// load fills in the CRDs and, if there is a manifest, the objects. The first custom resource is the one to edit.
func load(s *props.Scenario, crds, manifest string) (err error) {
	if s.World.CRDs, err = sim.LoadCRDs(crds); err != nil || manifest == "" {
		return err
	}
	objects, err := readObjects(manifest)
	if err != nil {
		return fmt.Errorf("-resource %s: %w", manifest, err)
	}
	i := slices.IndexFunc(objects, func(obj client.Object) bool {
		kind := obj.GetObjectKind().GroupVersionKind()
		return slices.ContainsFunc(s.World.CRDs, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
			return crd.Spec.Group == kind.Group && crd.Spec.Names.Kind == kind.Kind
		})
	})
	if i < 0 {
		return fmt.Errorf("-resource %s: no document is of a kind that %s defines", manifest, crds)
	}
	s.Resource = objects[i]
	s.World.Objects = slices.Delete(objects, i, i+1)
	for _, obj := range s.World.Objects {
		if obj.GetNamespace() == "" { // the API drops it from a kind that has none
			obj.SetNamespace(cmp.Or(s.Resource.GetNamespace(), metav1.NamespaceDefault))
		}
	}
	return nil
}

func readObjects(path string) (objects []client.Object, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	err = document.Each(data, func(_ int, fields map[string]any) error {
		obj := new(unstructured.Unstructured)
		text, err := json.Marshal(fields)
		objects = append(objects, obj)
		return cmp.Or(err, obj.UnmarshalJSON(text))
	})
	return objects, err
}
