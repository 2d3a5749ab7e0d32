package host

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// A source is what one informer holds. As in controller-runtime, each form of a
// kind has its own, so that they lag apart.
type source struct {
	kind *store.Kind
	form string // empty if typed
}

const (
	unstructuredForm = "/unstructured"
	metadataForm     = "/metadata"
)

func sourceOf(k *store.Kind, obj runtime.Object) source {
	switch obj.(type) {
	case runtime.Unstructured:
		return source{k, unstructuredForm}
	case *metav1.PartialObjectMetadata, *metav1.PartialObjectMetadataList:
		return source{k, metadataForm}
	}
	return source{kind: k}
}

func (s source) String() string { return s.kind.Kind + s.form }

// reading returns the informer that answers a get or a list.
func (c *cache) reading(ctx context.Context, obj runtime.Object) (*informer, error) {
	o := c.operator
	o.count(ctx)
	if k, err := o.Store.Of(obj); err == nil && c.options.ReaderFailOnMissingInformer && !c.declared(sourceOf(k, obj)) {
		// A watch that is starting beside the caller must not win or lose by chance.
		if err := o.Call(ctx, "get "+k.Kind, false, func(reply func(error)) { reply(nil) }); err != nil {
			return nil, err
		}
		if !c.declared(sourceOf(k, obj)) {
			return nil, &ctrlcache.ErrResourceNotCached{GVK: k.GroupVersionKind}
		}
	}
	return c.informer(ctx, obj)
}

// declared reports whether a watch or an index has asked for s.
func (c *cache) declared(s source) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for index := range c.indexes {
		if index.source == s {
			return true
		}
	}
	return c.informers[s] != nil
}

// informer returns the informer of obj's kind and form. Its first use parks to list it.
func (c *cache) informer(ctx context.Context, obj runtime.Object) (*informer, error) {
	k, err := c.operator.Store.Of(obj)
	if err != nil {
		return nil, c.operator.Gaps.Note(err)
	}
	s := sourceOf(k, obj)
	c.mu.Lock()
	inf := c.informers[s]
	c.mu.Unlock()
	if inf == nil {
		if inf, err = c.open(ctx, s); err != nil {
			return nil, err
		}
	}
	// All who wait are released together. One at a time, who came first would show.
	select {
	case <-inf.synced:
		return inf, nil
	case <-c.operator.ctx.Done():
		return nil, c.operator.ctx.Err()
	}
}

// open starts the informer of s, unless another goroutine just has.
func (c *cache) open(ctx context.Context, s source) (*informer, error) {
	o := c.operator
	view, err := c.viewOf(s.kind)
	if err != nil {
		return nil, err
	}
	if err := o.demand(ctx, s.kind.Kind); err != nil {
		return nil, err
	}
	c.mu.Lock()
	inf, opened := c.informers[s]
	if !opened {
		inf = &informer{cache: c, source: s, view: view, synced: make(chan struct{})}
		c.informers[s] = inf
	}
	c.mu.Unlock()

	switch actor := "cache/" + s.String(); {
	case opened:
	case o.NoParking:
		o.Loop.Do(actor, func() {
			inf.actor = o.Loop.Actor(actor)
			inf.listAndWatch()
		})
	default:
		o.Loop.Post("list "+s.String(), func() {
			inf.actor = o.Loop.Actor(actor)
			inf.actor.After(0, inf.listAndWatch)
		})
	}
	return inf, nil
}
