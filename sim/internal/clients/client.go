// Package clients puts the store behind the two fake clients.
package clients

import (
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// A Call describes one request to the API.
type Call struct{ Verb, Kind, Name string }

// A Gate decides when serve may touch the store: at once for the driver, and
// when the event loop says so for an operator.
type Gate func(ctx context.Context, call Call, serve func() error) error

// An API is a way into a store.
type API struct {
	Store *store.Store
	Gate  Gate
}

// Client returns controller-runtime's fake client over the store. Every main
// verb is intercepted, because the stock implementation of each is slow or
// differs from a real API server.
func (a API) Client() client.WithWatch {
	return fake.NewClientBuilder().
		WithScheme(a.Store.Scheme).
		WithRESTMapper(a.Store.Mapper).
		WithObjectTracker(tracker{API: a}).
		WithInterceptorFuncs(a.interceptors()).
		Build()
}

func (a API) interceptors() interceptor.Funcs {
	return interceptor.Funcs{
		Get: func(ctx context.Context, _ client.WithWatch, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
			return a.get(ctx, key, obj, new(client.GetOptions).ApplyOptions(opts))
		},
		List: func(ctx context.Context, _ client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			return a.list(ctx, list, new(client.ListOptions).ApplyOptions(opts))
		},
		Watch: func(ctx context.Context, _ client.WithWatch, list client.ObjectList, opts ...client.ListOption) (watch.Interface, error) {
			o := new(client.ListOptions).ApplyOptions(opts)
			return a.watch(ctx, list, o.Namespace, *o.AsListOptions())
		},
		Create: func(ctx context.Context, _ client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
			o := new(client.CreateOptions).ApplyOptions(opts)
			return a.write(ctx, "create", a.Store.Create, obj, options("", o.DryRun, o.FieldManager, o.FieldValidation))
		},
		Update: func(ctx context.Context, _ client.WithWatch, obj client.Object, opts ...client.UpdateOption) error {
			o := new(client.UpdateOptions).ApplyOptions(opts)
			return a.write(ctx, "update", a.Store.Update, obj, options("", o.DryRun, o.FieldManager, o.FieldValidation))
		},
		Patch: func(ctx context.Context, _ client.WithWatch, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
			return a.patch(ctx, obj, patch, patchOptions("", new(client.PatchOptions).ApplyOptions(opts).AsPatchOptions()))
		},
		Delete: func(ctx context.Context, _ client.WithWatch, obj client.Object, opts ...client.DeleteOption) error {
			return a.delete(ctx, obj, *new(client.DeleteOptions).ApplyOptions(opts).AsDeleteOptions())
		},
		DeleteAllOf: func(ctx context.Context, _ client.WithWatch, obj client.Object, opts ...client.DeleteAllOfOption) error {
			o := new(client.DeleteAllOfOptions).ApplyOptions(opts)
			return a.deleteAll(ctx, obj, filterOf(&o.ListOptions), *o.AsDeleteOptions())
		},
		Apply: func(ctx context.Context, _ client.WithWatch, configuration runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
			return a.apply(ctx, configuration, patchOptions("", new(client.ApplyOptions).ApplyOptions(opts).AsPatchOptions()))
		},
		SubResourceGet:    a.getSubresource,
		SubResourceCreate: a.createSubresource,
		SubResourceUpdate: a.updateSubresource,
		SubResourcePatch:  a.patchSubresource,
		SubResourceApply:  a.applySubresource,
	}
}

func options(subresource string, dryRun []string, manager, validation string) store.Options {
	return store.Options{Subresource: subresource, DryRun: slices.Contains(dryRun, metav1.DryRunAll), Manager: manager, Strict: validation == metav1.FieldValidationStrict}
}

func patchOptions(subresource string, o *metav1.PatchOptions) store.Options {
	opts := options(subresource, o.DryRun, o.FieldManager, o.FieldValidation)
	opts.Force = ptr.Deref(o.Force, false)
	return opts
}

func filterOf(o *client.ListOptions) store.Filter {
	return store.Filter{Namespace: o.Namespace, Labels: o.LabelSelector, Fields: o.FieldSelector}
}

// call passes serve through the gate, with the kind of obj.
func (a API) call(ctx context.Context, verb, name string, obj runtime.Object, serve func(*store.Kind) error) error {
	k, err := a.Store.Of(obj)
	if err != nil {
		return err
	}
	return a.Gate(ctx, Call{verb, k.Kind, name}, func() error { return serve(k) })
}

// exchange is a call whose answer overwrites obj.
func (a API) exchange(ctx context.Context, verb, name string, obj client.Object, serve func(*store.Kind) (client.Object, error)) error {
	return a.call(ctx, verb, name, obj, func(k *store.Kind) error {
		stored, err := serve(k)
		if err == nil {
			k.CopyOut(stored, obj)
		}
		return err
	})
}

type writeFunc func(*store.Kind, client.Object, store.Options) (client.Object, error)

func (a API) write(ctx context.Context, verb string, write writeFunc, obj client.Object, opts store.Options) error {
	return a.exchange(ctx, verb, obj.GetName(), obj, func(k *store.Kind) (client.Object, error) {
		owned, err := k.Receive(obj, opts.Strict)
		if err != nil {
			return nil, err
		}
		return write(k, owned, opts)
	})
}

func (a API) patch(ctx context.Context, obj client.Object, patch client.Patch, opts store.Options) error {
	data, err := patch.Data(obj)
	if err != nil {
		return err
	}
	return a.exchange(ctx, "patch", obj.GetName(), obj, func(k *store.Kind) (client.Object, error) {
		return a.Store.Patch(k, client.ObjectKeyFromObject(obj), patch.Type(), data, opts)
	})
}

// apply overwrites configuration with the answer, as controller-runtime's client does.
func (a API) apply(ctx context.Context, configuration runtime.ApplyConfiguration, opts store.Options) error {
	data, err := json.Marshal(configuration)
	if err != nil {
		return err
	}
	obj := new(unstructured.Unstructured)
	if err := obj.UnmarshalJSON(data); err != nil {
		return err
	}
	if err := a.patch(ctx, obj, client.RawPatch(types.ApplyPatchType, data), opts); err != nil {
		return err
	}
	return recast(obj, configuration)
}

// recast copies between two forms of one object.
func recast(from, into any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func (a API) get(ctx context.Context, key client.ObjectKey, obj client.Object, opts *client.GetOptions) error {
	return a.call(ctx, "get", key.Name, obj, func(k *store.Kind) error {
		stored, err := a.Store.Get(k, key)
		if err == nil {
			k.Read(stored, obj, opts.UnsafeDisableDeepCopy)
		}
		return err
	})
}

func (a API) list(ctx context.Context, list client.ObjectList, opts *client.ListOptions) error {
	return a.call(ctx, "list", "", list, func(k *store.Kind) error {
		page, meta, err := a.Store.List(k, filterOf(opts), opts.Limit, opts.Continue)
		if err != nil {
			return err
		}
		list.SetResourceVersion(meta.ResourceVersion)
		list.SetContinue(meta.Continue)
		list.SetRemainingItemCount(meta.RemainingItemCount)
		return k.ReadList(page, list, opts.UnsafeDisableDeepCopy)
	})
}

func (a API) delete(ctx context.Context, obj client.Object, opts metav1.DeleteOptions) error {
	return a.call(ctx, "delete", obj.GetName(), obj, func(k *store.Kind) error {
		return a.Store.Delete(k, client.ObjectKeyFromObject(obj), opts)
	})
}

func (a API) deleteAll(ctx context.Context, obj client.Object, filter store.Filter, opts metav1.DeleteOptions) error {
	return a.call(ctx, "deletecollection", "", obj, func(k *store.Kind) error { return a.Store.DeleteAll(k, filter, opts) })
}
