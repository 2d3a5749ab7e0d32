package props

import (
	"errors"

	"github.com/driftsim/driftsim/sim"
)

// Run creates the plan's cluster or resource, loads data, takes the steps, and lets the
// world come to rest, twice if there is something to heal. It goes on to the end
// whatever breaks. The error is for a plan or a scenario that cannot be run.
func Run(s Scenario, plan Plan) (*Result, error) { return runPlan(s, plan, "", new(history), nil) }

// runLean is Run for a search. It has the same verdict and digest, but keeps no history to
// explain them. It cuts the run short once an invariant, if one is named, has broken.
func runLean(s Scenario, plan Plan, invariant string) (*Result, error) {
	if s.served() { // a real process may never do the same again
		return runPlan(s, plan, invariant, new(history), nil)
	}
	return runPlan(s, plan, invariant, nil, nil)
}

func runPlan(s Scenario, plan Plan, invariant string, h *history, look func(*sim.World, *Result) error) (*Result, error) {
	if err := s.checkRuns(plan); err != nil {
		return nil, err
	}
	r := &runner{judge: newJudge(s, plan), until: invariant}
	r.history, r.result.history = h, h
	s.World.Callers = s.World.Callers || h != nil
	if s.World.Nodes == nil && plan.Cluster != nil {
		s.World.Nodes = nodesFor(plan.Cluster)
	}
	looked := false
	err := sim.Run(s.config(plan.Seed), func(w *sim.World) error {
		r.watch(w)
		defer r.finish()
		if err := r.run(); err != nil || look == nil {
			return err
		}
		r.finish()
		looked = true
		return look(w, r.result)
	})
	switch {
	case errors.Is(err, sim.ErrStuck):
		// Its goroutines live on, so nothing of theirs may be handed out.
		return &Result{Plan: plan, Inconclusive: err.Error()}, nil
	case errors.Is(err, sim.ErrPanic) && r.panicked: // the judge has seen it
	case err != nil && looked:
		return nil, err
	case errors.Is(err, sim.ErrSpin), errors.Is(err, sim.ErrLeak), errors.Is(err, sim.ErrPanic), errors.Is(err, sim.ErrExited):
		if message := r.unknown(err); message != "" {
			r.result.add(Violation{Invariant: convergence, At: r.result.Elapsed, Message: message, view: r.result.end})
		}
	case err != nil:
		return nil, err
	}
	return r.result, nil
}
