package props

import (
	"cmp"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/driftsim/driftsim/model"
)

const defaultSteps = 10

// Plans returns a generator of the scenario's plans.
func (s Scenario) Plans() *rapid.Generator[Plan] {
	return rapid.Custom(func(t *rapid.T) Plan {
		d := &drawer{T: t, cluster: s.Cluster}
		plan := Plan{Seed: uint64(d.below(1 << 30)), Cluster: s.Cluster}
		d.chooseMix()
		// Past ten, names no longer sort as ordinals do. Such runs are slow, and so rare.
		if d.chance(2) {
			d.grown = oneOf(d, s.Cluster.Spec.Components...).Name
			d.mix = append(d.mix, verbNamed("scale-in"), verbNamed("scale-in"))
			plan.Steps = append(plan.Steps, Step{verb: "scale-to", component: d.grown, count: 11 + d.below(2)})
		}
		for len(plan.Steps) < cmp.Or(s.Steps, defaultSteps) {
			plan.Steps = append(plan.Steps, d.step())
		}
		// Nothing is left to try after a deletion, so it comes last.
		if d.chance(10) {
			plan.Steps[len(plan.Steps)-1] = Step{verb: "delete", policy: oneOf(d, policies...)}
		}
		return plan
	})
}

// A drawer draws one plan.
type drawer struct {
	*rapid.T
	cluster *model.Cluster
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

// below draws evenly. rapid's integers lean towards small values, to suit a
// shrinker that plans do not use.
func (d *drawer) below(n int) int {
	return int(rapid.Custom(func(t *rapid.T) (bits uint64) {
		for span := 1; span < n*16; span *= 2 {
			if bits *= 2; bit.Draw(t, "bit") {
				bits++
			}
		}
		return bits
	}).Draw(d.T, "choice") % uint64(n))
}

func (d *drawer) chance(percent int) bool { return d.below(100) < percent }

func oneOf[T any](d *drawer, options ...T) T { return options[d.below(len(options))] }

func (d *drawer) chooseMix() {
	subset := func(percent int, of func(*verb) bool) (chosen []*verb) {
		for i := range verbs {
			if of(&verbs[i]) && d.chance(percent) {
				chosen = append(chosen, &verbs[i])
			}
		}
		return chosen
	}
	for !slices.ContainsFunc(d.mix, func(v *verb) bool { return v.request != nil }) {
		d.mix = subset(oneOf(d, 25, 60), func(v *verb) bool {
			return !v.isFault() && !slices.Contains([]string{"request", "delete", "cancel"}, v.name)
		})
	}
	d.faults = subset(oneOf(d, 0, 8, 15, 40), (*verb).isFault)
	d.forced, d.overlaps, d.hurried = oneOf(d, 0, 20, 60), oneOf(d, 0, 30, 70), oneOf(d, 0, 0, 40)
}

func (d *drawer) step() Step {
	// A fault that waits for something often gets it next.
	if stunt := d.stunt; stunt != nil {
		if d.stunt = nil; d.chance(60) {
			d.latent = stunt
			return Step{verb: "expand", component: stunt.component, count: 1}
		}
	}
	if latent := d.latent; latent != nil {
		if d.latent = nil; d.chance(50) {
			return Step{verb: "kill", component: latent.component, index: latent.index}
		}
	}
	v := oneOf(d, d.mix...)
	// Second thoughts come while something is in flight.
	if d.inFlight && d.chance(15) {
		v = verbNamed(oneOf(d, "cancel", "revert"))
	}
	// Writes are what a fault can lose.
	if len(d.faults) > 0 && d.chance(10) {
		v = verbNamed("write")
	}
	// Faults do most harm while something is in flight.
	if len(d.faults) > 0 && (d.chance(30) || d.inFlight && d.chance(40)) {
		v = oneOf(d, d.faults...)
	}
	s := Step{verb: v.name}
	// A stopped cluster refuses nearly everything, so it is usually started again soon.
	if d.stopped != "" && d.chance(70) {
		v, s.verb, s.component = verbNamed("start"), "start", d.stopped
	} else {
		d.fill(&s, v)
	}
	d.follow(&s)
	if v.request != nil {
		if s.force = d.chance(d.forced); d.chance(d.hurried) {
			s.deadline = oneOf(d, 10*time.Second, 30*time.Second, 2*time.Minute)
		}
		if d.chance(d.hurried / 2) {
			s.timeout = oneOf(d, 20*time.Second, 2*time.Minute, 15*time.Minute)
		}
	}
	if v.changes() {
		s.overlap = d.chance(d.overlaps)
		if d.inFlight = s.overlap; s.overlap {
			s.next = d.pause()
		}
	}
	return s
}

// follow updates the guesses, and turns many a step that would find nothing to
// act on into the one that prepares for it.
func (d *drawer) follow(s *Step) {
	switch shrinks := s.verb == "scale-in" || s.verb == "offline"; {
	case shrinks && d.grown == "" && d.chance(40):
		*s = Step{verb: "scale-out", component: s.component, count: 1}
	case shrinks && d.grown != "" && d.chance(70):
		s.component, d.grown = d.grown, ""
	case s.verb == "online" && d.offline == "":
		s.verb = oneOf(d, "offline", "rebuild")
	case s.verb == "online":
		s.component, d.offline = d.offline, ""
	case s.verb == "unexpose" && d.exposed == "":
		s.verb = "expose"
	case s.verb == "unexpose":
		s.component, d.exposed = d.exposed, ""
	case verbNamed(s.verb).has(latent):
		d.latent = s
	case verbNamed(s.verb).has(stunts):
		d.stunt = s
	}
	switch s.verb {
	case "expose":
		d.exposed = s.component
	case "scale-out", "online":
		d.grown = s.component
	case "offline", "rebuild":
		d.offline = s.component
	case "stop":
		if d.stopped == "" {
			d.stopped = s.component
		} else {
			d.stopped = everything
		}
	case "start":
		if s.component == d.stopped || s.component == everything {
			d.stopped = ""
		}
	}
}
