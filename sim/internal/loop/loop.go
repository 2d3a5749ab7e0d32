// Package loop is a world's seeded event loop. It waits until every goroutine
// is parked, runs the next event, and moves the clock when none is due.
//
// The state of a world belongs to whoever holds the loop's lock: an event, or a
// function given to [Loop.Do]. Methods say so when any goroutine may call them.
package loop

import (
	"container/heap"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/driftsim/driftsim/sim/internal/bubble"
)

// ErrSpin means that events keep causing each other without the clock moving.
var ErrSpin = errors.New("endless loop")

const (
	maxEventsAtOnce = 2_000_000
	// maxUnattended bounds a driver that blocks on something that never happens.
	maxUnattended = 7 * 24 * time.Hour
)

// A Loop owns the time and the randomness of one world.
type Loop struct {
	bubble *bubble.Bubble
	seed   uint64
	start  time.Time
	wake   chan struct{} // cuts a move of the clock short
	ended  chan struct{}
	end    sync.Once

	mu       sync.Mutex
	actors   map[string]*Actor
	timers   timerHeap
	sequence uint64
	current  *Actor
	err      error
	instant  time.Duration // of the last event
	atOnce   int           // events run at that instant
	attended time.Duration // when the driver last waited
	waiters  []*waiter
	activity
	trace

	inbox     inbox
	pace      func() (acted bool)
	peer      Peer
	observing atomic.Bool
}

// New returns a loop for the bubble that it is called in.
func New(b *bubble.Bubble, seed uint64) *Loop {
	return &Loop{
		bubble: b,
		seed:   seed,
		start:  time.Now(),
		wake:   make(chan struct{}, 1),
		ended:  make(chan struct{}),
		actors: map[string]*Actor{},
	}
}

// Now returns the age of the world. Any goroutine may call it.
func (l *Loop) Now() time.Duration { return time.Since(l.start) }

// Fail ends the world with err, unless it has failed already.
func (l *Loop) Fail(err error) {
	if l.err == nil {
		l.err = err
	}
}

// Do runs f as the named actor, holding the lock. It is how the driver, which
// is not parked, reaches the world.
func (l *Loop) Do(actor string, f func()) {
	defer l.interrupt()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.current = l.Actor(actor)
	f()
}

// Pace has the loop call f, without the lock, before each move of the clock. If f
// reports that it acted, the clock stays. Only the driver may call Pace.
func (l *Loop) Pace(f func() (acted bool)) { l.pace = f }

// A Peer has timers of its own. It is called, with the lock, when the loop has nothing to do for so long,
// and returns how far the clock may move. Unless that is certain, a goroutine may wake sooner and make work.
type Peer func(idle time.Duration, certain bool) time.Duration

// Follow gives the loop its peer. Only the driver may call it.
func (l *Loop) Follow(peer Peer) { l.peer = peer }

// Observing reports whether the loop is running an observer or an Until, which
// therefore must not park. Any goroutine may call it.
func (l *Loop) Observing() bool { return l.observing.Load() }

func (l *Loop) interrupt() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// Run runs events until driver, which it starts on a goroutine of its own, has
// ended, or the world fails or is interrupted.
func (l *Loop) Run(driver func()) error {
	defer l.End()
	driven := l.bubble.Go(driver)
	clock := time.NewTimer(maxUnattended)
	defer clock.Stop()
	for {
		l.bubble.Wait()
		if l.bubble.Interrupted() {
			return ErrEnded
		}
		l.observing.Store(true)
		changed := l.notify()
		l.observing.Store(false)
		select {
		case <-driven:
			return l.err
		default:
		}
		if changed && l.releaseSatisfied() {
			continue
		}
		idle, err := l.step()
		if err != nil {
			return err
		}
		if idle > 0 && (l.pace == nil || !l.pace()) {
			clock.Reset(idle)
			select {
			case <-clock.C:
			case <-l.wake:
			case <-driven:
			}
		}
	}
}

// End fails every call and wait, now and later. Any goroutine may call it.
func (l *Loop) End() { l.end.Do(func() { close(l.ended) }) }

// Release drops everything that a loop which has ended refers to.
func (l *Loop) Release() {
	l.actors, l.timers, l.waiters, l.pace, l.peer = map[string]*Actor{}, nil, nil, nil, nil
	l.observers, l.unseen, l.lastChange = nil, nil, Entry{}
	l.inbox.posts, l.inbox.spare = nil, nil
}

// step does the next thing that is due, or says how long there is nothing to do.
func (l *Loop) step() (idle time.Duration, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.inbox.drain(l); l.changed {
		return 0, l.err // observers come first
	}
	now := l.Now()
	if len(l.timers) > 0 && l.timers[0].at <= now {
		l.fire(heap.Pop(&l.timers).(*Timer), now)
		return 0, l.err
	}
	next := l.releaseDue(now)
	if len(l.timers) > 0 {
		next = min(next, l.timers[0].at)
	}
	// Nothing else runs, so whatever asked to interrupt has been seen.
	select {
	case <-l.wake:
	default:
	}
	if idle = next - now; idle > 0 && l.peer != nil {
		idle = l.peer(idle, len(l.waiters) > 0)
	}
	return idle, l.err
}

func (l *Loop) fire(t *Timer, now time.Duration) {
	if now != l.instant {
		l.instant, l.atOnce = now, 0
	}
	if l.atOnce++; l.atOnce > maxEventsAtOnce {
		l.Fail(fmt.Errorf("%w: %d events ran without the clock moving, the last of them for %s", ErrSpin, maxEventsAtOnce, t.actor.name))
	}
	l.forget(t)
	l.current = t.actor
	t.run()
}
