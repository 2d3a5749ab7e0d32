package host

import (
	"context"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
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
	options  ctrlcache.Options
	byKind   map[*store.Kind]ctrlcache.ByObject
	listed   []*informer // belongs to the loop

	notices chan struct{} // the backlog has grown

	mu        sync.Mutex
	informers map[source]*informer
	indexes   map[index]client.IndexerFunc
	// backlog holds the calls due to event handlers. They run on a goroutine of
	// their own, since a handler may call the API and park.
	backlog []func()
}

type index struct {
	source
	field string
}

func newCache(o *Operator) *cache {
	return &cache{operator: o, notices: make(chan struct{}, 1), informers: map[source]*informer{}, indexes: map[index]client.IndexerFunc{}}
}

func (c *cache) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	inf, err := c.reading(ctx, obj)
	if err != nil {
		return err
	}
	k := inf.kind
	if inf.view.in(key.Namespace) == nil {
		return fmt.Errorf("unable to get: %v because of unknown namespace for the cache", key)
	}
	inf.mu.RLock()
	cached := inf.objects.Get(k.Key(key.Namespace, key.Name))
	inf.mu.RUnlock()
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

func (c *cache) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	inf, err := c.reading(ctx, list)
	if err != nil {
		return err
	}
	o := new(client.ListOptions).ApplyOptions(opts)
	if o.Namespace != "" && inf.view.in(o.Namespace) == nil {
		return fmt.Errorf("unable to list: %v because of unknown namespace for the cache", o.Namespace)
	}
	inf.mu.RLock()
	picked := store.Filter{Namespace: o.Namespace, Labels: o.LabelSelector}.Pick(inf.kind, &inf.objects)
	inf.mu.RUnlock()
	if o.FieldSelector != nil {
		if picked, err = c.byIndex(inf.source, picked, o.FieldSelector); err != nil {
			return err
		}
	}
	if o.Limit > 0 {
		picked = picked[:min(len(picked), int(o.Limit))]
	}
	return inf.kind.ReadList(picked, list, o.UnsafeDisableDeepCopy)
}

func (c *cache) byIndex(s source, objects []client.Object, selector fields.Selector) ([]client.Object, error) {
	for _, want := range selector.Requirements() {
		c.mu.Lock()
		values := c.indexes[index{s, want.Field}]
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
		return c.operator.Gaps.Note(err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.indexes[index{sourceOf(k, obj), field}] = func(cached client.Object) []string { return values(inFormOf(obj, k, cached)) }
	return nil
}

func (c *cache) GetInformer(ctx context.Context, obj client.Object, _ ...ctrlcache.InformerGetOption) (ctrlcache.Informer, error) {
	// A source would retry for ever, so a kind that cannot be listed ends the world at once.
	inf, err := c.informer(ctx, obj)
	if err != nil {
		if c.operator.ctx.Err() == nil && ctx.Err() == nil {
			c.operator.Fail(fmt.Errorf("the operator watches %T: %w", obj, err))
		}
		return nil, err
	}
	return informerHandle{informer: inf, form: obj}, nil
}

func (c *cache) GetInformerForKind(ctx context.Context, gvk schema.GroupVersionKind, _ ...ctrlcache.InformerGetOption) (ctrlcache.Informer, error) {
	k, err := c.operator.Store.Named(gvk)
	if err != nil {
		return nil, c.operator.Gaps.Note(err)
	}
	return c.GetInformer(ctx, k.New())
}

func (c *cache) RemoveInformer(context.Context, client.Object) error {
	return c.operator.unsupported("removing an informer")
}

func (c *cache) WaitForCacheSync(context.Context) bool { return true }

// thaw delivers what a frozen watch has held back. Like a reflector that lists
// again, it tells only of each object's latest state.
func (c *cache) thaw(kind string) {
	for _, inf := range c.listed {
		if inf.kind.Kind == kind && c.operator.Faults.Frozen[kind] == 0 {
			inf.coalesce()
		}
	}
}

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
		c.operator.inTurn(caller{actor: Actor + "/handlers"}, func() {
			for _, f := range backlog {
				f()
			}
		})
	}
}
