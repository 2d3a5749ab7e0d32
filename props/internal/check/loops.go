package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// So many updates of one object, so fast and with no change in any pod, are a loop.
const (
	loopLength = 200
	loopPeriod = 250 * time.Millisecond
	// So are so many restarts, though the pods do change.
	loopRestarts = 30
)

// Loops finds an update that each pass makes, and that starts the next.
type Loops struct {
	streaks map[state.Ref]streak
	last    sim.Entry
	// restarts counts the rollouts of each workload that only an annotation started, since the user or a fault last did anything.
	restarts map[state.Ref]int
}

// A streak counts the updates of one object: all of them, and the fast ones since some time.
type streak struct {
	all, fast int
	since     time.Duration
}

func (l *Loops) Observe(_ *state.State, e sim.Entry, sheet *Sheet) {
	if e.Kind.Kind == state.KindPod && !e.ByOperator() {
		clear(l.streaks)
	}
	if state.ByUser(e) || e.Verb == sim.VerbFault {
		clear(l.restarts)
	}
	if !e.ByOperator() || e.Verb != sim.VerbUpdate || e.IsChatter() {
		return
	}
	if l.streaks == nil {
		l.streaks, l.restarts = map[state.Ref]streak{}, map[state.Ref]int{}
		sheet.Run(Loop)
	}
	ref := state.RefOf(e)
	if onlyRestarts(e) {
		l.restarts[ref]++
	}
	run := l.streaks[ref]
	if run.fast == 0 || e.At-run.since > loopLength*loopPeriod {
		run.fast, run.since = 0, e.At
	}
	run.all, run.fast = run.all+1, run.fast+1
	l.streaks[ref], l.last = run, e
	if run.fast == loopLength || l.restarts[ref] == loopRestarts {
		Looping(sheet, e)
	}
}

func onlyRestarts(update sim.Entry) bool {
	was, _, isWorkload := state.Replicas(update.Old)
	is, _, _ := state.Replicas(update.New)
	return isWorkload && was == is && update.Old.GetGeneration() != update.New.GetGeneration() &&
		strings.HasPrefix(changedField(update.Old, update.New), "spec.template.metadata.annotations.")
}

// AtRest finds a loop of slow passes. It differs from a heartbeat in leaving the operator no rest.
func (l *Loops) AtRest(s *state.State, _ Phase, sheet *Sheet) {
	if s.Restless != nil && l.last.New != nil && l.streaks[state.RefOf(l.last)].all >= loopLength && s.Now()-l.last.At < time.Minute {
		Looping(sheet, l.last)
	}
}

// Looping breaks the rule for an update that is known to start the next.
func Looping(sheet *Sheet, update sim.Entry) {
	ref, field := state.RefOf(update), changedField(update.Old, update.New)
	sheet.Break(Loop, ref, "each pass changes %s of %s, which starts the next, so the operator never rests", field, Noun(ref)).Key = ref.Kind
}

func changedField(before, after client.Object) string {
	values := map[string]string{}
	state.Leaves(state.Content(before), nil, func(path []string, value any) { values[strings.Join(path, ".")] = fmt.Sprint(value) })
	changed := "a field"
	state.Leaves(state.Content(after), nil, func(path []string, value any) {
		field := strings.Join(path, ".")
		server := path[0] == "metadata" && !slices.Contains([]string{"labels", "annotations", "finalizers"}, path[1])
		if !server && values[field] != fmt.Sprint(value) {
			changed = field
		}
	})
	return changed
}
