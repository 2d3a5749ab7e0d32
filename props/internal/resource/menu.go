package resource

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/state"
)

// A Menu is what the users of a resource may do.
type Menu struct {
	// Start is the resource as it is created, with its defaults if they are known.
	Start map[string]any
	// Choices has the steps of each action or field, the likeliest first.
	Choices [][]plan.Step
	// Bad are tries that cannot work.
	Bad []plan.Step
	// Deletes says that a plan may end with a deletion, and Varies that it may start from another spec.
	Deletes, Varies bool
}

// Changes reports whether a step would do anything to a resource that is as in content.
func Changes(step plan.Step, content map[string]any) bool {
	if step.Path == "" {
		return true
	}
	path, value := plan.Assigned(step)
	now := plan.Field(content, path)
	return !reflect.DeepEqual(now, value) && (now != nil || value != false)
}

// Back returns the step that takes an edit of the starting resource back.
func (m Menu) Back(step plan.Step) plan.Step {
	path, _ := plan.Assigned(step)
	back, _ := plan.Assignment(step.Verb, step.Path, plan.Field(m.Start, path)) // which came from JSON
	return back
}

// A User draws what is done in one plan. It follows the spec, so that each edit changes something.
type User struct {
	Menu
	dice     plan.Dice
	draws    func(verb string) bool
	overlaps int // in percent
	created  map[string]any
	spec     map[string]any
}

// NewUser is told which of the steps that are no actions it may draw.
func NewUser(m Menu, dice plan.Dice, draws func(verb string) bool) *User {
	return &User{Menu: m, dice: dice, draws: draws, overlaps: plan.OneOf(dice, 0, 0, 30, 70), created: m.Start, spec: runtime.DeepCopyJSON(m.Start)}
}

// Opening may change the resource before it is created.
func (u *User) Opening() (steps []plan.Step) {
	if !u.Varies || !u.draws("create") || !u.dice.Chance(30) {
		return nil
	}
	for range 1 + u.dice(2) {
		if step, ok := u.action(); ok && step.Verb == "try" {
			steps = append(steps, step)
		}
	}
	u.created = runtime.DeepCopyJSON(u.spec)
	return append(steps, plan.Step{Verb: "create"})
}

// Next draws a step that is no fault.
func (u *User) Next(plan.Step) plan.Step {
	if len(u.Bad) > 0 && u.draws("try") && u.dice.Chance(4) {
		return plan.OneOf(u.dice, u.Bad...)
	}
	if u.dice.Chance(90) {
		if step, ok := u.action(); ok {
			step.Overlap = u.dice.Chance(u.overlaps)
			if step.Overlap {
				step.Next = u.dice.Pause()
			}
			return step
		}
	}
	if u.draws("write") && u.dice.Chance(50) {
		return plan.Step{Verb: "write"}
	}
	return u.dice.Idle()
}

func (u *User) action() (plan.Step, bool) {
	const likely = 12 // a schema may have thousands of fields
	for tries := 0; tries < 10 && len(u.Choices) > 0; tries++ {
		steps := plan.OneOf(u.dice, plan.OneOf(u.dice, u.Choices[:min(likely, len(u.Choices))], u.Choices)...)
		steps = slices.DeleteFunc(slices.Clone(steps), func(step plan.Step) bool { return !Changes(step, u.spec) })
		if len(steps) == 0 {
			continue
		}
		step := plan.OneOf(u.dice, steps...)
		if step.Verb == "recreate" {
			u.spec = runtime.DeepCopyJSON(u.created)
		} else if step.Path != "" {
			path, value := plan.Assigned(step)
			_, _ = plan.SetField(u.spec, path, value) // the run says what is wrong with a path
		}
		return step, true
	}
	return plan.Step{}, false
}

// Closing may end the plan with a deletion, after which nothing is left to try.
func (u *User) Closing() (plan.Step, bool) {
	return plan.Step{Verb: "delete-resource"}, u.Deletes && u.dice.Chance(10)
}

// Aim picks a pod, unless the spec has been scaled to none.
func (u *User) Aim() (component string, index int, ok bool) {
	return plan.AnyPod, u.dice(12), size(u.spec) > 0 || size(u.Start) == 0 // twelve go round most numbers of pods evenly
}

func size(content map[string]any) (pods int64) {
	state.Leaves(content["spec"], nil, func(path []string, value any) {
		if n, ok := value.(int64); ok && state.Size.MatchString(path[len(path)-1]) {
			pods += n
		}
	})
	return pods
}
