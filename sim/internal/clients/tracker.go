package clients

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// A tracker is the store as the ObjectTracker that both fakes are built on.
type tracker struct {
	API
	subresource string
}

// named returns an object that is empty but for its name.
func (t tracker) named(gvr schema.GroupVersionResource, namespace, name string) (client.Object, error) {
	k, err := t.Store.ForResource(gvr)
	if err != nil {
		return nil, err
	}
	obj := k.New()
	obj.SetNamespace(namespace)
	obj.SetName(name)
	return obj, nil
}

func (t tracker) Get(gvr schema.GroupVersionResource, namespace, name string, _ ...metav1.GetOptions) (runtime.Object, error) {
	obj, err := t.named(gvr, namespace, name)
	if err == nil {
		err = t.get(context.Background(), client.ObjectKeyFromObject(obj), obj, new(client.GetOptions))
	}
	if err != nil {
		return nil, err
	}
	return obj, nil
}

func (t tracker) List(_ schema.GroupVersionResource, gvk schema.GroupVersionKind, namespace string, opts ...metav1.ListOptions) (runtime.Object, error) {
	filter, err := store.ParseFilter(namespace, first(opts))
	if err != nil {
		return nil, err
	}
	list, err := store.Builtin().New(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
	if err != nil {
		return nil, err
	}
	return list, t.list(context.Background(), list.(client.ObjectList),
		&client.ListOptions{Namespace: namespace, LabelSelector: filter.Labels, FieldSelector: filter.Fields, Limit: first(opts).Limit, Continue: first(opts).Continue})
}

func (t tracker) Watch(gvr schema.GroupVersionResource, namespace string, opts ...metav1.ListOptions) (watch.Interface, error) {
	obj, err := t.named(gvr, "", "")
	if err != nil {
		return nil, err
	}
	return t.watch(context.Background(), obj, namespace, first(opts))
}

func (t tracker) Add(obj runtime.Object) error {
	return t.Create(schema.GroupVersionResource{}, obj, "")
}

func (t tracker) Create(_ schema.GroupVersionResource, obj runtime.Object, namespace string, opts ...metav1.CreateOptions) error {
	return t.write(context.Background(), "create", t.Store.Create, inNamespace(obj, namespace), options("", first(opts).DryRun, first(opts).FieldManager, first(opts).FieldValidation))
}

func (t tracker) Update(_ schema.GroupVersionResource, obj runtime.Object, namespace string, opts ...metav1.UpdateOptions) error {
	return t.write(context.Background(), "update", t.Store.Update, inNamespace(obj, namespace), options(t.subresource, first(opts).DryRun, first(opts).FieldManager, first(opts).FieldValidation))
}

// Patch is handed the object already patched.
func (t tracker) Patch(gvr schema.GroupVersionResource, obj runtime.Object, namespace string, _ ...metav1.PatchOptions) error {
	return t.Update(gvr, obj, namespace)
}

func (t tracker) Apply(_ schema.GroupVersionResource, obj runtime.Object, namespace string, opts ...metav1.PatchOptions) error {
	data, err := json.Marshal(obj)
	if err != nil {
		return err
	}
	return t.patch(context.Background(), inNamespace(obj, namespace), client.RawPatch(types.ApplyPatchType, data), patchOptions(t.subresource, new(first(opts))))
}

func (t tracker) Delete(gvr schema.GroupVersionResource, namespace, name string, opts ...metav1.DeleteOptions) error {
	obj, err := t.named(gvr, namespace, name)
	if err != nil {
		return err
	}
	return t.delete(context.Background(), obj, first(opts))
}
