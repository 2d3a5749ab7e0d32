package flaws

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/reconcile"
)

// A hook stands between the core and one verb of its client. next makes the call.
type hook func(ctx context.Context, c client.Client, obj client.Object, next func() error) error

// only returns a hook that lets objects of other types pass.
func only[T client.Object](f func(ctx context.Context, c client.Client, obj T, next func() error) error) hook {
	return func(ctx context.Context, c client.Client, obj client.Object, next func() error) error {
		if typed, ok := obj.(T); ok {
			return f(ctx, c, typed, next)
		}
		return next()
	}
}

// editing returns a hook that changes an object on its way.
func editing[T client.Object](edit func(T)) hook {
	return only(func(_ context.Context, _ client.Client, obj T, next func() error) error {
		edit(obj)
		return next()
	})
}

// skipping returns a hook that leaves some calls out, as an operator does that has no code for them.
func skipping[T client.Object](skip func(T) bool) hook {
	return only(func(_ context.Context, _ client.Client, obj T, next func() error) error {
		if skip(obj) {
			return nil
		}
		return next()
	})
}

// hooks are a client's. A nil one changes nothing.
type hooks struct {
	create, update, patch, remove, status hook
	// listed changes what a List has returned, through the cache or not.
	listed func(client.ObjectList)
}

func (h hooks) spoil(core *reconcile.Core) {
	core.Client, core.Reader = hookedClient{core.Client, h}, hookedReader{core.Reader, h.listed}
}

type hookedClient struct {
	client.Client
	hooks
}

func (c hookedClient) call(ctx context.Context, h hook, obj client.Object, next func() error) error {
	if h == nil {
		return next()
	}
	return h(ctx, c.Client, obj, next)
}

func (c hookedClient) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	return c.call(ctx, c.create, obj, func() error { return c.Client.Create(ctx, obj, opts...) })
}

func (c hookedClient) Update(ctx context.Context, obj client.Object, opts ...client.UpdateOption) error {
	return c.call(ctx, c.update, obj, func() error { return c.Client.Update(ctx, obj, opts...) })
}

func (c hookedClient) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	return c.call(ctx, c.patch, obj, func() error { return c.Client.Patch(ctx, obj, patch, opts...) })
}

func (c hookedClient) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	return c.call(ctx, c.remove, obj, func() error { return c.Client.Delete(ctx, obj, opts...) })
}

func (c hookedClient) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	return hookedReader{c.Client, c.listed}.List(ctx, list, opts...)
}

func (c hookedClient) Status() client.SubResourceWriter { return hookedStatus{c.Client.Status(), c} }

type hookedStatus struct {
	client.SubResourceWriter
	client hookedClient
}

func (s hookedStatus) Update(ctx context.Context, obj client.Object, opts ...client.SubResourceUpdateOption) error {
	return s.client.call(ctx, s.client.status, obj, func() error { return s.SubResourceWriter.Update(ctx, obj, opts...) })
}

type hookedReader struct {
	client.Reader
	listed func(client.ObjectList)
}

func (r hookedReader) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	err := r.Reader.List(ctx, list, opts...)
	if err == nil && r.listed != nil {
		r.listed(list)
	}
	return err
}
