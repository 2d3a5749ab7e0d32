// Package search decides which plans to run, runs them on many goroutines, and shrinks those that fail.
package search

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/run"
	"github.com/driftsim/driftsim/props/internal/state"
)

// A User draws what people do to a resource in one plan.
type User interface {
	Opening() []plan.Step
	Next(last plan.Step) plan.Step
	// Closing may return a step to take the place of the last.
	Closing() (plan.Step, bool)
	// Aim picks an instance, and reports whether it is likely to have a pod.
	Aim() (component string, index int, ok bool)
}

// A Generator draws random plans.
type Generator struct {
	Start plan.Plan
	Steps int
	// Allows reports whether the scenario lets plans have a verb.
	Allows  func(verb string) bool
	NewUser func(dice plan.Dice, draws func(verb string) bool) User
	Survey  Survey
}

// Draw returns the plan that a series of choices leads to.
func (g *Generator) Draw(dice plan.Dice) plan.Plan {
	p := g.Start
	p.Seed = uint64(dice(1 << 30))
	d := &drawer{Generator: g, dice: dice, blind: dice.Chance(5)}
	d.user = g.NewUser(dice, d.draws)
	// Each plan has faults of its own: some bugs need the absence of a kind.
	share := plan.OneOf(dice, 0, 8, 15, 40)
	for _, v := range plan.Verbs {
		if v.Class == plan.Fault && d.draws(v.Name) && dice.Chance(share) {
			d.faults = append(d.faults, v)
		}
	}
	if len(d.faults) > 0 && g.Survey.Database {
		d.failovers = plan.OneOf(dice, 0, 5, 60)
	}
	d.steps = d.user.Opening()
	for len(d.steps) < g.Steps {
		d.steps = append(d.steps, d.next()...)
	}
	p.Steps = d.steps[:g.Steps]
	if last, ok := d.user.Closing(); ok {
		p.Steps[g.Steps-1] = last
	}
	return p
}

// A drawer draws one plan.
type drawer struct {
	*Generator
	dice plan.Dice
	// blind passes over the survey, since an edit may bring what the sample lacks.
	blind  bool
	user   User
	faults []*plan.Verb
	// failovers is the chance of a window at each step, in percent. Some plans are
	// mostly that, since a window shows most in a database that nothing else has upset.
	failovers int
	steps     []plan.Step
	inFlight  bool
}

func (d *drawer) draws(verb string) bool {
	// Only the survey can name a child to delete.
	return d.Allows(verb) && (d.blind && verb != "delete-child" || d.Survey.canStrike(verb))
}

func (d *drawer) next() []plan.Step {
	var last plan.Step
	if len(d.steps) > 0 {
		last = d.steps[len(d.steps)-1]
	}
	switch faulty := len(d.faults) > 0 && last.Verb != "refuse-expansion"; {
	case run.Has(last.Verb, state.Latent) && d.Allows("kill") && d.dice.Chance(50): // it waits for its pod to restart
		return []plan.Step{{Verb: "kill", Component: last.Component, Index: last.Index}}
	case faulty && d.failovers > 0 && d.dice.Chance(d.failovers):
		return d.window()
	case faulty && (d.dice.Chance(30) || d.inFlight && d.dice.Chance(40)): // faults do most harm while something is in flight
		if step, ok := d.fault(plan.OneOf(d.dice, d.faults...)); ok {
			return []plan.Step{step}
		}
	}
	step := d.user.Next(last)
	if plan.VerbNamed(step.Verb).Changes() {
		d.inFlight = step.Overlap
	}
	return []plan.Step{step}
}

// fault draws the arguments, and reports whether there is likely to be anything to strike.
func (d *drawer) fault(v *plan.Verb) (s plan.Step, ok bool) {
	s.Verb, ok = v.Name, true
	for _, p := range v.Params {
		switch p {
		case plan.Instance:
			s.Component, s.Index, ok = d.user.Aim()
		case plan.Duration, plan.Lasting:
			s.Duration = plan.OneOf(d.dice, d.dice.Pause(), d.dice.Pause(), 7*time.Minute) + time.Second
			// Each request would wait hours for an operator that is held.
			if p == plan.Lasting && (v.Takes(plan.Instance) || d.Start.Resource != nil) && d.dice.Chance(20) {
				s.Duration = plan.Held
			}
		case plan.NthWrite:
			s.Count = 1 + d.dice(min(plan.OneOf(d.dice, 4, 16, 32), d.Survey.Writes))
		case plan.Kind:
			kinds := d.Survey.Watched
			s.Kind = plan.OneOf(d.dice, plan.OneOf(d.dice, kinds[:min(4, len(kinds))], kinds)...)
		case plan.Child:
			s.Kind, s.Index = plan.OneOf(d.dice, d.Survey.Replaceable...), d.dice(6)
		}
	}
	return s, ok
}

// The faults of a window, by what they do to a member. The effect is drawn before
// the verb, so that one which few verbs have is as likely as any other.
var (
	appliesLate = []string{"lag"}
	missesLog   = []string{"isolate"}
	fallsSilent = []string{"hang", "drop-dns", "partition-node", "stop-node"}

	dies         = []string{"kill", "crash", "stop-node"}
	servesNobody = []string{"hang", "isolate", "partition-node"}
	servesUnseen = []string{"drop-dns"}
)

// window draws a failover at a bad time: while the other members are behind or out of reach, or with a second fault in its midst.
func (d *drawer) window() (steps []plan.Step) {
	component, _, ok := d.user.Aim()
	var longest time.Duration
	strike := func(index int, verbs []string) {
		verbs = slices.DeleteFunc(slices.Clone(verbs), func(verb string) bool { return !d.draws(verb) })
		if len(verbs) == 0 || !ok {
			return
		}
		s, _ := d.fault(plan.VerbNamed(plan.OneOf(d.dice, verbs...)))
		if s.Component != "" {
			s.Component, s.Index = component, index
		}
		// The members return in any order, and an operator has the time to act on each.
		if s.Duration > 0 || s.Duration == plan.Held && d.dice.Chance(50) {
			s.Duration = time.Duration(120+d.dice(300)) * time.Second
			longest = max(longest, s.Duration)
		}
		steps = append(steps, s)
	}
	one := 1 + d.dice(2)
	first := plan.OneOf(d.dice, appliesLate, missesLog)
	strike(plan.Leader-one, first)
	// What ails one replica, such as load, often ails the next.
	strike(plan.Leader-(3-one), plan.OneOf(d.dice, nil, first, first, fallsSilent, fallsSilent))
	strike(plan.Leader, plan.OneOf(d.dice, dies, servesNobody, servesUnseen))
	if d.dice.Chance(25) {
		strike(plan.Leader-1-d.dice(2), []string{"crash-operator", "lose-reply", "crash", "kill"})
	}
	// What follows comes during the failover, after it, or once all is well again.
	recovered := longest + 2*time.Minute
	return append(steps, plan.Step{Verb: "idle", Duration: plan.OneOf(d.dice, 10*time.Second, time.Minute, recovered, recovered)})
}
