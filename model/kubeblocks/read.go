// Package kubeblocks reads KubeBlocks manifests of both generations:
// apps.kubeblocks.io/v1alpha1, and apps.kubeblocks.io/v1 with
// operations.kubeblocks.io/v1alpha1.
//
// A field that cannot affect a simulation is accepted. One that is unknown, or
// that would matter and is not modelled, is refused by its path.
package kubeblocks

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
	strictjson "sigs.k8s.io/json"

	"github.com/driftsim/driftsim/model"
)

// Manifests are the objects of some files, in their order. The zero value is empty.
type Manifests struct {
	Clusters []*model.Cluster
	Requests []*model.OpsRequest
}

// Read adds the objects in a stream of YAML or JSON documents, and passes over
// kinds that are not KubeBlocks'. Its errors name the document and the field.
func (m *Manifests) Read(r io.Reader) error {
	decoder := yaml.NewDecoder(r)
	for n := 1; ; n++ {
		var document map[string]any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && document != nil {
			err = m.add(document)
		}
		if err != nil {
			return fmt.Errorf("document %d: %w", n, err)
		}
	}
}

func (m *Manifests) add(document map[string]any) error {
	apiVersion, _ := document["apiVersion"].(string)
	kind, _ := document["kind"].(string)
	switch id := apiVersion + " " + kind; {
	case id == "apps.kubeblocks.io/v1alpha1 Cluster", id == "apps.kubeblocks.io/v1 Cluster":
		return convert(document, clusterFields, (*cluster).convert, &m.Clusters)
	case id == "apps.kubeblocks.io/v1alpha1 OpsRequest", id == "operations.kubeblocks.io/v1alpha1 OpsRequest":
		return convert(document, requestFields, (*request).convert, &m.Requests)
	case id == "v1 List":
		return m.addItems(document["items"])
	case apiVersion == "" || kind == "":
		return errors.New("apiVersion and kind: required")
	case strings.Contains(apiVersion, "kubeblocks.io"), kind == "Cluster", kind == "OpsRequest":
		return fmt.Errorf("apiVersion and kind: %s is not supported", id)
	}
	return nil
}

func (m *Manifests) addItems(items any) error {
	list, _ := items.([]any)
	for i, item := range list {
		document, _ := item.(map[string]any)
		if err := m.add(document); err != nil {
			return fmt.Errorf("items[%d]: %w", i, err)
		}
	}
	return nil
}

// convert decodes a document as the wire type W, and appends what that converts to.
func convert[W, T any](document map[string]any, fields fieldRules, toModel func(*W) (*T, error), into *[]*T) error {
	if err := fields.strip(document, "", ""); err != nil {
		return err
	}
	data, err := json.Marshal(document)
	if err != nil {
		return err
	}
	wire := new(W)
	unknown, err := strictjson.UnmarshalStrict(data, wire)
	if mistyped := new(json.UnmarshalTypeError); errors.As(err, &mistyped) {
		return fmt.Errorf("%s: got a %s, want %s", mistyped.Field, mistyped.Value, mistyped.Type.Kind())
	}
	if err = errors.Join(append(unknown, err)...); err != nil {
		return err
	}
	obj, err := toModel(wire)
	if err == nil {
		*into = append(*into, obj)
	}
	return err
}
