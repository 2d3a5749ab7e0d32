package sim

import (
	"reflect"

	"github.com/driftsim/driftsim/sim/internal/bubble"
)

// pileUp is how many goroutines from one go statement, for each process of the
// operator, are a leak. Fewer would do no harm, and die with a real process.
const pileUp = 5

// tolerance says which goroutines a world that has ended may leave behind.
func (w *World) tolerance(drive func(*World) error) bubble.Tolerance {
	setup := w.operator.config.Operator
	t := bubble.Tolerance{
		Code:    [...]uintptr{reflect.ValueOf(setup).Pointer(), reflect.ValueOf(drive).Pointer()},
		Release: w.release,
	}
	if setup != nil {
		t.PerSite = pileUp*len(w.operator.processes) - 1
	}
	return t
}

// release drops the bulk of a world, which a goroutine that holds a client would keep in memory.
func (w *World) release() {
	w.loop.Release()
	w.store.Release()
	for _, process := range w.operator.processes {
		process.Release()
	}
}
