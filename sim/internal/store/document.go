package store

import (
	"fmt"
	"maps"
	"reflect"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kjson "sigs.k8s.io/json"
)

// A document is a custom resource as a real API server knows it: as JSON.
// Kinds that have a schema, or no Go type, are written as documents, because a
// Go type can neither tell a zero from a missing field nor hold one that it lacks.
type document = unstructured.Unstructured

var documentType = reflect.TypeFor[document]()

// working returns obj in the form in which its kind is written.
func (k *Kind) working(obj client.Object) client.Object {
	if _, already := obj.(*document); already || k.sources == nil {
		return obj
	}
	var content map[string]any
	if source := k.sources.get(obj); source != nil {
		content = maps.Clone(source.Object)
		// The store and the collector change the metadata in place.
		content["metadata"] = must(runtime.DefaultUnstructuredConverter.ToUnstructured(obj.(metav1.ObjectMetaAccessor).GetObjectMeta()))
	} else {
		content = must(runtime.DefaultUnstructuredConverter.ToUnstructured(obj))
	}
	doc := &document{Object: content}
	k.stamp(doc)
	return doc
}

// seal is the reverse of working.
func (k *Kind) seal(obj client.Object) (client.Object, error) {
	if k.sources == nil {
		return obj, nil
	}
	source, typed := obj.(*document), k.New()
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(source.Object, typed); err != nil {
		return nil, Unsupported(fmt.Sprintf("a %s that its CRD allows and %T cannot hold (%v)", k.Kind, typed, err))
	}
	k.stamp(typed)
	k.sources.set(typed, source)
	return typed, nil
}

// shallow is [Shallow] for a stored object whose metadata is about to change.
func (k *Kind) shallow(obj client.Object) client.Object {
	clone := Shallow(obj)
	if k.sources != nil {
		k.sources.set(clone, k.sources.get(obj))
	}
	return clone
}

// Decode returns the object that a client's JSON stands for. Unknown fields are
// dropped, or refused if strict, as with fieldValidation=Strict.
func (k *Kind) Decode(data []byte, strict bool) (client.Object, error) {
	obj, decode := k.New(), decodeTyped
	if k.sources != nil || k.goType == documentType {
		obj, decode = new(document), k.decodeDocument
	}
	unknown, err := decode(data, obj)
	switch _, isDocument := obj.(*document); {
	case err != nil:
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%s in version %q cannot be handled as a %s: %v", k.Kind, k.Version, k.Kind, err))
	case len(unknown) == 0:
	case strict:
		return nil, apierrors.NewBadRequest("strict decoding error: " + strings.Join(unknown, ", "))
	case k.Custom() && !isDocument:
		return nil, Unsupported(fmt.Sprintf("fields that an open schema keeps and %T lacks (%s); give the CRD a schema", obj, strings.Join(unknown, ", ")))
	}
	return obj, nil
}

func decodeTyped(data []byte, into client.Object) (unknown []string, err error) {
	complaints, err := kjson.UnmarshalStrict(data, into, kjson.DisallowUnknownFields)
	for _, complaint := range complaints {
		unknown = append(unknown, complaint.Error())
	}
	return unknown, err
}

func (k *Kind) decodeDocument(data []byte, into client.Object) (unknown []string, err error) {
	doc, header := into.(*document), metav1.PartialObjectMetadata{}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(data, &header); err != nil {
		return nil, err
	}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(data, &doc.Object); err != nil {
		return nil, err
	}
	k.stamp(doc)
	doc.Object["metadata"] = must(runtime.DefaultUnstructuredConverter.ToUnstructured(&header.ObjectMeta))
	for _, path := range k.schema.Prune(doc.Object) {
		unknown = append(unknown, fmt.Sprintf("unknown field %q", path))
	}
	return unknown, nil
}
