package store

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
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
	switch obj := obj.(type) {
	case runtime.Unstructured:
		typed := k.New()
		return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(obj.UnstructuredContent(), typed)
	case *metav1.PartialObjectMetadata:
		return nil, Unsupported("creating or updating from metadata alone (nor does controller-runtime; patch instead)")
	}
	return obj.DeepCopyObject().(client.Object), nil
}

// CopyLike returns a copy of a stored object in the form of like, an object or
// a list: typed, unstructured or metadata-only.
func (k *Kind) CopyLike(stored client.Object, like runtime.Object) client.Object {
	var obj client.Object
	switch like.(type) {
	case runtime.Unstructured:
		obj = &unstructured.Unstructured{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(stored))}
	case *metav1.PartialObjectMetadata, *metav1.PartialObjectMetadataList:
		obj = meta.AsPartialObjectMetadata(stored).DeepCopy()
	default:
		return stored.DeepCopyObject().(client.Object)
	}
	obj.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
	return obj
}

// CopyOut overwrites a client's object with a copy of a stored one.
func (k *Kind) CopyOut(stored, into client.Object) {
	fields(into).Set(fields(k.CopyLike(stored, into)))
}

// CopyOutList overwrites the items of a client's list with copies of stored objects.
func (k *Kind) CopyOutList(stored []client.Object, into client.ObjectList) error {
	items := make([]runtime.Object, len(stored))
	for i, obj := range stored {
		items[i] = k.CopyLike(obj, into)
	}
	return meta.SetList(into, items)
}
