package check

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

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

// So many updates of one object, so fast and with no change in any pod, are a loop.
const (
	loopLength = 200
	loopPeriod = 250 * time.Millisecond
)

// Loops finds an update that each pass makes, and that starts the next.
type Loops struct{ streaks map[state.Ref]streak }

type streak struct {
	updates int
	since   time.Duration
}

func (l *Loops) Observe(_ *state.State, e sim.Entry, sheet *Sheet) {
	if e.Kind.Kind == state.KindPod && !e.ByOperator() {
		clear(l.streaks)
	}
	if !e.ByOperator() || e.Verb != sim.VerbUpdate || e.Kind.Kind == "Event" {
		return
	}
	if l.streaks == nil {
		l.streaks = map[state.Ref]streak{}
		sheet.Run(Loop)
	}
	ref := state.RefOf(e)
	run := l.streaks[ref]
	if run.updates == 0 || e.At-run.since > loopLength*loopPeriod {
		run = streak{since: e.At}
	}
	run.updates++
	l.streaks[ref] = run
	if run.updates == loopLength {
		Looping(sheet, e)
	}
}

func (*Loops) AtRest(*state.State, Phase, *Sheet) {}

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
