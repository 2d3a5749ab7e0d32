// Package schema makes edits from a CRD's schema and a sample. They are steps, so a saved plan needs no schema.
package schema

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/driftsim/driftsim/props/internal/plan"
)

type node = apiextensionsv1.JSONSchemaProps

// A field is one that is worth editing.
type field struct {
	path []string
	// values may work, and bad cannot.
	values, bad []any
	// distance is how far it is from what the sample sets.
	distance int
}

// maxDistance keeps to the fields that users are likely to reach.
const maxDistance = 3

// Edits returns the try steps of each field of the spec, the likeliest field first, and those that cannot work.
func Edits(crd *apiextensionsv1.CustomResourceDefinition, sample *unstructured.Unstructured) (choices [][]plan.Step, bad []plan.Step) {
	var spec node
	for _, v := range crd.Spec.Versions {
		if v.Name == sample.GroupVersionKind().Version && v.Schema != nil && v.Schema.OpenAPIV3Schema != nil {
			spec = v.Schema.OpenAPIV3Schema.Properties["spec"]
		}
	}
	fields := walk([]string{"spec"}, &spec, sample.Object["spec"], true, 0)
	slices.SortStableFunc(fields, func(a, b field) int {
		return cmp.Or(cmp.Compare(a.distance+len(a.path), b.distance+len(b.path)), cmp.Compare(a.distance, b.distance))
	})
	tries := func(path []string, values []any) (steps []plan.Step) {
		for _, value := range values {
			step, err := plan.Assignment("try", plan.FormatPath(path), value)
			if _, unreadable := plan.ParsePath(step.Path); err == nil && unreadable == nil && !slices.Contains(steps, step) {
				steps = append(steps, step)
			}
		}
		return steps
	}
	for _, f := range fields {
		if steps := tries(f.path, f.values); len(steps) > 0 {
			choices = append(choices, steps)
		}
		bad = append(bad, tries(f.path, f.bad)...)
	}
	return choices, bad
}

// walk returns the fields at and below a path, where the sample has value or nothing.
func walk(path []string, s *node, value any, required bool, distance int) (fields []field) {
	if value == nil {
		distance++
	}
	if distance > maxDistance {
		return nil
	}
	if s.Type == "" && !s.XIntOrString {
		s = schemaOf(value)
	}
	f := field{path: path, distance: distance}
	known := wellKnown(&f, s, value)
	switch {
	case known:
	case s.Type == "object" && len(s.Properties) == 0 && s.AdditionalProperties != nil:
		fields = entries(path, s.AdditionalProperties.Schema, value, distance)
	case s.Type == "object":
		fields = properties(path, s, value, distance)
		if value == nil && len(s.Properties) > 0 && len(path) > 1 {
			f.values = []any{minimal(path, s)}
		}
	case s.Type == "array":
		fields = items(path, s, value, distance)
	default:
		f.values = scalars(path, s, value)
	}
	// So that a field can go back to what it was, or away.
	if value != nil && len(f.values) > 0 {
		f.values = append(f.values, value)
	}
	if !required && (value != nil || len(f.values) > 0) {
		f.values = append(f.values, nil)
	}
	return append([]field{f}, fields...)
}

func properties(path []string, s *node, value any, distance int) (fields []field) {
	object, _ := value.(map[string]any)
	schemas := s.Properties
	if len(schemas) == 0 {
		schemas = schemaOf(value).Properties
	}
	for _, name := range slices.Sorted(maps.Keys(schemas)) {
		below := walk(child(path, name), new(schemas[name]), object[name], slices.Contains(s.Required, name), distance)
		if value != nil || len(s.Required) == 0 {
			fields = append(fields, below...)
			continue
		}
		// The API would refuse a field without the siblings that it requires.
		for _, f := range below {
			whole := func(values []any) (objects []any) {
				for _, v := range values {
					if object, err := plan.SetField(minimal(path, s), f.path[len(path):], v); err == nil && v != nil {
						objects = append(objects, runtime.DeepCopyJSONValue(object))
					}
				}
				return objects
			}
			fields = append(fields, field{path, whole(f.values), whole(f.bad), f.distance + len(f.path) - len(path)})
		}
	}
	return fields
}

// entries edits those of a map, and adds one.
func entries(path []string, s *node, value any, distance int) (fields []field) {
	object, _ := value.(map[string]any)
	s = cmp.Or(s, new(node))
	for _, key := range slices.Sorted(maps.Keys(object)) {
		fields = append(fields, walk(child(path, key), s, object[key], false, distance)...)
	}
	if s.Type == "string" {
		fields = append(fields, field{path: child(path, "example"), values: []any{"one", "two", nil}, distance: max(0, distance-1)})
	}
	return fields
}

// items keeps to the first of those that the sample has.
func items(path []string, s *node, value any, distance int) (fields []field) {
	list, _ := value.([]any)
	for i := 0; i < min(2, len(list)) && s.Items != nil && s.Items.Schema != nil; i++ {
		if _, isObject := list[i].(map[string]any); isObject {
			fields = append(fields, walk(child(path, strconv.Itoa(i)), s.Items.Schema, list[i], true, distance)...)
		}
	}
	return fields
}

func child(path []string, key string) []string { return append(slices.Clip(path), key) }

// minimal returns a value with only what its schema requires.
func minimal(path []string, s *node) any {
	switch s.Type {
	case "object":
		object := map[string]any{}
		for _, name := range s.Required {
			object[name] = minimal(child(path, name), new(s.Properties[name]))
		}
		return object
	case "array":
		if s.Items == nil || s.Items.Schema == nil {
			return []any{}
		}
		return []any{minimal(path, s.Items.Schema)}
	}
	return append(scalars(path, s, nil), "example")[0]
}

// schemaOf stands in for a schema that keeps unknown fields, with what the sample shows.
func schemaOf(value any) *node {
	s := &node{Type: map[reflect.Kind]string{
		reflect.Bool: "boolean", reflect.Int64: "integer", reflect.String: "string", reflect.Map: "object", reflect.Slice: "array",
	}[reflect.ValueOf(value).Kind()], Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(node)}, Properties: map[string]node{}}
	object, _ := value.(map[string]any)
	for name := range object {
		s.Properties[name] = node{}
	}
	return s
}
