package props

import (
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
	case during && builtIn(invariant):
		return direct(harm, h.calling)
	case during:
		return direct("It first failed right after this call", h.calling)
	}

	const omission = "No call broke it at that moment"
	if wrote := h.last(func(call *event) bool { return call.status }); invariant == truthfulStatus && wrote != nil {
		return blame{lead: omission + ". The status stands as it was last written", calls: []*event{wrote}}
	}
	if calls := h.lastActsOn(message); calls != nil {
		return blame{lead: omission + ". The operator's last act on what it names", calls: calls}
	}
	if call := h.last(func(*event) bool { return true }); call != nil {
		return blame{lead: omission + ". The operator's last act of all", calls: []*event{call}}
	}
	return blame{lead: "The operator had written nothing"}
}

// last returns the latest call that matches, or nil.
func (h *history) last(match func(*event) bool) *event {
	for _, e := range slices.Backward(h.log) {
		if e.object != "" && match(e) {
			return e
		}
	}
	return nil
}

var word = regexp.MustCompile(`[\pL\pN-]+`)

// mentions reports whether a name stands in a text as a whole word.
func mentions(text, name string) bool {
	return strings.Contains(text, name) && slices.Contains(word.FindAllString(text, -1), name)
}

// lastActsOn returns the last call on each of the first two objects that a message names.
// A name is a pod's unless the word before it says otherwise, as in "budget db" or "claim data-db-0".
func (h *history) lastActsOn(message string) (calls []*event) {
	kinds := map[string]string{"budget": "PodDisruptionBudget", "claim": "PersistentVolumeClaim", "request": "OpsRequest", "Service": "Service"}
	words := word.FindAllString(message, -1)
	for i, name := range words {
		kind := kinds[words[max(i-1, 0)]]
		call := h.last(func(call *event) bool {
			if kind != "" {
				return call.object == kind+"/"+name
			}
			// A statement may run on one pod and be about another.
			return call.object == "Pod/"+name || strings.HasPrefix(call.object, "Pod/") && h.isInstance(name) && mentions(call.what, name)
		})
		if call != nil && len(calls) < 2 && !slices.Contains(calls, call) {
			calls = append(calls, call)
		}
	}
	return calls
}

func (h *history) isInstance(name string) bool {
	return slices.ContainsFunc(h.scenes, func(v view) bool { return v.pods[name] != nil })
}

func (b blame) String() string {
	switch {
	case b.lead == "":
		return ""
	case b.calls == nil:
		return "  " + b.lead + ".\n"
	}
	lines := []string{"  " + b.lead + ":"}
	for _, call := range b.calls {
		lines = append(lines, "    "+clock(call.at)+"  "+call.what)
		for _, frame := range call.stack() {
			lines = append(lines, "      "+frame)
		}
	}
	return paragraphs(lines)
}

// stack returns where the operator made a call, innermost first. Of several
// frames in a row in one file, which is how wrappers look, it keeps the first and the last.
func (e *event) stack() []string {
	const most = 6
	var rows [][]string
	for i, frame := range e.callers {
		within := i > 0 && i < len(e.callers)-1 && e.callers[i-1].File == frame.File && e.callers[i+1].File == frame.File
		if !within && len(rows) < most {
			rows = append(rows, []string{"at " + place(frame), path.Base(frame.Function)})
		}
	}
	return align(rows, "  ")
}

// place names a file by its folder alone, so that a report reads the same on any machine.
func place(frame runtime.Frame) string {
	return fmt.Sprintf("%s/%s:%d", path.Base(path.Dir(frame.File)), path.Base(frame.File), frame.Line)
}
