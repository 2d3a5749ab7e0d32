package sim

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/driftsim/driftsim/sim/internal/loop"
)

// A Fault is something that can go wrong in a world. [World.Inject] makes it happen.
type Fault struct {
	subject, what string
	// begin returns a nil heal if the fault is over at once.
	begin func(*World) (heal func(), err error)
}

// ErrNoTarget is [World.Inject]'s answer when there is nothing for the fault to strike.
var ErrNoTarget = errors.New("nothing to strike")

// Inject begins a fault. One that lasts heals after d or, if d is zero, at [World.Heal].
func (w *World) Inject(f Fault, d time.Duration) (err error) {
	if f.begin == nil {
		return errors.New("the zero Fault is none; make one with a function such as sim.StopNode")
	}
	w.loop.Do(user, func() { _, err = w.inject(f, d) })
	return err
}

func (w *World) inject(f Fault, d time.Duration) (heal func(), err error) {
	undo, err := f.begin(w)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", f.what, f.subject, err)
	}
	if w.loop.RecordChange(loop.Entry{Verb: VerbFault, Subject: f.subject, Detail: f.what}); undo == nil {
		return nil, nil
	}
	var expiry *loop.Timer
	heal = sync.OnceFunc(func() {
		expiry.Stop()
		w.loop.RecordChange(loop.Entry{Verb: VerbFault, Subject: f.subject, Detail: "end of " + f.what})
		undo()
	})
	if w.healers = append(w.healers, heal); d > 0 {
		expiry = w.loop.Actor("faults").After(d, heal)
	}
	return heal, nil
}

// Heal ends every fault that lasts.
func (w *World) Heal() {
	w.loop.Do(user, func() {
		for _, heal := range w.healers {
			heal()
		}
		w.healers = nil
	})
}
