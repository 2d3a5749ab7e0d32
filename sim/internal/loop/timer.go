package loop

import (
	"container/heap"
	"hash/fnv"
	"math/rand/v2"
	"time"

	"github.com/driftsim/driftsim/sim/internal/uid"
)

// An Actor is a source of events with a random stream of its own, so that a
// change in what one actor does leaves the draws of the others alone.
type Actor struct {
	*rand.Rand
	loop *Loop
	name string
}

// Actor returns the actor of that name.
func (l *Loop) Actor(name string) *Actor {
	name = uid.Canonical(name)
	a := l.actors[name]
	if a == nil {
		h := fnv.New64a()
		h.Write([]byte(name))
		a = &Actor{Rand: rand.New(rand.NewPCG(l.seed, h.Sum64())), loop: l, name: name}
		l.actors[name] = a
	}
	return a
}

// Between draws a duration, in whole milliseconds.
func (a *Actor) Between(least, most time.Duration) time.Duration {
	return (least + time.Duration(a.Int64N(int64(most-least)+1))).Truncate(time.Millisecond)
}

// A Timer is a pending event. Those due at one instant run in a seeded order.
type Timer struct {
	actor    *Actor
	run      func()
	at       time.Duration
	rank     uint64
	sequence uint64
	index    int           // in the heap, or -1
	period   time.Duration // of a poll; zero for work
}

// After runs f after d. The world is not at rest while it is pending.
func (a *Actor) After(d time.Duration, f func()) *Timer {
	a.loop.pendingWork++
	return a.schedule(&Timer{run: f}, d)
}

// Poll is After for something that recurs even when there is nothing to do.
func (a *Actor) Poll(d time.Duration, f func()) *Timer {
	return a.schedule(&Timer{run: f, period: max(d, 1)}, d)
}

// Background is After for something that has no bearing on rest.
func (a *Actor) Background(d time.Duration, f func()) *Timer {
	return a.schedule(&Timer{run: f, period: 1}, d)
}

func (a *Actor) schedule(t *Timer, d time.Duration) *Timer {
	l := a.loop
	l.sequence++
	t.actor, t.at, t.rank, t.sequence = a, l.Now()+max(d, 0), a.Uint64(), l.sequence
	heap.Push(&l.timers, t)
	return t
}

// Pending reports whether t has yet to run. It is false for nil.
func (t *Timer) Pending() bool { return t != nil && t.index >= 0 }

// At returns when t is due.
func (t *Timer) At() time.Duration { return t.at }

// Stop cancels t if it is pending.
func (t *Timer) Stop() {
	if t.Pending() {
		heap.Remove(&t.actor.loop.timers, t.index)
		t.actor.loop.forget(t)
	}
}

func (l *Loop) forget(t *Timer) {
	if t.period == 0 {
		l.pendingWork--
	}
}

type timerHeap []*Timer

func (h *timerHeap) Len() int { return len(*h) }

func (h *timerHeap) Less(i, j int) bool {
	a, b := (*h)[i], (*h)[j]
	if a.at != b.at {
		return a.at < b.at
	}
	if a.rank != b.rank {
		return a.rank < b.rank
	}
	return a.sequence < b.sequence
}

func (h *timerHeap) Swap(i, j int) {
	s := *h
	s[i], s[j] = s[j], s[i]
	s[i].index, s[j].index = i, j
}

func (h *timerHeap) Push(x any) {
	t := x.(*Timer)
	t.index = len(*h)
	*h = append(*h, t)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	t.index = -1
	return t
}
