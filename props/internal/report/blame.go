package report

import (
	"fmt"
	"math"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// A blame is what the record can tell of the operator's part in a breach.
type blame struct {
	lead  string
	calls []*event
	// direct means that the one call is known to have caused it. Otherwise the calls are only the last ones.
	direct bool
}

// blame finds the operator's part in a violation. during is the entry at which it broke, if it did at one.
func (r *Record) blame(v check.Violation, during sim.Entry) blame {
	const harm = "The call that did the harm"
	direct := func(lead string, call *event) blame { return blame{lead, []*event{call}, true} }
	deletion := r.deleted[strings.TrimPrefix(during.Subject, "Disk/")]
	cause := r.last(func(call *event) bool { return call.entry <= v.Cause })
	switch inCall := during.Verb != "" && r.calling != nil; {
	case v.Rule == check.Panic, v.Rule == check.Exit, v.Rule == check.Goroutines: // which have their own stacks
		return blame{}
	case cause != nil && aboutStatus(v):
		return direct("The status write that was not true", cause)
	case cause != nil && cause.entry == v.Cause:
		return direct(harm, cause)
	case cause != nil:
		return blame{lead: "The operator's last acts before that", calls: r.lastActs(3, v.Cause)}
	case v.Rule == check.LostWrite && during.Verb == sim.VerbDestroy && deletion != nil:
		return direct(harm, deletion)
	case inCall && aboutStatus(v):
		return direct("The status write that was not true", r.calling)
	// Without parking, several calls may be over before the first is seen.
	case inCall && r.noParking:
		return blame{lead: "It broke during one of the operator's calls; with NoParking, nothing tells which"}
	case inCall && (v.Rule == check.Grounds || v.Rule == check.Request):
		return blame{lead: "The cause lies before the write that ended the request, which is the last of these", calls: r.lastActs(3, math.MaxInt)}
	case inCall && check.IsOwn(v.Rule):
		return direct("It first failed right after this call", r.calling)
	case inCall && v.Rule != check.Failover:
		return direct(harm, r.calling)
	}
	return r.omission(v)
}

func (r *Record) omission(v check.Violation) blame {
	const lead = "No call broke it at that moment"
	if wrote := r.last(func(call *event) bool { return call.status }); aboutStatus(v) && wrote != nil {
		return blame{lead: lead + ". The status stands as it was last written", calls: []*event{wrote}}
	}
	if names, calls := r.lastActsOn(v.Objects); names != nil {
		return blame{lead: lead + ". What the operator last did to " + strings.Join(names, " and "), calls: calls}
	}
	if calls := r.lastActs(3, math.MaxInt); len(calls) > 0 {
		return blame{lead: lead + ". What the operator did last", calls: calls}
	}
	return blame{lead: "The operator had written nothing"}
}

func aboutStatus(v check.Violation) bool { return v.Invariant == check.InvariantOf(check.Ready) }

// isAbout reports whether a violation is about an object of that name, or about a claim that is named after it.
func isAbout(v check.Violation, name string) bool {
	return slices.ContainsFunc(v.Objects, func(ref state.Ref) bool {
		return ref.Name == name || ref.Kind == state.KindClaim && strings.HasSuffix(ref.Name, "-"+name)
	})
}

// last returns the latest call that matches, or nil.
func (r *Record) last(match func(*event) bool) *event {
	for _, e := range slices.Backward(r.log) {
		if (e.object != "" || e.sent) && match(e) {
			return e
		}
	}
	return nil
}

// lastActs returns the last call on each of n objects, up to an entry. The very last is often only a status write.
func (r *Record) lastActs(n, until int) (calls []*event) {
	for range n {
		if call := r.last(func(e *event) bool {
			return e.entry <= until && !slices.ContainsFunc(calls, func(later *event) bool { return later.object == e.object })
		}); call != nil {
			calls = append(calls, call)
		}
	}
	return r.inOrder(calls)
}

// inOrder sorts calls by time, and keeps each once.
func (r *Record) inOrder(calls []*event) []*event {
	return slices.DeleteFunc(slices.Clone(r.log), func(e *event) bool { return !slices.Contains(calls, e) })
}

var word = regexp.MustCompile(`[\pL\pN-]+`)

// mentions reports whether a name stands in a text as a whole word.
func mentions(text, name string) bool {
	return strings.Contains(text, name) && slices.Contains(word.FindAllString(text, -1), name)
}

// lastActsOn returns the names of the objects that the operator has touched, the resource aside, and
// its last write to each. For a pod it adds any later statement or command on it or about it.
func (r *Record) lastActsOn(objects []state.Ref) (names []string, calls []*event) {
	for _, ref := range objects {
		written := func(call *event) bool { return call.object == ref.String() }
		told := func(call *event) bool { return ref.Kind == state.KindPod && call.sent && mentions(call.what, ref.Name) }
		if last := r.last(func(call *event) bool { return written(call) || told(call) }); last != nil && ref != r.subject {
			names, calls = append(names, ref.Name), append(calls, last, r.last(written))
		}
	}
	return names, r.inOrder(calls)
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
