package sim

import (
	"errors"
	"fmt"

	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/store"
)

var errNoSuchWrite = errors.New("writes count from 1")

// Writes returns how many write calls the operator has made, in all its processes,
// as [CrashOperator] counts them. In an observer, the last of them made the entry or came before it.
func (w *World) Writes() (n int) {
	w.loop.Do(user, func() { n = w.loop.Writes() })
	return n
}

// CrashOperator ends the operator's process once its n-th write from now has
// landed, in the API or a database. A new one is set up within 10 s. Like
// [LoseReply] and [Conflict], it does nothing if it heals before that write.
func CrashOperator(n int) Fault {
	return countdown("crash", n, func(f *host.Faults) *host.Countdowns { return &f.Crash })
}

// LoseReply lets the operator's n-th write from now land, and tells it that the write failed.
func LoseReply(n int) Fault {
	return countdown("lost reply", n, func(f *host.Faults) *host.Countdowns { return &f.LostReply })
}

// Conflict refuses the operator's n-th update or patch from now, as if someone else had written first.
func Conflict(n int) Fault {
	return countdown("conflict", n, func(f *host.Faults) *host.Countdowns { return &f.Conflict })
}

func countdown(what string, n int, counter func(*host.Faults) *host.Countdowns) Fault {
	return Fault{host.Actor, fmt.Sprintf("%s at write %d", what, n), func(w *World) (func(), error) {
		if n < 1 {
			return nil, errNoSuchWrite
		}
		if err := w.operator.absent(); err != nil {
			return nil, err
		}
		return counter(w.operator.world.Faults).Add(n, func() {}), nil
	}}
}

// StopOperator ends the operator's process, and starts none while it lasts.
func StopOperator() Fault {
	return Fault{host.Actor, "downtime", func(w *World) (func(), error) {
		if err := w.operator.absent(); err != nil {
			return nil, err
		}
		return w.operator.hold(), nil
	}}
}

// FreezeCache keeps writes to one kind, such as "Pod", from the operator's cache.
// When it heals they arrive coalesced: one event for each object.
func FreezeCache(kind string) Fault {
	return Fault{host.Actor, "frozen cache of " + kind, func(w *World) (func(), error) {
		if !w.store.Serves(kind) {
			return nil, fmt.Errorf("there is no kind %q; name it as in a manifest, such as Pod", kind)
		}
		if err := w.operator.uncached(); err != nil {
			return nil, err
		}
		frozen := w.operator.world.Faults.Frozen
		frozen[kind]++
		return func() {
			frozen[kind]--
			w.operator.current().Thawed(kind)
		}, nil
	}}
}

// RewindCache restarts the operator when it heals. For up to 10 s the new
// process sees the objects as they were when the fault began.
func RewindCache() Fault {
	return Fault{host.Actor, "cache that goes back in time", func(w *World) (func(), error) {
		if err := w.operator.uncached(); err != nil {
			return nil, err
		}
		return w.rememberView(), nil
	}}
}

// StaleView is [RewindCache] to the moment just before the operator's n-th write
// from now. It does nothing if it heals before that write.
func StaleView(n int) Fault {
	return Fault{host.Actor, fmt.Sprintf("stale view at write %d", n), func(w *World) (func(), error) {
		if n < 1 {
			return nil, errNoSuchWrite
		}
		if err := w.operator.uncached(); err != nil {
			return nil, err
		}
		rewind := func() {}
		cancel := w.operator.world.Faults.StaleView.Add(n, func() { rewind = w.rememberView() })
		return func() {
			cancel()
			rewind()
		}, nil
	}}
}

// rememberView returns a function that restarts the operator with the objects as they are now in its cache.
func (w *World) rememberView() (rewind func()) {
	var missed []store.Change
	faults, recording := w.operator.world.Faults, true
	w.store.Subscribe(func(c store.Change) {
		if recording {
			missed = append(missed, c)
		}
	})
	return func() {
		// The record goes on until the new process has it, unless another is waiting for that process.
		recording = faults.Missed == nil
		if recording {
			faults.Missed = func() []store.Change {
				recording = false
				return missed
			}
		}
		w.operator.crash()
	}
}

// absent is an error unless the world has started an operator.
func (s *supervisor) absent() error {
	if s.launcher == (noOperator{}) {
		return fmt.Errorf("%w: sim.Config has no Operator, Program or Command", ErrNoTarget)
	}
	return nil
}

// uncached is an error unless the operator's cache is the world's.
func (s *supervisor) uncached() error {
	if s.config.Command != nil {
		return store.Unsupported("faults in the cache of a Command")
	}
	return s.absent()
}
