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
		for range cmp.Or(s.Steps, defaultSteps) {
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
	mix, faults      []*verb
	forced, overlaps int // in percent
	// Guesses at what the steps so far have done, so that later ones have something to act on.
	stopped, offline, grown string // a component
	latent                  *Step  // a fault that waits for its pod to restart
	inFlight                bool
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
		d.mix = subset(60, func(v *verb) bool { return !v.isFault() && v.name != "request" && v.name != "delete" })
	}
	d.faults = subset(oneOf(d, 0, 15, 30, 60), (*verb).isFault)
	d.forced, d.overlaps = oneOf(d, 0, 20, 60), oneOf(d, 0, 30, 70)
}

func (d *drawer) step() Step {
	if latent := d.latent; latent != nil {
		if d.latent = nil; d.chance(50) {
			return Step{verb: "kill", component: latent.component, index: latent.index}
		}
	}
	v := oneOf(d, d.mix...)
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
		s.force, s.overlap = d.chance(d.forced), d.chance(d.overlaps)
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
	}
	switch s.verb {
	case "bad-image", "fail-mount", "stick-volume", "cordon":
		d.latent = s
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

// fill draws the arguments.
func (d *drawer) fill(s *Step, v *verb) {
	component := oneOf(d, d.cluster.Spec.Components...)
	for _, p := range v.params {
		switch p.usage {
		case componentParam.usage:
			if s.component = component.Name; (v.name == "stop" || v.name == "start") && d.chance(75) {
				s.component = everything
			}
		case instanceParam.usage:
			if s.component, s.index = component.Name, d.below(int(component.Replicas)+1); d.chance(20) {
				s.index = leader
			}
		case countParam.usage:
			if s.count = oneOf(d, 1, 1, 1, 2); v.name == "scale-to" {
				s.count = 1 + d.below(int(component.Replicas)+2)
			}
		case durationParam.usage:
			s.duration = oneOf(d, d.pause(), d.pause(), 5*time.Minute, 20*time.Minute) + time.Second
		case spellParam.usage, lastsParam.usage:
			if s.duration = oneOf(d, d.pause(), d.pause(), 7*time.Minute) + time.Second; p.usage == lastsParam.usage && d.chance(20) {
				s.duration = held
			}
		case writeParam.usage:
			s.count = 1 + d.below(oneOf(d, 4, 16, 32))
		case kindParam.usage:
			s.kind = oneOf(d, oneOf(d, cachedKinds[:4]...), oneOf(d, cachedKinds...))
		case cpuParam.usage:
			// No default node has room for the last.
			if s.cpu = oneOf(d, "500m", "1", "2", "4"); d.chance(10) {
				s.cpu = "100"
			}
		case memoryParam.usage:
			s.memory = oneOf(d, "2Gi", "4Gi", "8Gi", "16Gi")
		}
	}
}

// pause is on the scale of a call, of a pod's start, or of a drain.
func (d *drawer) pause() time.Duration {
	return time.Duration(d.below(oneOf(d, 1, 10, 60, 300))) * time.Second
}
