package host

import (
	"slices"
	"sync"
	"time"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// An informer is the part of the cache that holds one kind. Only the loop changes it.
type informer struct {
	cache *cache
	source
	view              view
	actor             *loop.Actor
	synced            chan struct{}
	mu                sync.RWMutex // guards objects against a reader that wakes from a sleep of its own
	objects           store.Table
	inFlight          []store.Change
	behind            *loop.Timer // pending while it serves an old list
	handlers, joining []*registration
}

func (inf *informer) listAndWatch() {
	o, k := inf.cache.operator, inf.kind
	inf.cache.listed = append(inf.cache.listed, inf)
	for _, obj := range o.Store.Table(k).In("") {
		if change, ok := inf.see(store.Change{New: obj}); ok {
			inf.objects.Apply(change)
		}
	}
	// A list from an API server that is behind: undo what it has missed, and deliver that late.
	for _, change := range slices.Backward(o.Missed(k)) {
		if change, ok := inf.see(change); ok {
			inf.objects.Apply(store.Change{Old: change.New, New: change.Old})
			inf.inFlight = slices.Insert(inf.inFlight, 0, change)
		}
	}
	if len(inf.inFlight) > 0 {
		inf.behind = CatchUp(inf.actor, inf.coalesce)
	}
	o.Store.Subscribe(func(change store.Change) {
		if change.Kind != k || o.ctx.Err() != nil {
			return
		}
		if change, ok := inf.see(change); ok {
			inf.inFlight = append(inf.inFlight, change)
			inf.actor.After(0, inf.deliver)
		}
	})
	for _, part := range inf.view {
		if period := ptr.Deref(part.SyncPeriod, 0); period > 0 {
			// As in controller-runtime, each informer keeps a period within a tenth of
			// that asked for. client-go allows none under a second.
			inf.resync(part, max(inf.actor.Between(period-period/10, period+period/10), time.Second))
		}
	}
	close(inf.synced)
}

// resync tells the handlers of each cached object again, as an update that changes nothing.
func (inf *informer) resync(part *part, period time.Duration) {
	inf.actor.Poll(period, func() {
		if inf.cache.operator.ctx.Err() != nil {
			return
		}
		for _, obj := range inf.objects.In("") {
			if inf.view.in(obj.GetNamespace()) == part {
				inf.announce(store.Change{Old: obj, New: obj})
			}
		}
		inf.resync(part, period)
	})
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
	inf.mu.Lock()
	inf.objects.Apply(change)
	inf.mu.Unlock()
	inf.announce(change)
}

func (inf *informer) announce(change store.Change) {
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
