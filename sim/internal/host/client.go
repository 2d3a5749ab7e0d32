package host

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// A cachedClient reads through the cache, as the client of a real manager does.
type cachedClient struct {
	client.Client
	kinds    *store.Kinds
	options  *client.CacheOptions
	uncached map[*store.Kind]bool
}

func (o *Operator) newClient(_ *rest.Config, opts client.Options) (client.Client, error) {
	c := &cachedClient{Client: o.notingGaps(o.Webhooks.Client(o.direct, o.Gate, nil)), kinds: o.Store.Kinds, options: opts.Cache, uncached: map[*store.Kind]bool{}}
	if opts.FieldOwner != "" {
		c.Client = client.WithFieldOwner(c.Client, opts.FieldOwner)
	}
	if ptr.Deref(opts.DryRun, false) {
		c.Client = client.NewDryRunClient(c.Client)
	}
	for _, obj := range opts.Cache.DisableFor {
		k, err := o.Store.Of(obj)
		if err != nil {
			return nil, err
		}
		c.uncached[k] = true
	}
	return c, nil
}

func (c *cachedClient) reader(obj runtime.Object) client.Reader {
	_, unstructured := obj.(runtime.Unstructured)
	if k, err := c.kinds.Of(obj); err != nil || c.uncached[k] || unstructured && !c.options.Unstructured {
		return c.Client
	}
	return c.options.Reader
}

func (c *cachedClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	return c.reader(obj).Get(ctx, key, obj, opts...)
}

func (c *cachedClient) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	return c.reader(list).List(ctx, list, opts...)
}
