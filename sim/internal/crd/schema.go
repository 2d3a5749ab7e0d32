// Package crd reads CustomResourceDefinitions and enforces their schemas, with
// the libraries of the real API server.
package crd

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
)

// A Schema is the compiled schema of one version of a CRD. Worlds share it.
// The nil Schema is open: it keeps and allows everything.
type Schema struct {
	shape   *structural.Structural
	openAPI validation.SchemaValidator
	status  validation.SchemaValidator // nil if the schema has none
	rules   *cel.Validator
	merging merging
}

// compiled holds each schema for as long as its CRD is in use.
var compiled = struct {
	sync.Mutex
	schemas map[weak.Pointer[apiextensionsv1.JSONSchemaProps]]*Schema
}{schemas: map[weak.Pointer[apiextensionsv1.JSONSchemaProps]]*Schema{}}

// Compile returns the schema of a version, which it compiles once in a process.
func Compile(version *apiextensionsv1.CustomResourceDefinitionVersion) (*Schema, error) {
	if version.Schema == nil || open(version.Schema.OpenAPIV3Schema) {
		return nil, nil
	}
	props := version.Schema.OpenAPIV3Schema
	key := weak.Make(props)
	compiled.Lock()
	defer compiled.Unlock()
	if s := compiled.schemas[key]; s != nil {
		return s, nil
	}
	s, err := compile(props)
	if err == nil {
		compiled.schemas[key] = s
		runtime.AddCleanup(props, forget, key)
	}
	return s, err
}

func forget(key weak.Pointer[apiextensionsv1.JSONSchemaProps]) {
	compiled.Lock()
	defer compiled.Unlock()
	delete(compiled.schemas, key)
}

func open(props *apiextensionsv1.JSONSchemaProps) bool {
	return props == nil || props.Properties == nil &&
		reflect.DeepEqual(*props, apiextensionsv1.JSONSchemaProps{Type: "object", Description: props.Description, XPreserveUnknownFields: new(true)})
}

func compile(external *apiextensionsv1.JSONSchemaProps) (*Schema, error) {
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(external.DeepCopy(), &props, nil); err != nil {
		return nil, err
	}
	shape, err := structural.NewStructural(&props)
	if err == nil {
		err = structural.ValidateStructural(nil, shape).ToAggregate()
	}
	if err != nil {
		return nil, fmt.Errorf("its schema is not structural, so a real cluster would refuse it: %w", err)
	}
	if err := defaulting.PruneDefaults(shape); err != nil {
		return nil, err
	}
	openAPI, _, err := validation.NewSchemaValidator(&props)
	if err != nil {
		return nil, err
	}
	s := &Schema{shape: shape, openAPI: openAPI, rules: cel.NewValidator(shape, true, celconfig.PerCallLimit)}
	if status, ok := props.Properties["status"]; ok {
		s.status, _, err = validation.NewSchemaValidator(&status)
	}
	return s, err
}

// Prune drops the fields that the schema lacks, and returns their paths.
func (s *Schema) Prune(obj map[string]any) (unknown []string) {
	if s == nil {
		return nil
	}
	unknown = pruning.PruneWithOptions(obj, s.shape, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(obj, s.shape)
	return unknown
}

// Default fills in the schema's defaults.
func (s *Schema) Default(obj map[string]any) {
	if s != nil {
		defaulting.Default(obj, s.shape)
	}
}

// Validate checks obj, as the custom resource strategy does. old is
// nil on creation. An update is ratcheted: what it leaves alone may stay invalid.
func (s *Schema) Validate(obj, old map[string]any) (errs field.ErrorList) {
	if s == nil {
		return nil
	}
	var before any // a nil map would count as an old object
	var options []cel.Option
	pair := common.NewCorrelatedObject(obj, old, &model.Structural{Structural: s.shape})
	if old != nil {
		before, options = old, []cel.Option{cel.WithRatcheting(pair)}
	}
	// Ratcheting only forgives, and doubles the cost. So it is left for what is invalid.
	if errs = s.validateChanged(obj, old); len(errs) > 0 && old != nil {
		errs = validation.ValidateCustomResourceUpdate(nil, obj, old, s.openAPI, validation.WithRatcheting(pair))
	}
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.shape, obj)...)
	if s.rules != nil && slices.ContainsFunc(errs, blocksRules) {
		errs = append(errs, field.Invalid(nil, nil, "some validation rules were not checked because the object was invalid; correct the existing errors to complete validation"))
	} else if s.rules != nil {
		broken, _ := s.rules.Validate(context.Background(), nil, s.shape, obj, before, celconfig.RuntimeCELCostBudget, options...)
		errs = append(errs, broken...)
	}
	// The validators walk maps.
	slices.SortFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	return errs
}

// validateChanged looks at the status alone if nothing else is new, as the status strategy does.
func (s *Schema) validateChanged(obj, old map[string]any) field.ErrorList {
	status, whole := obj["status"], old["status"] == nil || len(obj) != len(old)
	for name, value := range obj {
		whole = whole || name != "status" && !reflect.DeepEqual(value, old[name]) // at once, where the two share it
	}
	if whole || status == nil || s.status == nil {
		return validation.ValidateCustomResource(nil, obj, s.openAPI)
	}
	return validation.ValidateCustomResource(field.NewPath("status"), status, s.status)
}

// blocksRules follows hasBlockingErr: CEL rules may assume the types and bounds of the schema.
func blocksRules(err *field.Error) bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid,
	}, err.Type)
}
