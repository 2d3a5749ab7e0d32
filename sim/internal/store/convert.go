package store

import (
	"encoding/json"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Untyped reports whether obj is unstructured or metadata-only.
func Untyped(obj runtime.Object) bool {
	switch obj.(type) {
	case runtime.Unstructured, *metav1.PartialObjectMetadata, *metav1.PartialObjectMetadataList:
		return true
	}
	return false
}

// CopyIn returns a copy of a client's object for the store to keep.
func (k *Kind) CopyIn(obj runtime.Object) (client.Object, error) {
	if _, partial := obj.(*metav1.PartialObjectMetadata); partial {
		return nil, Unsupported("creating or updating from metadata alone (nor does controller-runtime; patch instead)")
	}
	if k.sources == nil && !Untyped(obj) {
		return obj.DeepCopyObject().(client.Object), nil
	}
	if !Untyped(obj) {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
		if err != nil {
			return nil, err
		}
		doc := &document{Object: content}
		k.stamp(doc)
		k.schema.Prune(content)
		return doc, nil
	}
	data, err := json.Marshal(obj)
	if err != nil {
		return nil, err
	}
	return k.Decode(data, false)
}

// Receive is CopyIn for a write. If strict, it refuses the fields that CopyIn would drop.
func (k *Kind) Receive(obj runtime.Object, strict bool) (client.Object, error) {
	if strict {
		data, err := json.Marshal(obj)
		if err == nil {
			_, err = k.Decode(data, true)
		}
		if err != nil {
			return nil, err
		}
	}
	return k.CopyIn(obj)
}

// asDocument returns a copy of obj as a document.
func (k *Kind) asDocument(obj client.Object) *document {
	if doc, ok := k.working(obj).(*document); ok {
		return doc.DeepCopy()
	}
	doc := &document{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(obj))}
	k.stamp(doc)
	return doc
}

// CopyLike returns a copy of a stored object in the form of like, an object or
// a list: typed, unstructured or metadata-only.
func (k *Kind) CopyLike(stored client.Object, like runtime.Object) client.Object {
	switch like.(type) {
	case runtime.Unstructured:
		return k.asDocument(stored)
	case *metav1.PartialObjectMetadata, *metav1.PartialObjectMetadataList:
		partial := meta.AsPartialObjectMetadata(stored).DeepCopy()
		partial.SetGroupVersionKind(k.GroupVersionKind)
		return partial
	}
	return stored.DeepCopyObject().(client.Object)
}

// CopyOut overwrites a client's object with a copy of a stored one.
func (k *Kind) CopyOut(stored, into client.Object) {
	if !k.deepCopyInto.IsValid() || reflect.TypeOf(into) != reflect.TypeOf(stored) || into == stored {
		fields(into).Set(fields(k.CopyLike(stored, into)))
		return
	}
	fields(into).SetZero()
	k.deepCopyInto.Call([]reflect.Value{reflect.ValueOf(stored), reflect.ValueOf(into)})
}

// deepCopyIntoOf returns the generated method that copies an object with no
// second one between, or the zero Value. No interface can name it.
func deepCopyIntoOf(obj runtime.Object) reflect.Value {
	t := reflect.TypeOf(obj)
	if method, ok := t.MethodByName("DeepCopyInto"); ok && method.Type.NumIn() == 2 && method.Type.In(1) == t {
		return method.Func
	}
	return reflect.Value{}
}

// Read is CopyOut for a get or a list. A client that has disabled the deep copy
// has promised to change nothing, so it shares what the fields point to.
func (k *Kind) Read(stored, into client.Object, disableDeepCopy *bool) {
	if ptr.Deref(disableDeepCopy, false) && reflect.TypeOf(into) == reflect.TypeOf(stored) {
		fields(into).Set(fields(stored))
	} else {
		k.CopyOut(stored, into)
	}
}

// ReadList overwrites the items of a client's list, as Read does an object.
func (k *Kind) ReadList(stored []client.Object, list client.ObjectList, disableDeepCopy *bool) error {
	if pointer, err := meta.GetItemsPtr(list); err == nil {
		if items := reflect.ValueOf(pointer).Elem(); items.Type().Elem() == k.goType {
			items.Set(reflect.MakeSlice(items.Type(), len(stored), len(stored)))
			for i, obj := range stored {
				k.Read(obj, items.Index(i).Addr().Interface().(client.Object), disableDeepCopy)
			}
			return nil
		}
	}
	items := make([]runtime.Object, len(stored))
	for i, obj := range stored {
		items[i] = k.CopyLike(obj, list)
	}
	return meta.SetList(list, items)
}
