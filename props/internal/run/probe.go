package run

import (
	"time"

	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// probeForLoops finds a timestamp that each pass writes, and that starts the next. Calls take no
// virtual time, so the second pass would write the same time and end the loop. Here the operator is
// restarted, to make it pass, and hears of each of its updates late, as it would in a real cluster.
func (r *Runner) probeForLoops() error {
	if r.opts.Reference || r.setup.Served() || r.halted || len(r.Faults) > 0 || !r.Outcome.Settled() || r.Shape.Terminating() {
		return nil
	}
	const turns = 6
	// A heartbeat to the second is meant to be written again and again. It only loops under passes that take as long.
	delay := time.Second
	if r.Heartbeats > 0 {
		delay = 20 * time.Millisecond
	}
	var updates []sim.Entry
	r.World.Observe(func(e sim.Entry) {
		if e.ByOperator() && e.Verb == sim.VerbUpdate && e.Kind.Kind != "Lease" && (updates == nil || state.RefOf(e) == state.RefOf(updates[0])) {
			updates = append(updates, e)
		}
	})
	if err := r.World.Inject(sim.StopOperator(), time.Second); err != nil {
		return err
	}
	r.Outcome.Rules[check.Loop]++
	limit := state.Window
	for range turns {
		seen := len(updates)
		if !r.World.Await(limit, func() bool { return len(updates) > seen }) {
			return nil
		}
		if err := r.World.Inject(sim.FreezeCache(updates[0].Kind.Kind), delay); err != nil {
			return err
		}
		r.World.Advance(delay - time.Nanosecond)
		limit = time.Millisecond
	}
	var sheet check.Sheet
	check.Looping(&sheet, updates[len(updates)-1])
	sheet.Violations[0].At = r.Outcome.Elapsed
	r.Outcome.File(r.setup.Known, *sheet.Violations[0])
	return nil
}
