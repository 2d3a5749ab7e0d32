package host

import (
	"slices"
	"time"

	toolscache "k8s.io/client-go/tools/cache"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// An informer is the part of the cache that holds one kind. Only the loop changes it.
type informer struct {
	cache             *cache
	kind              *store.Kind
	actor             *loop.Actor
	synced            chan struct{}
	objects           store.Table
	inFlight          []store.Change
	behind            *loop.Timer // pending while it serves an old list
	handlers, joining []*registration
}

type registration struct {
	// Embedded, and nil, for the methods that later releases of client-go add.
	toolscache.ResourceEventHandlerRegistration
	handler toolscache.ResourceEventHandler
	form    client.Object
}

func (*registration) HasSynced() bool { return true }

func (c *cache) newInformer(k *store.Kind) *informer {
	inf, l := &informer{cache: c, kind: k, synced: make(chan struct{})}, c.operator.Loop
	l.Post("list "+k.Kind, func() {
		inf.actor = l.Actor("cache/" + k.Kind)
		inf.actor.After(0, inf.listAndWatch)
	})
	return inf
}

func (inf *informer) listAndWatch() {
	o, k := inf.cache.operator, inf.kind
	for _, obj := range o.Store.Table(k).In("") {
		inf.objects.Apply(store.Change{New: obj})
	}
	// A list from an API server that is behind: undo what it has missed, and deliver that late.
	for _, change := range slices.Backward(o.missed) {
		if change.Kind == k && k.LastWrite() <= o.missedAt {
			inf.objects.Apply(store.Change{Old: change.New, New: change.Old})
			inf.inFlight = slices.Insert(inf.inFlight, 0, change)
		}
	}
	if len(inf.inFlight) > 0 {
		inf.behind = inf.actor.After(inf.actor.Between(time.Second, 10*time.Second), inf.coalesce)
	}
	o.Store.Subscribe(func(change store.Change) {
		if change.Kind == k && o.ctx.Err() == nil {
			inf.inFlight = append(inf.inFlight, change)
			inf.actor.After(0, inf.deliver)
		}
	})
	close(inf.synced)
}

// coalesce replaces the writes in flight by one for each object, and delivers those.
func (inf *informer) coalesce() {
	var merged []store.Change
	for _, change := range inf.inFlight {
		i := slices.IndexFunc(merged, func(m store.Change) bool {
			return m.New != nil && change.Old != nil && m.New.GetUID() == change.Old.GetUID()
		})
		switch {
		case i < 0:
			merged = append(merged, change)
		case merged[i].Old == nil && change.New == nil:
			merged = slices.Delete(merged, i, i+1)
		case change.New == nil:
			merged[i] = change
		default:
			merged[i].New = change.New
		}
	}
	inf.inFlight = merged
	for range merged {
		inf.actor.After(0, inf.deliver)
	}
}

// deliver applies the oldest write that has not arrived yet.
func (inf *informer) deliver() {
	if len(inf.inFlight) == 0 || inf.behind.Pending() || inf.cache.operator.Faults.Frozen[inf.kind.Kind] > 0 {
		return
	}
	change := inf.inFlight[0]
	inf.inFlight = inf.inFlight[1:]
	inf.objects.Apply(change)
	if len(inf.handlers) == 0 {
		return
	}
	handlers := inf.handlers
	inf.cache.notify(func() {
		for _, r := range handlers {
			switch old, now := inFormOf(r.form, inf.kind, change.Old), inFormOf(r.form, inf.kind, change.New); {
			case old == nil:
				r.handler.OnAdd(now, false)
			case now == nil:
				r.handler.OnDelete(old)
			default:
				r.handler.OnUpdate(old, now)
			}
		}
	})
}

// inFormOf shares a typed object, as a real informer does, and converts to the other forms.
func inFormOf(form client.Object, k *store.Kind, obj client.Object) client.Object {
	if obj == nil || !store.Untyped(form) {
		return obj
	}
	return k.CopyLike(obj, form)
}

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
	o.Loop.Post("handle "+inf.kind.Kind, func() {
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

func (h informerHandle) AddEventHandlerWithResyncPeriod(handler toolscache.ResourceEventHandler, _ time.Duration) (toolscache.ResourceEventHandlerRegistration, error) {
	return h.AddEventHandler(handler)
}

func (h informerHandle) AddEventHandlerWithOptions(handler toolscache.ResourceEventHandler, _ toolscache.HandlerOptions) (toolscache.ResourceEventHandlerRegistration, error) {
	return h.AddEventHandler(handler)
}

func (h informerHandle) RemoveEventHandler(toolscache.ResourceEventHandlerRegistration) error {
	return store.Unsupported("removing an event handler")
}

func (h informerHandle) AddIndexers(toolscache.Indexers) error {
	return store.Unsupported("an informer's AddIndexers; use the manager's field indexer")
}

func (h informerHandle) HasSynced() bool { return true }
func (h informerHandle) IsStopped() bool { return h.informer.cache.operator.ctx.Err() != nil }
