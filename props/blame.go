package props

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/sim"
)

// A blame is what the history can tell of the operator's part in a breach.
type blame struct {
	lead  string
	calls []*event
	// direct means that the one call is known to have caused it. Otherwise the calls are only the last ones.
	direct bool
}

// blame must be called at the moment of the breach.
func (j *judge) blame(invariant, message string) blame {
	h := j.history
	if h == nil || h.during.Verb == sim.VerbPanic { // which has its own stack
		return blame{}
	}
	const harm = "The call that did the harm"
	direct := func(lead string, call *event) blame { return blame{lead, []*event{call}, true} }
	deletion := h.deleted[strings.TrimPrefix(h.during.Subject, "Disk/")]
	switch during := h.during.Verb != "" && h.calling != nil; {
	case invariant == durability && h.during.Verb == sim.VerbDestroy && deletion != nil:
		return direct(harm, deletion)
	case during && invariant == truthfulStatus:
		return direct("The status write that was not true", h.calling)
	// Without parking, several calls may be over before the judge sees the first.
	case during && j.scenario.World.NoParking:
		return blame{lead: "It broke during one of the operator's calls; with NoParking, nothing tells which"}
	case during && invariant == convergence:
		_, earlier := h.lastActsOn(message)
		return blame{lead: "The cause lies before the write that ended the request, which is the last of these", calls: h.inOrder(append(earlier, h.calling))}
	case during && builtIn(invariant):
		return direct(harm, h.calling)
	case during:
		return direct("It first failed right after this call", h.calling)
	}

	const omission = "No call broke it at that moment"
	if wrote := h.last(func(call *event) bool { return call.status }); invariant == truthfulStatus && wrote != nil {
		return blame{lead: omission + ". The status stands as it was last written", calls: []*event{wrote}}
	}
	if names, calls := h.lastActsOn(message); names != nil {
		return blame{lead: omission + ". What the operator last did to " + strings.Join(names, " and "), calls: calls}
	}
	if calls := h.lastActs(3); len(calls) > 0 {
		return blame{lead: omission + ". What the operator did last", calls: calls}
	}
	return blame{lead: "The operator had written nothing"}
}

// last returns the latest call that matches, or nil.
func (h *history) last(match func(*event) bool) *event {
	for _, e := range slices.Backward(h.log) {
		if (e.object != "" || e.sent) && match(e) {
			return e
		}
	}
	return nil
}

// lastActs returns the last call on each of n objects. The very last is often only a status write.
func (h *history) lastActs(n int) (calls []*event) {
	for range n {
		if call := h.last(func(e *event) bool {
			return !slices.ContainsFunc(calls, func(later *event) bool { return later.object == e.object })
		}); call != nil {
			calls = append(calls, call)
		}
	}
	return h.inOrder(calls)
}

// inOrder sorts calls by time, and keeps each once.
func (h *history) inOrder(calls []*event) []*event {
	return slices.DeleteFunc(slices.Clone(h.log), func(e *event) bool { return !slices.Contains(calls, e) })
}

var word = regexp.MustCompile(`[\pL\pN-]+`)

// mentions reports whether a name stands in a text as a whole word.
func mentions(text, name string) bool {
	return strings.Contains(text, name) && slices.Contains(word.FindAllString(text, -1), name)
}

// lastActsOn returns the first two objects in a message that the operator has touched, and
// its last write to each. For a pod it adds any later statement or command on it or about it.
// A name is a pod's unless the word before it says otherwise, as in "budget db" or "claim data-db-0".
func (h *history) lastActsOn(message string) (names []string, calls []*event) {
	kinds := map[string]string{"budget": "PodDisruptionBudget", "claim": "PersistentVolumeClaim", "request": "OpsRequest", "Service": "Service"}
	words := word.FindAllString(message, -1)
	for i, name := range words {
		kind := cmp.Or(kinds[words[max(i-1, 0)]], "Pod")
		if len(names) == 2 || slices.Contains(names, name) || kind == "Pod" && !h.isInstance(name) {
			continue
		}
		written := func(call *event) bool { return call.object == kind+"/"+name }
		told := func(call *event) bool { return kind == "Pod" && call.sent && mentions(call.what, name) }
		if last := h.last(func(call *event) bool { return written(call) || told(call) }); last != nil {
			names, calls = append(names, name), append(calls, last, h.last(written))
		}
	}
	return names, h.inOrder(calls)
}

func (h *history) isInstance(name string) bool {
	return slices.ContainsFunc(h.scenes, func(v view) bool { return v.pods[name] != nil })
}

// describe leaves out the stacks of the calls that have been told, and adds its own to those.
func (b blame) describe(told map[*event]bool) string {
	switch {
	case b.lead == "":
		return ""
	case b.calls == nil:
		return "  " + b.lead + ".\n"
	}
	lines := []string{"  " + b.lead + ":"}
	for _, call := range b.calls {
		lines = append(lines, "    "+clock(call.at)+"  "+call.what)
		if told[call] {
			continue
		}
		told[call] = true
		for _, frame := range call.stack() {
			lines = append(lines, "      "+frame)
		}
	}
	return paragraphs(lines)
}

// stack returns where the operator made a call, innermost first. Of several
// frames in a row in one file, which is how wrappers look, it keeps the first and the last.
func (e *event) stack() []string {
	const most = 4
	// Of a closure and the function around it on one line, the function stays.
	frames := slices.Clone(e.callers)
	slices.Reverse(frames)
	frames = slices.CompactFunc(frames, func(a, b runtime.Frame) bool { return a.File == b.File && a.Line == b.Line })
	slices.Reverse(frames)
	var rows [][]string
	for i, frame := range frames {
		within := i > 0 && i < len(frames)-1 && frames[i-1].File == frame.File && frames[i+1].File == frame.File
		if _, function, _ := strings.Cut(path.Base(frame.Function), "."); !within {
			rows = append(rows, []string{"at " + place(frame), function})
		}
	}
	rows = slices.CompactFunc(rows, slices.Equal)
	return align(rows[:min(len(rows), most)], "  ")
}

// place names a file by its folder alone, so that a report reads the same on any machine.
func place(frame runtime.Frame) string {
	return fmt.Sprintf("%s/%s:%d", path.Base(path.Dir(frame.File)), path.Base(frame.File), frame.Line)
}
