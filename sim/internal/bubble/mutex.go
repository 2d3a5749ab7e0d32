package bubble

import (
	"runtime"
	"slices"
	"sync"
	"time"
)

// A stall is measured in ticks and not by the clock, so that time in which the process did not run does not count.
const (
	mutexTick = 20 * time.Millisecond
	// firstLook is the tick of a stall at which goroutines are first dumped, and confirmation the ticks to the second look.
	firstLook, confirmation = 5, 2
)

// live holds each bubble that is being watched, as a key.
var live sync.Map

// A mutexWatch finds, well before the watchdog's patience ends, goroutines that
// wait for a mutex whose holder is parked. A mutex does not say who holds it, so
// the holder is taken to be in the bubble when nobody outside could be.
type mutexWatch struct {
	bubble      *Bubble
	waits       uint64
	ticks, next int               // of this stall, and when to look
	others      map[string]uint64 // the waits of each live bubble, at the last look or the start of the stall
	suspects    []goroutine       // found by the last look
}

// tick returns the goroutines that two looks running have found waiting.
func (m *mutexWatch) tick() []goroutine {
	if !m.bubble.stalledAt(m.waits) {
		*m = mutexWatch{bubble: m.bubble, waits: m.bubble.waits.Load()}
		return nil
	}
	runtime.Gosched() // a bubble that only lacks a processor gets one
	m.ticks++
	if m.ticks == 1 {
		m.others, m.next = progress(), firstLook
	}
	if m.ticks < m.next || !m.bubble.stalledAt(m.waits) {
		return nil
	}
	others, suspects := m.others, m.suspects
	m.others = progress()
	all := dump()
	m.suspects, m.next = m.suspectsIn(all, others), 2*m.ticks
	if slices.ContainsFunc(m.bubble.among(all), goroutine.locks) {
		m.next = m.ticks + confirmation + m.ticks/10
	}
	if !slices.Equal(suspects, m.suspects) || !m.bubble.stalledAt(m.waits) {
		return nil
	}
	return m.suspects
}

// suspectsIn returns the blocked goroutines, if one waits for a mutex that nobody outside may hold.
func (m *mutexWatch) suspectsIn(all []goroutine, before map[string]uint64) []goroutine {
	blocked := m.bubble.blocked(all)
	if !slices.ContainsFunc(blocked, goroutine.locks) {
		return nil
	}
	mayHold := func(g goroutine) bool {
		id := g.bubble()
		if id == "" {
			return works(g) && !g.has("/sim/internal/bubble.(*Bubble).watch") && !g.has("os/signal.signal_recv")
		}
		// A bubble that has moved on has released what it held, and one that is not live never will.
		waits, isLive := m.others[id]
		return isLive && waits == before[id] && works(g)
	}
	if slices.ContainsFunc(all, mayHold) {
		return nil
	}
	return blocked
}

// works reports whether a goroutine will go on by itself, in real time.
func works(g goroutine) bool {
	return !g.parked() && !blocking.MatchString(g.state())
}

func progress() map[string]uint64 {
	waits := map[string]uint64{}
	for key := range live.Range {
		b := key.(*Bubble)
		if id := b.id.Load(); id != nil {
			waits[*id] = b.waits.Load()
		}
	}
	return waits
}
