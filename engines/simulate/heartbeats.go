package simulate

import (
	"time"

	"github.com/driftsim/driftsim/engines"
)

// Liveness is embedded in each entry of a registry. It is what [Heartbeats] have
// shown of the member, and so lags behind the truth. A new entry is not alive.
type Liveness struct {
	Alive  bool
	misses int
}

// Doubted reports whether the member reads alive, and has missed its last heartbeat.
func (l *Liveness) Doubted() bool { return l.Alive && l.misses > 0 }

// Heartbeats keep the [Liveness] of a registry's entries. One answer revives a
// member, and one miss more than Retries in a row kills it. Rounds are run only
// while they could change something, so that the world can come to rest.
type Heartbeats struct {
	World   engines.World
	Period  time.Duration
	Retries int
	// Round calls [Heartbeats.Record] for each entry, if there is a leader to send heartbeats.
	Round func()

	next   Alarm
	doubts bool
}

// Wake asks for the next round. Call it whenever a member may have come or gone.
// More rounds follow for as long as one is doubted.
func (h *Heartbeats) Wake() {
	h.next.AtTick(h.World, h.Period, func() {
		h.doubts = false
		if h.Round(); h.doubts {
			h.Wake()
		}
	})
}

// Record notes whether a member answered in this round, and reports whether that changed Alive.
func (h *Heartbeats) Record(l *Liveness, answered bool) (changed bool) {
	was := l.Alive
	if answered {
		*l = Liveness{Alive: true}
	} else if l.misses++; l.misses > h.Retries {
		l.Alive = false
	}
	h.doubts = h.doubts || l.Doubted()
	return l.Alive != was
}
