// Package kubeblocks reads KubeBlocks manifests of both generations:
// apps.kubeblocks.io/v1alpha1, and apps.kubeblocks.io/v1 with
// operations.kubeblocks.io/v1alpha1.
//
// A field that cannot affect a simulation is accepted. One that is unknown, or
// that would matter and is not modelled, is refused by its path.
package kubeblocks

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/model/document"
)

// Manifests are the objects of some files, in their order. The zero value is empty.
type Manifests struct {
	Clusters []*model.Cluster
	// Requests that name no namespace are left without one.
	Requests []*model.OpsRequest

	places map[metav1.Object]string
}

// Read adds the objects in a stream of YAML or JSON documents, and passes over
// kinds that are not KubeBlocks'. Its errors name the document and the field.
func (m *Manifests) Read(r io.Reader) error {
	data, err := document.ReadAll(r)
	if err != nil {
		return err
	}
	if m.places == nil {
		m.places = map[metav1.Object]string{}
	}
	return document.Each(data, func(n int, object map[string]any) error { return m.add(object, fmt.Sprint("document ", n)) })
}

// Place says where in its stream one of the objects was, such as "document 2: items[0]".
func (m *Manifests) Place(obj metav1.Object) string { return m.places[obj] }

func (m *Manifests) add(object map[string]any, place string) error {
	apiVersion, _ := object["apiVersion"].(string)
	kind, _ := object["kind"].(string)
	switch id := apiVersion + " " + kind; {
	case id == "apps.kubeblocks.io/v1alpha1 Cluster", id == "apps.kubeblocks.io/v1 Cluster":
		c, err := convert(object, clusterFields, (*cluster).convert)
		if err == nil {
			m.Clusters, m.places[c] = append(m.Clusters, c), place
		}
		return err
	case id == "apps.kubeblocks.io/v1alpha1 OpsRequest", id == "operations.kubeblocks.io/v1alpha1 OpsRequest":
		r, err := convert(object, requestFields, (*request).convert)
		if err == nil {
			m.Requests, m.places[r] = append(m.Requests, r), place
		}
		return err
	case apiVersion == "" || kind == "":
		return errors.New("apiVersion and kind: required")
	case kind == "List", object["items"] != nil: // kubectl takes whatever has items for a list
		return m.addItems(object, place)
	case strings.Contains(apiVersion, "kubeblocks.io"), strings.HasPrefix(apiVersion, model.GroupVersion.Group), kind == "OpsRequest", hasOurSpec(object):
		return fmt.Errorf("apiVersion and kind: %q is not supported, only Cluster of apps.kubeblocks.io/v1 or v1alpha1, "+
			"and OpsRequest of operations.kubeblocks.io/v1alpha1 or apps.kubeblocks.io/v1alpha1", id)
	}
	return nil
}

// hasOurSpec tells a misspelt Cluster or OpsRequest from an unrelated kind.
func hasOurSpec(object map[string]any) bool {
	spec, _ := object["spec"].(map[string]any)
	return spec["componentSpecs"] != nil || spec["type"] != nil && (spec["clusterName"] != nil || spec["clusterRef"] != nil)
}

func (m *Manifests) addItems(object map[string]any, place string) error {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "items"}, key) {
			return fmt.Errorf("unknown field %q", key)
		}
	}
	items, ok := object["items"].([]any)
	if !ok && object["items"] != nil {
		return errors.New("items: want a list")
	}
	for i, item := range items {
		object, _ := item.(map[string]any)
		if err := m.add(object, fmt.Sprintf("%s: items[%d]", place, i)); err != nil && item != nil {
			return fmt.Errorf("items[%d]: %w", i, err)
		}
	}
	return nil
}

// convert decodes an object as the wire type W, and returns what that converts to.
func convert[W, T any](object map[string]any, fields fieldRules, toModel func(*W) (*T, error)) (*T, error) {
	if err := fields.strip(object, "", ""); err != nil {
		return nil, err
	}
	wire := new(W)
	if err := document.Decode(object, wire); err != nil {
		return nil, err
	}
	return toModel(wire)
}
