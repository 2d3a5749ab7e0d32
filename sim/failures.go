package sim

import "github.com/driftsim/driftsim/sim/internal/uid"

// A Failure is the last error of a reconcile that is being retried.
type Failure struct {
	// Actor is that of [Entry].
	Actor, Message string
}

// Failures returns those of the operator's present process, sorted. There are none while it is down.
func (w *World) Failures() (failures []Failure) {
	w.loop.Do(user, func() {
		for _, f := range w.operator.current().Failures() {
			failures = append(failures, Failure{uid.Canonical(f.Actor), presentable(f.Err).Error()})
		}
	})
	return failures
}
