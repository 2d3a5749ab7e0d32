package props

import (
	"context"
	"errors"

	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/report"
	"github.com/driftsim/driftsim/props/internal/run"
	"github.com/driftsim/driftsim/props/internal/search"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// Run creates the plan's cluster or resource, loads data, takes the steps, and lets the
// world come to rest, again if there is something to heal. It goes on to the end whatever
// breaks, and compares that with other runs. The error is for a plan or a scenario that cannot be run.
func Run(s Scenario, plan Plan) (*Result, error) {
	t, err := s.tester(plan)
	if err != nil {
		return nil, err
	}
	return t.run(context.Background(), plan, t.options(true))
}

// Inspect is [Run], but stops at the first finding, and gives the world to look
// there or else at the end. Faults that last have not healed at a finding. The result
// is final by then: nothing that look does is judged. A world that has failed cannot be looked at.
func Inspect(s Scenario, plan Plan, look func(*sim.World, *Result) error) (*Result, error) {
	if look == nil {
		return nil, errors.New("props.Inspect: needs a function; Run takes none")
	}
	t, err := s.tester(plan)
	if err != nil {
		return nil, err
	}
	opts := t.options(true)
	opts.Until = func(Violation) bool { return true }
	opts.Look = func(w *sim.World, o *run.Outcome) error { return look(w, newResult(plan, o, s.served())) }
	return t.run(context.Background(), plan, opts)
}

// Shrink returns the result of the plainest plan that it can find to break the
// rule that broke first in failed. No single step can be removed from it.
func Shrink(s Scenario, failed *Result) (*Result, error) {
	t, err := s.tester(failed.Plan)
	if err != nil {
		return nil, err
	}
	defer search.CollectRarely()()
	return t.shrink(context.Background(), failed, 1)
}

// options keep what it takes to explain a run, if that is asked for or if a real process may never do the same again.
// That changes neither the verdict nor the digest.
func (t *tester) options(explained bool) run.Options {
	if !explained && !t.served() {
		return run.Options{}
	}
	return run.Options{Witness: func(s *state.State, world sim.Config) run.Witness { return report.NewRecord(s, world.NoParking) }}
}

func (t *tester) run(ctx context.Context, p Plan, opts run.Options) (*Result, error) {
	outcome, err := t.judge.Run(ctx, p, opts)
	if err != nil {
		return nil, err
	}
	return newResult(p, outcome, t.served()), nil
}

func (t *tester) shrink(ctx context.Context, failed *Result, workers int) (*Result, error) {
	if len(failed.Violations) == 0 {
		return failed, nil
	}
	like := failed.Violations[0]
	plainest, outcome, err := search.Shrink(ctx, t.judge, failed.Plan, like, t.options(false), workers)
	if err != nil {
		return nil, err
	}
	best := failed
	if outcome != nil {
		best = newResult(plainest, outcome, t.served())
	}
	if ctx.Err() != nil && best.record != nil {
		return best, nil
	}
	// The shrinker's runs stop at the breach. An operator that is not deterministic may pass this time.
	whole, err := t.run(context.WithoutCancel(ctx), plainest, t.options(true))
	if err == nil && !whole.has(like) {
		return best, nil
	}
	return whole, err
}

// explain runs an inconclusive plan again for its report, unless it was time that it lacked.
func (t *tester) explain(ctx context.Context, r *Result) (*Result, error) {
	if r.record != nil || r.doubt.Rule == check.InTime {
		return r, nil
	}
	again, err := t.run(ctx, r.Plan, t.options(true))
	if ctx.Err() != nil || err == nil && again.cause() != r.cause() {
		return r, nil
	}
	return again, err
}
