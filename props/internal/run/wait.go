package run

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// Follow waits until it is time for the next step.
func (r *Runner) Follow(step plan.Step) error {
	if !step.Overlap {
		return r.target.AwaitSteady(r)
	}
	if step.Next > 0 {
		r.advance(step.Next)
	}
	return nil
}

// Await lets time pass until done, unless the run is cut short.
func (r *Runner) Await(limit time.Duration, done func() bool) {
	until := r.Now() + limit
	r.World.Await(limit, func() bool { return done() || r.halted || r.churning })
	if r.churning {
		r.Count("faults that were healed early")
		_, _ = r.heal() // which cannot fail
		r.churning, r.madeBlindly = false, nil
		r.Await(until-r.Now(), done)
	}
}

// noteChurn finds an operator whose cache is frozen, and that keeps making what the garbage
// collector deletes. That is not its fault, shows nothing new, and would take minutes of real time.
func (r *Runner) noteChurn(e sim.Entry) {
	const enough = 30
	if e.Verb != sim.VerbCreate || e.New == nil || !r.Blinded() {
		return
	}
	if r.madeBlindly == nil {
		r.madeBlindly = map[state.Ref]int{}
	}
	ref := state.RefOf(e)
	ref.Name = cmp.Or(e.New.GetGenerateName(), ref.Name)
	r.madeBlindly[ref]++
	r.churning = r.churning || (r.Deleted || r.Lives > 1) && r.madeBlindly[ref] > enough
}

func (r *Runner) advance(d time.Duration) { r.Await(d, func() bool { return false }) }

// rest waits for the timed faults and the requests to end and the world to be still, and judges it.
func (r *Runner) rest() {
	r.advance(r.timedFaultsLeft())
	r.Await(RequestLimit, func() bool { return r.target.Pending() == "" })
	r.Await(StallLimit, func() bool { return !slices.ContainsFunc(slices.Collect(maps.Values(r.Pods)), state.InHook) })
	r.Settle()
	if r.clientInsists() {
		r.Settle()
	}
	if pending := r.target.Pending(); pending != "" && r.Restless != nil && !r.halted {
		r.giveUp(check.InTime, "%s, and %v", pending, r.Restless)
	}
	r.Judge(check.FaultsHeld)
}

// Settle waits for rest. A served operator is not asked again while nothing has happened, since that takes real time.
// Nor is rest asked of one that cannot see: Kubernetes only gets the time to do its part.
func (r *Runner) Settle() {
	if r.Blinded() && !r.setup.Served() {
		r.Await(max(r.timedFaultsLeft(), 5*time.Minute), func() bool { return !r.Blinded() })
		if r.Blinded() {
			return
		}
	}
	if r.halted || r.setup.Served() && r.settled.digest == r.World.Digest() {
		return
	}
	r.Restless = nil
	if err := r.World.Settle(); errors.Is(err, sim.ErrRestless) {
		r.Restless = err
	}
	r.settled, r.RestedAt = settled{digest: r.World.Digest()}, r.Now()
}
