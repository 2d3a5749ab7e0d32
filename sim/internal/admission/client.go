package admission

import (
	"context"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/clients"
)

// An admitting client sends its writes past the webhooks that match them.
type admitting struct {
	client.WithWatch
	webhooks *Webhooks
	gate     clients.Gate
	before   func()
	// read and inside are the API server's own look at the store, which no fault takes for a write.
	read   clients.Gate
	inside func() client.Client
}

// Client wraps a client that reaches the store through gate. If before is not
// nil, it is called before the webhooks of each write that has any.
func (w *Webhooks) Client(c client.WithWatch, gate clients.Gate, before func()) client.WithWatch {
	return w.wrap(c, gate, before)
}

func (w *Webhooks) wrap(c client.WithWatch, gate clients.Gate, before func()) *admitting {
	read := func(ctx context.Context, call clients.Call, serve func() error) error {
		return gate(ctx, clients.Call{Verb: "get", Name: call.Kind + " " + call.Name}, serve)
	}
	return &admitting{c, w, gate, before, read, sync.OnceValue(func() client.Client { return clients.API{Store: w.store, Gate: read}.Client() })}
}

// begin returns nil if no webhook matches the write.
func (c *admitting) begin(ctx context.Context, operation admissionv1.Operation, obj client.Object, subresource string) (*request, error) {
	if !c.webhooks.Active() {
		return nil, nil
	}
	k, err := c.webhooks.store.Of(obj)
	if err != nil || k.Group == registration.GroupName { // upstream exempts these, so that a broken webhook can be removed
		return nil, err
	}
	r := newRequest(operation, k, obj)
	r.subresource = subresource
	err = c.read(ctx, clients.Call{Kind: k.Kind, Name: obj.GetName()}, func() error {
		r.hooks = c.webhooks.match(r)
		return c.webhooks.explained(r)
	})
	if err != nil || len(r.hooks) == 0 {
		return nil, err
	}
	if c.before != nil {
		c.before()
	}
	r.server = c.webhooks.server.Load()
	return r, nil
}

// through does a write directly, or with admit if a webhook matches it.
func (c *admitting) through(ctx context.Context, operation admissionv1.Operation, obj client.Object, direct func() error, admit func(*request) error) error {
	switch r, err := c.begin(ctx, operation, obj, ""); {
	case err != nil:
		return err
	case r == nil:
		return direct()
	default:
		return admit(r)
	}
}

func (c *admitting) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	return c.through(ctx, admissionv1.Create, obj,
		func() error { return c.WithWatch.Create(ctx, obj, opts...) },
		func(r *request) error { return c.create(ctx, r, obj, new(client.CreateOptions).ApplyOptions(opts)) })
}

func (c *admitting) Update(ctx context.Context, obj client.Object, opts ...client.UpdateOption) error {
	return c.through(ctx, admissionv1.Update, obj,
		func() error { return c.WithWatch.Update(ctx, obj, opts...) },
		func(r *request) error { return c.update(ctx, r, obj, new(client.UpdateOptions).ApplyOptions(opts)) })
}

func (c *admitting) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	if isApply(patch) && c.webhooks.Active() {
		return c.apply(ctx, obj, patch, new(client.PatchOptions).ApplyOptions(opts))
	}
	return c.through(ctx, admissionv1.Update, obj,
		func() error { return c.WithWatch.Patch(ctx, obj, patch, opts...) },
		func(r *request) error {
			return c.patch(ctx, r, obj, patch, new(client.PatchOptions).ApplyOptions(opts))
		})
}

func (c *admitting) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	direct := func() error { return c.WithWatch.Delete(ctx, obj, opts...) }
	return c.through(ctx, admissionv1.Delete, obj, direct, func(r *request) error {
		if err := c.mayDelete(ctx, r, new(client.DeleteOptions).ApplyOptions(opts)); err != nil {
			return err
		}
		return direct()
	})
}

// DeleteAllOf admits each object by itself, as the API server does, and stops at the first refusal.
func (c *admitting) DeleteAllOf(ctx context.Context, obj client.Object, opts ...client.DeleteAllOfOption) error {
	o, scope := new(client.DeleteAllOfOptions).ApplyOptions(opts), obj
	if c.webhooks.Active() {
		scope = obj.DeepCopyObject().(client.Object)
		scope.SetNamespace(o.Namespace)
	}
	return c.through(ctx, admissionv1.Delete, scope, func() error { return c.WithWatch.DeleteAllOf(ctx, obj, opts...) }, func(r *request) error {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(r.kind.GroupVersion().WithKind(r.kind.Kind + "List"))
		if err := c.inside().List(ctx, &list, &o.ListOptions); err != nil {
			return err
		}
		return list.EachListItem(func(item runtime.Object) error {
			return client.IgnoreNotFound(c.Delete(ctx, item.(client.Object), &o.DeleteOptions))
		})
	})
}
