package check

import (
	"path"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// Panics finds those that a manager recovers from.
func Panics(_ *state.State, e sim.Entry, sheet *Sheet) {
	if e.Verb == sim.VerbPanic {
		Panicked(sheet, e.Actor+" panicked: "+e.Detail+"\n"+e.Stack)
	}
}

// Panicked breaks the rule with a text that ends in a goroutine's stack. The key is where the operator's code was.
func Panicked(sheet *Sheet, text string) {
	head, stack, _ := strings.Cut(text, "\ngoroutine ")
	// What stands above the last call of panic is the recovery.
	lines := strings.Split(stack, "\n")
	for i, line := range slices.Backward(lines) {
		if strings.HasPrefix(line, "panic(") {
			lines = lines[i+1:]
			break
		}
	}
	var frames []string
	for i := 1; i+1 < len(lines); i += 2 {
		function, place := lines[i], strings.Fields(lines[i+1] + " ?")[0]
		if strings.HasPrefix(function, "sigs.k8s.io/controller-runtime/pkg/internal/") || strings.Contains(function, "driftsim/sim/internal/host") {
			break
		}
		if !strings.HasPrefix(function, "runtime.") {
			function = function[:max(0, strings.LastIndexByte(function, '('))] // its arguments are addresses
			frames = append(frames, path.Base(path.Dir(place))+"/"+path.Base(place)+"  "+path.Base(function))
		}
	}
	v := sheet.Break(Panic, state.Ref{}, "%s", strings.Join(append([]string{strings.TrimSpace(head)}, frames...), "\n      at "))
	if len(frames) > 0 {
		v.Key = frames[0]
	}
}

// Rights finds what the operator's RBAC refuses it.
type Rights struct {
	// AtStart are the refusals from before the run. They are one finding, since which comes first is chance.
	AtStart []sim.Entry
}

func (c Rights) Observe(_ *state.State, e sim.Entry, sheet *Sheet) {
	if e.Verb != sim.VerbForbidden {
		return
	}
	if c.judgeStart(sheet); !slices.ContainsFunc(c.AtStart, func(early sim.Entry) bool { return early.Subject == e.Subject }) {
		v := sheet.Break(Forbidden, state.Ref{}, "%s", e.Detail)
		v.Key, v.Headline = e.Subject, "the operator's RBAC does not let it "+e.Subject
	}
}

func (c Rights) AtRest(s *state.State, _ Phase, sheet *Sheet) {
	if s.World.EnforcesRBAC() {
		sheet.Run(Forbidden)
		c.judgeStart(sheet)
	}
}

func (c Rights) judgeStart(sheet *Sheet) {
	if len(c.AtStart) == 0 {
		return
	}
	var refusals []string
	for _, e := range c.AtStart {
		refusals = append(refusals, e.Detail)
	}
	slices.Sort(refusals)
	v := sheet.Break(Forbidden, state.Ref{}, "%s", strings.Join(refusals, "\n  and "))
	v.Key, v.Headline = "start", "the operator's RBAC refuses what it asks for as it starts"
}

// Settled judges how the wait for rest ended.
func Settled(s *state.State, sheet *Sheet) {
	sheet.Run(Rest)
	if s.Restless != nil {
		sheet.Break(Rest, s.Ref, "%v", s.Restless)
		return
	}
	sheet.Run(Failing)
	for _, failure := range s.World.Failures() {
		if !strings.HasPrefix(failure.Message, "panic: ") { // which has its own rule
			sheet.Break(Failing, s.Ref, "%v: %s: %s", sim.ErrFailing, failure.Actor, failure.Message).Key = Gist(s, failure.Message)
		}
	}
}
