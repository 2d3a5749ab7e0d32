package store

import (
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// These reach the parts of an object, be it of a Go type or a document.

func fields(obj client.Object) reflect.Value { return reflect.ValueOf(obj).Elem() }

// Shallow returns a copy whose fields may be set, though what they point to is still shared.
func Shallow[T client.Object](obj T) T {
	clone := reflect.New(fields(obj).Type())
	clone.Elem().Set(fields(obj))
	if doc, ok := clone.Interface().(*document); ok {
		doc.Object = maps.Clone(doc.Object)
		if metadata, ok := doc.Object["metadata"].(map[string]any); ok {
			doc.Object["metadata"] = maps.Clone(metadata)
		}
	}
	return clone.Interface().(T)
}

// stamp sets the kind as it is stored: a document says what it is, and a Go type need not.
func (k *Kind) stamp(obj client.Object) {
	var gvk schema.GroupVersionKind
	if _, ok := obj.(*document); ok {
		gvk = k.GroupVersionKind
	}
	obj.GetObjectKind().SetGroupVersionKind(gvk)
}

// takeStatus gives obj the status of from, or none if that is nil, where status is a subresource.
func (k *Kind) takeStatus(obj, from client.Object) {
	switch doc, isDocument := obj.(*document); {
	case !k.HasStatus:
	case isDocument:
		delete(doc.Object, "status")
		if from, ok := from.(*document); ok && from.Object["status"] != nil {
			doc.Object["status"] = from.Object["status"]
		}
	case k.status < 0:
	case from == nil:
		fields(obj).Field(k.status).SetZero()
	default:
		fields(obj).Field(k.status).Set(fields(from).Field(k.status))
	}
}

// sameContent compares all but the metadata of two objects that have the same status.
func (k *Kind) sameContent(a, b client.Object) bool {
	if doc, ok := a.(*document); ok {
		content := maps.Clone(doc.Object)
		content["metadata"] = b.(*document).Object["metadata"]
		return Equal(content, b.(*document).Object)
	}
	for _, i := range k.content {
		if !equal(fields(a).Field(i), fields(b).Field(i)) {
			return false
		}
	}
	return true
}
