package cluster

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/plan"
)

// Kinds are those whose cache may lag, the likeliest first.
var Kinds = []string{"Pod", "PersistentVolumeClaim", "Cluster", "OpsRequest", "Service", "Secret", "ConfigMap", "Node", "PodDisruptionBudget"}

// A User draws the requests and edits of one plan.
type User struct {
	dice       plan.Dice
	draws      func(verb string) bool
	components []model.ComponentSpec
	actions    [][]plan.Step
	// Each plan has a mix of its own: some bugs need the absence of a kind of step.
	mix                       []*plan.Verb
	forced, overlaps, hurried int // in percent
	// Guesses at what the steps so far have done, so that later ones have something to act on.
	stopped, offline, grown, exposed string // a component
	inFlight                         bool
}

// NewUser is told which steps it may draw, beside the scenario's actions.
func NewUser(c *model.Cluster, actions [][]plan.Step, dice plan.Dice, draws func(verb string) bool) *User {
	u := &User{dice: dice, draws: draws, components: c.Spec.Components, actions: actions}
	for tries := 0; tries < 10 && !slices.ContainsFunc(u.mix, func(v *plan.Verb) bool { return v.Class == plan.Request }); tries++ {
		share := plan.OneOf(dice, 25, 60)
		u.mix = slices.DeleteFunc(slices.Clone(plan.Verbs), func(v *plan.Verb) bool {
			drawnApart := v.Class == plan.Fault || v.Class == plan.Action || slices.Contains([]string{"request", "delete", "cancel"}, v.Name)
			return drawnApart || !draws(v.Name) || !dice.Chance(share)
		})
	}
	if len(u.mix) == 0 {
		u.mix = append(u.mix, plan.VerbNamed("idle"))
	}
	u.forced, u.overlaps, u.hurried = plan.OneOf(dice, 0, 20, 60), plan.OneOf(dice, 0, 30, 70), plan.OneOf(dice, 0, 0, 40)
	return u
}

// Opening may scale past ten, where names no longer sort as ordinals do. Such runs are slow, and so rare.
func (u *User) Opening() []plan.Step {
	if !u.draws("scale-to") || !u.draws("scale-in") || !u.dice.Chance(2) {
		return nil
	}
	u.grown = plan.OneOf(u.dice, u.components...).Name
	u.mix = append(u.mix, plan.VerbNamed("scale-in"), plan.VerbNamed("scale-in"))
	return []plan.Step{{Verb: "scale-to", Component: u.grown, Count: 11 + u.dice(2)}}
}

// Closing may end the plan with a deletion, after which nothing is left to try.
func (u *User) Closing() (plan.Step, bool) {
	return plan.Step{Verb: "delete", Text: string(plan.OneOf(u.dice, plan.Policies...))}, u.draws("delete") && u.dice.Chance(10)
}

// Aim picks an instance, unless its component is thought to be stopped.
func (u *User) Aim() (component string, index int, ok bool) {
	spec := plan.OneOf(u.dice, u.components...)
	index = u.dice(int(spec.Replicas) + 1)
	if u.dice.Chance(30) {
		index = plan.Leader
	}
	return spec.Name, index, u.stopped != spec.Name && u.stopped != plan.Everything
}

// Next draws a step that is no fault.
func (u *User) Next(last plan.Step) (s plan.Step) {
	switch {
	case last.Verb == "refuse-expansion" && u.dice.Chance(70): // which waits for just that
		s = plan.Step{Verb: "expand", Component: last.Component, Count: 1}
	case u.stopped != "" && u.dice.Chance(70): // a stopped cluster refuses nearly everything, so it is usually started again soon
		s = plan.Step{Verb: "start", Component: u.stopped}
	case len(u.actions) > 0 && u.dice.Chance(30):
		s = plan.OneOf(u.dice, plan.OneOf(u.dice, u.actions...)...)
	case u.inFlight && u.draws("cancel") && u.dice.Chance(15): // second thoughts
		s = plan.Step{Verb: plan.OneOf(u.dice, "cancel", "revert")}
	default:
		s = u.fill(plan.OneOf(u.dice, u.mix...))
	}
	u.prepare(&s)
	v := plan.VerbNamed(s.Verb)
	if v.Class != plan.Action && !u.draws(v.Name) { // it has been turned into one that is left out
		return plan.Step{Verb: "idle", Duration: time.Second}
	}
	u.guess(s)
	if v.Class == plan.Request {
		u.hurry(&s)
	}
	if v.Changes() {
		s.Overlap = u.dice.Chance(u.overlaps)
		u.inFlight = s.Overlap
	}
	if s.Overlap {
		s.Next = u.dice.Pause()
	}
	return s
}

