package props

import (
	"cmp"
	"fmt"

	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/sim"
)

// An Action is something that users do. Each is a step in generated plans.
type Action struct {
	steps []Step // one is drawn
	do    func(*sim.World) error
	err   error
}

// Set returns the action of setting a field of the resource to one of the
// values, where nil removes it. A path is like spec.groups[0].replicas, or
// /metadata/labels/a~1b as a JSON pointer. The API may refuse a value; that is counted, and no finding.
// A path that the resource lacks, or a value of the wrong type, is an error.
func Set(path string, values ...any) (action Action) {
	if len(values) == 0 {
		return Action{err: fmt.Errorf("%s: give at least one value", path)}
	}
	_, action.err = plan.ParsePath(path)
	for _, value := range values {
		step, err := plan.Assignment("set", path, value)
		action.steps, action.err = append(action.steps, step), cmp.Or(action.err, err)
	}
	return action
}

// Delete returns the action of deleting the resource. It comes only at the end of a plan.
func Delete() Action { return Action{steps: []Step{{Verb: "delete-resource"}}} }

// Recreate returns the action of deleting the resource and, once it is gone, creating it as it first was.
func Recreate() Action { return Action{steps: []Step{{Verb: "recreate"}}} }

// Do returns an action of the user's own, which plans know by its name. It may wait. Its error ends the search.
func Do(name string, do func(*sim.World) error) Action {
	step, err := ParseStep("do " + name)
	if err != nil || step.Text != name || do == nil {
		err = fmt.Errorf("%q: Do takes one word, and a function", name)
	}
	return Action{steps: []Step{step}, do: do, err: err}
}
