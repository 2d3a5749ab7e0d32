package props

import (
	"context"
	"fmt"
	"slices"
)

// Shrink returns the result of the plainest plan that it can find to break the
// invariant that broke first in failed. No single step can be removed from it.
func Shrink(s Scenario, failed *Result) (*Result, error) {
	defer collectRarely()()
	return shrink(context.Background(), s, failed, 1)
}

func shrink(ctx context.Context, s Scenario, failed *Result, workers int) (*Result, error) {
	if len(failed.Violations) == 0 {
		return failed, nil
	}
	invariant, best, tried := failed.Violations[0].Invariant, failed, map[string]bool{}
	key := func(plan Plan) string { return fmt.Sprint(plan.Seed, plan.Steps) }
	try := func(plan Plan) (*Result, error) { return runLean(s, plan, invariant) }
	breaks := func(r *Result) bool { return slices.Contains(r.Invariants(), invariant) }
search:
	for {
		var untried []Plan
		listed := map[string]bool{}
		for _, plan := range candidates(best.Plan) {
			if k := key(plan); !tried[k] && !listed[k] {
				untried, listed[k] = append(untried, plan), true
			}
		}
		for done := range inOrder(workers, slices.Values(untried), try, breaks) {
			if done.err != nil {
				return nil, done.err
			}
			if ctx.Err() != nil {
				break
			}
			if tried[key(done.input)] = true; breaks(done.result) {
				best = done.result
				continue search
			}
		}
		// An operator that is not deterministic may pass this time.
		whole, err := Run(s, best.Plan)
		if err == nil && !breaks(whole) {
			return best, nil
		}
		return whole, err
	}
}

// candidates lists plainer plans. A step may only be there because it shifts a
// race or a placement, so the last resort for a long plan is to drop it under other seeds.
func candidates(plan Plan) (plans []Plan) {
	add := func(seed uint64, steps []Step) {
		plainer := plan
		plainer.Seed, plainer.Steps = seed, steps
		plans = append(plans, plainer)
	}
	for _, steps := range reductions(plan.Steps) {
		add(plan.Seed, steps)
	}
	for seed := uint64(1); len(plan.Steps) > 3 && seed <= 6; seed++ {
		for i := range plan.Steps {
			add(seed, slices.Concat(plan.Steps[:i], plan.Steps[i+1:]))
		}
	}
	return plans
}

// reductions lists smaller plans, the boldest first.
func reductions(steps []Step) (plans [][]Step) {
	n := len(steps)
	if n == 0 {
		return nil
	}
	// Most bugs take one step, if any.
	plans = append(plans, nil)
	for i := 0; n > 1 && i < n; i++ {
		plans = append(plans, steps[i:i+1])
	}
	for size := n / 2; size > 1; size /= 2 {
		for from := 0; from < n; from += size {
			plans = append(plans, slices.Concat(steps[:from], steps[min(from+size, n):]))
		}
	}
	for i := range steps {
		plans = append(plans, slices.Concat(steps[:i], steps[i+1:]))
	}
	// Some steps only go together, such as a stop and its start.
	for i := 0; n <= 8 && i < n; i++ {
		for k := i + 1; k < n; k++ {
			plans = append(plans, slices.Concat(steps[:i], steps[i+1:k], steps[k+1:]))
		}
	}
	for i, step := range steps {
		for _, plainer := range step.simpler() {
			plans = append(plans, slices.Concat(steps[:i], []Step{plainer}, steps[i+1:]))
		}
	}
	return plans
}