func (u *User) hurry(s *plan.Step) {
	s.Force = u.dice.Chance(u.forced)
	if u.dice.Chance(u.hurried) {
		s.Deadline = plan.OneOf(u.dice, 10*time.Second, 30*time.Second, 2*time.Minute)
	}
	if u.dice.Chance(u.hurried / 2) {
		s.Timeout = plan.OneOf(u.dice, 20*time.Second, 2*time.Minute, 15*time.Minute)
	}
}

// prepare turns many a step that would find nothing to act on into the one that prepares for it.
func (u *User) prepare(s *plan.Step) {
	switch shrinks := s.Verb == "scale-in" || s.Verb == "offline"; {
	case shrinks && u.grown == "" && u.dice.Chance(40):
		*s = plan.Step{Verb: "scale-out", Component: s.Component, Count: 1}
	case shrinks && u.grown != "" && u.dice.Chance(70):
		s.Component, u.grown = u.grown, ""
	case s.Verb == "online" && u.offline == "":
		s.Verb = plan.OneOf(u.dice, "offline", "rebuild")
	case s.Verb == "online":
		s.Component, u.offline = u.offline, ""
	case s.Verb == "unexpose" && u.exposed == "":
		s.Verb = "expose"
	case s.Verb == "unexpose":
		s.Component, u.exposed = u.exposed, ""
	}
}

func (u *User) guess(s plan.Step) {
	switch s.Verb {
	case "expose":
		u.exposed = s.Component
	case "scale-out", "online":
		u.grown = s.Component
	case "offline", "rebuild":
		u.offline = s.Component
	case "stop":
		if u.stopped == "" {
			u.stopped = s.Component
		} else {
			u.stopped = plan.Everything
		}
	case "start":
		if s.Component == u.stopped || s.Component == plan.Everything {
			u.stopped = ""
		}
	}
}

// fill draws the arguments.
func (u *User) fill(v *plan.Verb) plan.Step {
	s, component := plan.Step{Verb: v.Name}, plan.OneOf(u.dice, u.components...)
	for _, p := range v.Params {
		switch p {
		case plan.Component:
			s.Component = component.Name
			if (v.Name == "stop" || v.Name == "start") && u.dice.Chance(75) {
				s.Component = plan.Everything
			}
		case plan.Instance:
			s.Component, s.Index, _ = u.Aim()
		case plan.Count:
			s.Count = plan.OneOf(u.dice, 1, 1, 1, 2)
			if v.Name == "scale-to" {
				s.Count = u.replicas(component)
			}
		case plan.Wait:
			s = u.dice.Idle()
		case plan.CPU:
			s.CPU = u.cpu()
		case plan.Memory:
			s.Memory = u.memory()
		case plan.Setting:
			s.Text = plan.Parameter + "=" + plan.OneOf(u.dice, "", "200", "500", "1000")
		case plan.Edits:
			s.Text = u.edits(component)
		}
	}
	return s
}

func (u *User) replicas(component model.ComponentSpec) int {
	return 1 + u.dice(int(component.Replicas)+2)
}
func (u *User) memory() string { return plan.OneOf(u.dice, "2Gi", "4Gi", "8Gi", "16Gi") }

func (u *User) cpu() string {
	if u.dice.Chance(10) {
		return "100" // no default node has room
	}
	return plan.OneOf(u.dice, "500m", "1", "2", "4")
}

func (u *User) edits(component model.ComponentSpec) string {
	var chosen []string
	for len(chosen) == 0 {
		for _, edit := range [...]string{
			"replicas=" + strconv.Itoa(u.replicas(component)), "cpu=" + u.cpu(), "memory=" + u.memory(),
			"grow=1", plan.Parameter + "=" + plan.OneOf(u.dice, "200", "500"), "version=next",
		} {
			if u.dice.Chance(30) {
				chosen = append(chosen, edit)
			}
		}
	}
	return strings.Join(chosen, ",")
}
