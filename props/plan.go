package props

import (
	"encoding/json"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/plan"
)

// A Plan is everything that decides a run, given its scenario: a Seed, the Cluster or
// Resource that it starts from, and its Steps. String gives its saved form, and Save writes that.
type Plan = plan.Plan

// A Step is one line of a plan, which String gives. Make one with [ParseStep] or [Request].
type Step = plan.Step

// ErrNotPlan is [ParsePlan]'s answer to a file that is something else.
var ErrNotPlan = plan.ErrNotPlan

// ParsePlan reads a saved plan, of this release or any before it.
func ParsePlan(data []byte) (Plan, error) { return plan.Parse(data) }

// ParseStep reads one line of a plan.
func ParseStep(line string) (Step, error) { return plan.ParseStep(line) }

// Request returns the step that makes this request of the plan's cluster.
// Unless wait is set, the next step comes at once.
func Request(spec model.OpsRequestSpec, wait bool) Step {
	step := Step{Verb: "request", Force: spec.Force, Overlap: !wait}
	spec.Cluster, spec.Force = "", false
	data, _ := json.Marshal(spec) // the type cannot fail
	step.Text = plan.OneWord(data)
	return step
}
