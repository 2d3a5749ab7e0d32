package loop

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// activity is what decides whether a world is at rest.
type activity struct {
	pendingWork int
	lastChange  Entry
}

// Hold keeps the world from being at rest until release is called.
func (l *Loop) Hold() (release func()) {
	l.pendingWork++
	return func() { l.pendingWork-- }
}

// restsAt returns when the world will be at rest if nothing changes: once
// every poll has had the chance to react to the last change, and quiet has passed.
func (l *Loop) restsAt(quiet time.Duration) time.Duration {
	if l.pendingWork > 0 {
		return math.MaxInt64
	}
	for _, t := range l.timers {
		quiet = max(quiet, t.period+time.Second)
	}
	return l.lastChange.At + quiet
}

// A Wait says what a driver waits for. With neither Until nor Quiet, it is the time limit.
type Wait struct {
	Limit time.Duration
	// Until is evaluated after each change, without the lock.
	Until func() bool
	// Quiet, if set, waits until the world has been at rest for so long.
	Quiet time.Duration
}

type waiter struct {
	Wait
	deadline time.Duration
	met      chan bool
}

// Wait parks the driver, and reports whether the condition was met in time.
// The error is [ErrEnded] if the world has failed.
func (l *Loop) Wait(wait Wait) (met bool, err error) {
	w := &waiter{Wait: wait, deadline: l.Now() + wait.Limit, met: make(chan bool, 1)}
	l.mu.Lock()
	l.waiters = append(l.waiters, w)
	l.mu.Unlock()
	l.interrupt()
	select {
	case met := <-w.met:
		return met, nil
	case <-l.ended:
		return false, ErrEnded
	}
}

// releaseSatisfied releases a waiter whose Until holds, if there is one.
func (l *Loop) releaseSatisfied() bool {
	for _, w := range l.waiters {
		if w.Until != nil && l.holds(w.Until) {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.release(w, true)
			return true
		}
	}
	return false
}

func (l *Loop) holds(until func() bool) bool {
	l.observing.Store(true)
	defer l.observing.Store(false)
	return until()
}

// releaseDue releases a waiter whose time has come and returns now, or else
// returns when to look again.
func (l *Loop) releaseDue(now time.Duration) time.Duration {
	if len(l.waiters) == 0 {
		if now-l.attended >= maxUnattended {
			l.Fail(fmt.Errorf("the function given to sim.Run has been blocked for %v of virtual time; to let that long pass, call Advance", maxUnattended))
		}
		return l.attended + maxUnattended
	}
	next := time.Duration(math.MaxInt64)
	for _, w := range l.waiters {
		due := w.deadline
		if w.Quiet > 0 {
			due = min(due, l.restsAt(w.Quiet))
		}
		if due <= now {
			l.release(w, due < w.deadline)
			return now
		}
		next = min(next, due)
	}
	return next
}

func (l *Loop) release(w *waiter, met bool) {
	l.waiters = slices.DeleteFunc(l.waiters, func(other *waiter) bool { return other == w })
	l.attended = l.Now()
	w.met <- met
}

// LastChange returns the latest change of state.
func (l *Loop) LastChange() Entry { return l.lastChange }

// Idle reports whether nothing is pending but polls.
func (l *Loop) Idle() bool { return l.pendingWork == 0 }
