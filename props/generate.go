package props

import (
	"cmp"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/driftsim/driftsim/model"
)

const defaultSteps = 10

// Plans returns a generator of the scenario's plans. It panics if the scenario is one that [Check] would refuse.
func (s Scenario) Plans() *rapid.Generator[Plan] {
	start, err := s.start()
	if err != nil {
		panic(err)
	}
	return rapid.Custom(func(t *rapid.T) Plan { return s.draw(start, evenly(t)) })
}

// draw returns the plan that a series of choices leads to.
func (s Scenario) draw(start Plan, below func(n int) int) Plan {
	d, plan := newDrawer(below, s, start), start
	plan.Seed = uint64(d.below(1 << 30))
	d.chooseMix()
	// Past ten, names no longer sort as ordinals do. Such runs are slow, and so rare.
	if d.draws("scale-to") && d.draws("scale-in") && d.chance(2) {
		d.grown = oneOf(d, d.components...).Name
		d.mix = append(d.mix, verbNamed("scale-in"), verbNamed("scale-in"))
		plan.Steps = append(plan.Steps, Step{verb: "scale-to", component: d.grown, count: 11 + d.below(2)})
	}
	for len(plan.Steps) < cmp.Or(s.Steps, defaultSteps) {
		// A step may be turned into another, which is left out.
		if step := d.step(); d.draws(step.verb) || verbNamed(step.verb).has(own) {
			plan.Steps = append(plan.Steps, step)
		} else {
			plan.Steps = append(plan.Steps, Step{verb: "idle", duration: time.Second})
		}
	}
	// Nothing is left to try after a deletion, so it comes last.
	if last := &plan.Steps[len(plan.Steps)-1]; d.draws("delete") && d.chance(10) {
		*last = Step{verb: "delete", policy: oneOf(d, policies...)}
	} else if d.deletes && d.chance(10) {
		*last = Step{verb: "delete-resource"}
	}
	return plan
}

func newDrawer(below func(int) int, s Scenario, start Plan) *drawer {
	d := &drawer{below: below, scenario: s, actions: slices.DeleteFunc(slices.Clone(s.Actions), func(a Action) bool { return a.steps[0].verb == "delete-resource" })}
	if d.deletes = len(d.actions) < len(s.Actions); s.Cluster != nil {
		d.components = s.Cluster.Spec.Components
		d.kinds = []string{"Pod", "PersistentVolumeClaim", "Cluster", "OpsRequest", "Service", "Secret", "ConfigMap", "Node", "PodDisruptionBudget"}
	} else {
		d.components = []model.ComponentSpec{{Name: anyPod, Replicas: 11}} // twelve indexes go round most numbers of pods evenly
		d.kinds = []string{"Pod", "StatefulSet", start.kind(), start.kind(), "PersistentVolumeClaim", "Service", "Secret", "ConfigMap", "Deployment"}
	}
	return d
}

// draws reports whether the generator may draw a kind of step of its own accord.
func (d *drawer) draws(name string) bool {
	v, s := verbNamed(name), d.scenario
	if v.has(cached) && s.served() || v.isFault() && slices.Contains(s.Without, allFaults) {
		return false
	}
	return v.suits(s.Cluster != nil) && !v.has(own) && !slices.Contains(s.Without, name) && (name != "write" || len(s.World.Engines) > 0)
}

// A drawer draws one plan.
type drawer struct {
	below      func(n int) int
	scenario   Scenario
	components []model.ComponentSpec
	kinds      []string // whose cache may lag, the likeliest first
	actions    []Action
	deletes    bool
	// Each plan has a mix of its own: some bugs need the absence of a kind of step.
	mix, faults               []*verb
	forced, overlaps, hurried int // in percent
	// Guesses at what the steps so far have done, so that later ones have something to act on.
	stopped, offline, grown, exposed string // a component
	latent                           *Step  // a fault that waits for its pod to restart
	inFlight                         bool
	stunt                            *Step // one that waits for a volume to grow
}

var bit = rapid.Bool()

// evenly draws numbers below n. rapid's integers lean towards small values, to suit a
// shrinker that plans do not use.
func evenly(t *rapid.T) func(n int) int {
	return func(n int) int {
		return int(rapid.Custom(func(t *rapid.T) (bits uint64) {
			for span := 1; span < n*16; span *= 2 {
				if bits *= 2; bit.Draw(t, "bit") {
					bits++
				}
			}
			return bits
		}).Draw(t, "choice") % uint64(n))
	}
}

func (d *drawer) chance(percent int) bool { return d.below(100) < percent }

func oneOf[T any](d *drawer, options ...T) T { return options[d.below(len(options))] }

func (d *drawer) chooseMix() {
	subset := func(percent int, of func(*verb) bool) (chosen []*verb) {
		for i := range verbs {
			if d.draws(verbs[i].name) && of(&verbs[i]) && d.chance(percent) {
				chosen = append(chosen, &verbs[i])
			}
		}
		return chosen
	}
	for tries := 0; tries < 10 && !slices.ContainsFunc(d.mix, func(v *verb) bool { return v.request != nil }); tries++ {
		d.mix = subset(oneOf(d, 25, 60), func(v *verb) bool {
			return !v.isFault() && !slices.Contains([]string{"request", "delete", "cancel"}, v.name)
		})
	}
	if len(d.mix) == 0 {
		d.mix = append(d.mix, verbNamed("idle"))
	}
	d.faults = subset(oneOf(d, 0, 8, 15, 40), (*verb).isFault)
	d.forced, d.overlaps, d.hurried = oneOf(d, 0, 20, 60), oneOf(d, 0, 30, 70), oneOf(d, 0, 0, 40)
}
