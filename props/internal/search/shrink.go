package search

import (
	"context"
	"fmt"
	"slices"

	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/compare"
	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/run"
)

// Shrink returns the plainest plan that it can find to give a violation like this one, and
// its outcome, which is nil if that is the plan given. It stops with what it has when ctx ends.
func Shrink(ctx context.Context, judge *compare.Judge, best plan.Plan, like check.Violation, opts run.Options, workers int) (plan.Plan, *run.Outcome, error) {
	var outcome *run.Outcome
	tried := map[string]bool{}
	key := func(p plan.Plan) string { return fmt.Sprint(p.Seed, p.NoClient, p.Steps) }
	opts.Until = like.Like
	try := func(p plan.Plan) (*run.Outcome, error) { return judge.Run(ctx, p, opts) }
	breaks := func(o *run.Outcome) bool { return slices.ContainsFunc(o.Violations, like.Like) }
	for improved := true; improved && ctx.Err() == nil; {
		improved = false
		listed := map[string]bool{}
		untried := slices.DeleteFunc(candidates(best), func(p plan.Plan) bool {
			again := tried[key(p)] || listed[key(p)]
			listed[key(p)] = true
			return again
		})
		for done := range InOrder(workers, slices.Values(untried), try, breaks) {
			if ctx.Err() != nil {
				break
			}
			if done.Err != nil {
				return best, outcome, done.Err
			}
			tried[key(done.Input)] = true
			if breaks(done.Output) {
				best, outcome, improved = done.Input, done.Output, true
				break
			}
		}
	}
	return best, outcome, nil
}

// candidates lists plainer plans. A step may only be there because it shifts a
// race or a placement, so the last resort for a long plan is to drop it under other seeds.
func candidates(p plan.Plan) (plans []plan.Plan) {
	add := func(seed uint64, steps []plan.Step) {
		plainer := p
		plainer.Seed, plainer.Steps = seed, steps
		plans = append(plans, plainer)
	}
	for _, steps := range reductions(p.Steps) {
		add(p.Seed, steps)
	}
	for seed := uint64(1); len(p.Steps) > 3 && seed <= 6; seed++ {
		for i := range p.Steps {
			add(seed, slices.Concat(p.Steps[:i], p.Steps[i+1:]))
		}
	}
	if !p.NoClient {
		p.NoClient = true
		plans = append(plans, p)
	}
	return plans
}

// reductions lists smaller plans, the boldest first.
func reductions(steps []plan.Step) (plans [][]plan.Step) {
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
		for _, plainer := range plan.Simpler(step) {
			plans = append(plans, slices.Concat(steps[:i], []plan.Step{plainer}, steps[i+1:]))
		}
	}
	return plans
}
