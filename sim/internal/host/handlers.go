package host

import (
	"slices"
	"time"

	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type registration struct {
	// Embedded, and nil, for the methods that later releases of client-go add.
	toolscache.ResourceEventHandlerRegistration
	handler toolscache.ResourceEventHandler
	form    client.Object
}

func (*registration) HasSynced() bool { return true }

// An informerHandle is an informer as seen by code that asked for one form of its objects.
type informerHandle struct {
	// Embedded, and nil, for the methods that later releases of controller-runtime add.
	ctrlcache.Informer
	informer *informer
	form     client.Object
}

func (h informerHandle) AddEventHandler(handler toolscache.ResourceEventHandler) (toolscache.ResourceEventHandlerRegistration, error) {
	inf, r := h.informer, &registration{handler: handler, form: h.form}
	o := inf.cache.operator
	// Handlers of one kind may be added in any order. That cannot show: they
	// run back to back, and the loop sorts what they add to queues.
	o.Loop.Post("handle "+inf.String(), func() {
		inf.joining = append(inf.joining, r)
		if len(inf.joining) == 1 {
			inf.actor.After(0, inf.admit)
		}
	})
	return r, nil
}

// admit tells new handlers of the objects that exist.
func (inf *informer) admit() {
	joining, existing := inf.joining, slices.Clone(inf.objects.In(""))
	inf.handlers, inf.joining = slices.Concat(inf.handlers, joining), nil
	inf.cache.notify(func() {
		for _, r := range joining {
			for _, obj := range existing {
				r.handler.OnAdd(inFormOf(r.form, inf.kind, obj), true)
			}
		}
	})
}

func (h informerHandle) AddEventHandlerWithResyncPeriod(handler toolscache.ResourceEventHandler, period time.Duration) (toolscache.ResourceEventHandlerRegistration, error) {
	if period > 0 {
		return nil, h.informer.cache.operator.unsupported("a resync period for one event handler; set the SyncPeriod of manager.Options.Cache")
	}
	return h.AddEventHandler(handler)
}

func (h informerHandle) AddEventHandlerWithOptions(handler toolscache.ResourceEventHandler, opts toolscache.HandlerOptions) (toolscache.ResourceEventHandlerRegistration, error) {
	return h.AddEventHandlerWithResyncPeriod(handler, ptr.Deref(opts.ResyncPeriod, 0))
}

func (h informerHandle) RemoveEventHandler(toolscache.ResourceEventHandlerRegistration) error {
	return h.informer.cache.operator.unsupported("removing an event handler")
}

func (h informerHandle) AddIndexers(toolscache.Indexers) error {
	return h.informer.cache.operator.unsupported("an informer's AddIndexers; use the manager's field indexer")
}

func (h informerHandle) HasSynced() bool { return true }
func (h informerHandle) IsStopped() bool { return h.informer.cache.operator.ctx.Err() != nil }
