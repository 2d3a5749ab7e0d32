package host

import (
	"context"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/utils/ptr"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// A cache is the operator's copy of the store. Each write reaches it as an
// event of its own, so it lags as a real one does, and differently for each kind.
type cache struct {
	operator *Operator

	notices chan struct{} // the backlog has grown

	mu        sync.Mutex
	informers map[*store.Kind]*informer
	indexes   map[index]client.IndexerFunc
	// backlog holds the calls due to event handlers. They run on a goroutine of
	// their own, since a handler may call the API and park.
	backlog []func()
}

type index struct {
	kind  *store.Kind
	field string
}

func newCache(o *Operator) *cache {
	return &cache{operator: o, notices: make(chan struct{}, 1), informers: map[*store.Kind]*informer{}, indexes: map[index]client.IndexerFunc{}}
}

// informer returns the informer of obj's kind. The first use of a kind parks to list it.
func (c *cache) informer(obj runtime.Object) (*informer, error) {
	k, err := c.operator.Store.Of(obj)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	inf := c.informers[k]
	if inf == nil {
		inf = c.newInformer(k)
		c.informers[k] = inf
	}
	c.mu.Unlock()
	// All who wait are released together. One at a time, who came first would show.
	select {
	case <-inf.synced:
		return inf, nil
	case <-c.operator.ctx.Done():
		return nil, c.operator.ctx.Err()
	}
}

func (c *cache) Get(_ context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	inf, err := c.informer(obj)
	if err != nil {
		return err
	}
	k := inf.kind
	cached := inf.objects.Get(k.Key(key.Namespace, key.Name))
	if cached == nil {
		return apierrors.NewNotFound(schema.GroupResource{Group: k.Group, Resource: k.Kind}, key.Name)
	}
	shared := new(client.GetOptions).ApplyOptions(opts).UnsafeDisableDeepCopy
	k.Read(cached, obj, shared)
	if !ptr.Deref(shared, false) { // as in the real cache
		obj.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
	}
	return nil
}

func (c *cache) List(_ context.Context, list client.ObjectList, opts ...client.ListOption) error {
	inf, err := c.informer(list)
	if err != nil {
		return err
	}
	o := new(client.ListOptions).ApplyOptions(opts)
	picked := store.Filter{Namespace: o.Namespace, Labels: o.LabelSelector}.Pick(inf.kind, &inf.objects)
	if o.FieldSelector != nil {
		if picked, err = c.byIndex(inf.kind, picked, o.FieldSelector); err != nil {
			return err
		}
	}
	if o.Limit > 0 {
		picked = picked[:min(len(picked), int(o.Limit))]
	}
	return inf.kind.ReadList(picked, list, o.UnsafeDisableDeepCopy)
}

func (c *cache) byIndex(k *store.Kind, objects []client.Object, selector fields.Selector) ([]client.Object, error) {
	for _, want := range selector.Requirements() {
		c.mu.Lock()
		values := c.indexes[index{k, want.Field}]
		c.mu.Unlock()
		if want.Operator == selection.NotEquals {
			return nil, fmt.Errorf("non-exact field matches are not supported by the cache: %s", selector)
		}
		if values == nil {
			return nil, fmt.Errorf("Index with name field:%s does not exist", want.Field)
		}
		objects = slices.DeleteFunc(objects, func(obj client.Object) bool { return !slices.Contains(values(obj), want.Value) })
	}
	return objects, nil
}

func (c *cache) IndexField(_ context.Context, obj client.Object, field string, values client.IndexerFunc) error {
	k, err := c.operator.Store.Of(obj)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.indexes[index{k, field}] = func(cached client.Object) []string { return values(inFormOf(obj, k, cached)) }
	return nil
}

func (c *cache) GetInformer(_ context.Context, obj client.Object, _ ...ctrlcache.InformerGetOption) (ctrlcache.Informer, error) {
	// A source would retry for ever, so a kind that is not served ends the world at once.
	if _, err := c.operator.Store.Of(obj); err != nil {
		c.operator.Fail(fmt.Errorf("the operator watches %T: %w", obj, err))
	}
	inf, err := c.informer(obj)
	if err != nil {
		return nil, err
	}
	return informerHandle{informer: inf, form: obj}, nil
}

func (c *cache) GetInformerForKind(ctx context.Context, gvk schema.GroupVersionKind, _ ...ctrlcache.InformerGetOption) (ctrlcache.Informer, error) {
	k, err := c.operator.Store.Named(gvk)
	if err != nil {
		return nil, err
	}
	return c.GetInformer(ctx, k.New())
}

func (c *cache) RemoveInformer(context.Context, client.Object) error {
	return store.Unsupported("removing an informer")
}

func (c *cache) WaitForCacheSync(context.Context) bool { return true }

// notify queues a call to an event handler.
func (c *cache) notify(f func()) {
	c.mu.Lock()
	c.backlog = append(c.backlog, f)
	c.mu.Unlock()
	select {
	case c.notices <- struct{}{}:
	default:
	}
}

// Start calls the event handlers, in order, until ctx ends.
func (c *cache) Start(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-c.notices:
		}
		c.mu.Lock()
		backlog := c.backlog
		c.backlog = nil
		c.mu.Unlock()
		for _, f := range backlog {
			f()
		}
	}
}
