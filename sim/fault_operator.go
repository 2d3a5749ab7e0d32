package sim

import (
	"errors"
	"fmt"

	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/store"
)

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
	fault := atOperator(fmt.Sprintf("%s at write %d", what, n), func(w *World) (func(), error) {
		return counter(w.operator.world.Faults).Add(n), nil
	})
	if n < 1 {
		fault.begin = func(*World) (func(), error) { return nil, errors.New("writes count from 1") }
	}
	return fault
}

// atOperator returns a fault that needs an operator which the world has started.
func atOperator(what string, begin func(*World) (func(), error)) Fault {
	return Fault{host.Actor, what, func(w *World) (func(), error) {
		if config := w.operator.config; config.Operator == nil && config.Command == nil {
			return nil, fmt.Errorf("%w: sim.Config has no Operator or Command", ErrNoTarget)
		}
		return begin(w)
	}}
}

// atCache returns a fault that needs the operator's cache to be the world's.
func atCache(what string, begin func(*World) (func(), error)) Fault {
	return atOperator(what, func(w *World) (func(), error) {
		if w.operator.config.Command != nil {
			return nil, store.Unsupported("faults in the cache of a Command")
		}
		return begin(w)
	})
}

// StopOperator ends the operator's process, and starts none while it lasts.
func StopOperator() Fault {
	return atOperator("downtime", func(w *World) (func(), error) { return w.operator.hold(), nil })
}

// FreezeCache keeps writes to one kind, such as "Pod", from the operator's cache.
// When it heals they arrive coalesced: one event for each object.
func FreezeCache(kind string) Fault {
	return atCache("frozen cache of "+kind, func(w *World) (func(), error) {
		if !w.store.Serves(kind) {
			return nil, fmt.Errorf("there is no kind %q; name it as in a manifest, such as Pod", kind)
		}
		frozen := w.operator.world.Faults.Frozen
		frozen[kind]++
		return func() {
			frozen[kind]--
			w.operator.current().Thaw(kind)
		}, nil
	})
}

// RewindCache restarts the operator when it heals. For up to 10 s the new
// process sees the objects as they were when the fault began.
func RewindCache() Fault {
	return atCache("cache that goes back in time", func(w *World) (func(), error) {
		var missed []store.Change
		faults, recording := w.operator.world.Faults, true
		w.store.Subscribe(func(c store.Change) {
			if recording {
				missed = append(missed, c)
			}
		})
		return func() {
			// The record goes on until the new process has it, unless another is waiting for that process.
			if recording = faults.Missed == nil; recording {
				faults.Missed = func() []store.Change {
					recording = false
					return missed
				}
			}
			w.operator.crash()
		}, nil
	})
}
