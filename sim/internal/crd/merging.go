package crd

import (
	"encoding/json"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// merging holds a schema's type converters, by the kind that each was made for.
type merging struct{ sync.Map }

var openMerging merging

// header is how the fields that every object has are merged.
const header = `{
	"apiVersion": {"type": "string"},
	"kind": {"type": "string"},
	"metadata": {"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {
		"labels": {"type": "object", "additionalProperties": {"type": "string"}},
		"annotations": {"type": "object", "additionalProperties": {"type": "string"}},
		"finalizers": {"type": "array", "x-kubernetes-list-type": "set", "items": {"type": "string"}},
		"ownerReferences": {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["uid"], "items": {
			"type": "object", "x-kubernetes-map-type": "atomic", "x-kubernetes-preserve-unknown-fields": true,
			"properties": {"uid": {"type": "string"}}
		}}
	}}
}`

// TypeConverter tells server-side apply how the lists and maps of a kind merge.
func (s *Schema) TypeConverter(gvk schema.GroupVersionKind) (managedfields.TypeConverter, error) {
	known := &openMerging
	if s != nil {
		known = &s.merging
	}
	if converter, ok := known.Load(gvk); ok {
		return converter.(managedfields.TypeConverter), nil
	}
	root := new(spec.Schema).Typed("object", "")
	if s != nil {
		root = s.shape.ToKubeOpenAPI()
	} else {
		root.AddExtension("x-kubernetes-preserve-unknown-fields", true)
	}
	if err := json.Unmarshal([]byte(header), &root.Properties); err != nil {
		return nil, err
	}
	root.AddExtension("x-kubernetes-group-version-kind", []any{map[string]any{"group": gvk.Group, "version": gvk.Version, "kind": gvk.Kind}})
	converter, err := managedfields.NewTypeConverter(map[string]*spec.Schema{gvk.Kind: root}, false)
	if err == nil {
		known.Store(gvk, converter)
	}
	return converter, err
}
