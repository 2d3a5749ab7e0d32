package props

import (
	"fmt"
	"slices"
)

// Shrink returns the result of the plainest plan that it can find to break the
// invariant that broke first in failed. No single step can be removed from it.
func Shrink(s Scenario, failed *Result) (*Result, error) {
	return shrink(s, failed, func() bool { return true })
}

func shrink(s Scenario, failed *Result, timeLeft func() bool) (*Result, error) {
	if len(failed.Violations) == 0 {
		return failed, nil
	}
	invariant, tried := failed.Violations[0].Invariant, map[string]bool{}
search:
	for {
		for _, steps := range reductions(failed.Plan.Steps) {
			key := fmt.Sprint(steps)
			if tried[key] || !timeLeft() {
				continue
			}
			tried[key] = true
			plan := failed.Plan
			plan.Steps = steps
			result, err := Run(s, plan)
			if err != nil {
				return nil, err
			}
			if slices.Contains(result.Invariants(), invariant) {
				failed = result
				continue search
			}
		}
		return failed, nil
	}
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
