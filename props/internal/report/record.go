package report

import (
	"cmp"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// A Record is what it takes to explain a run. It implements run.Witness.
type Record struct {
	state     *state.State // nil once the run has ended
	kind      string
	subject   state.Ref
	noParking bool

	log      []*event
	timeline []moment
	breaches []seen
	end      view
	// frames has the end of each second in which something changed.
	frames  []view
	answers []model.Answer
	// stale says that something changed at changedAt, after the last frame.
	stale      bool
	changedAt  time.Duration
	lastLeader string

	// during is the latest entry, and calling the operator's call that made it, if one did.
	during  sim.Entry
	calling *event
	// deleted has the operator's call behind each claim that has been deleted and still has its disk.
	deleted map[string]*event
}

// seen is a violation as it broke.
type seen struct {
	check.Violation
	view  view
	blame blame
}

// An event is a line of the timeline, or any write, statement or command of the operator's.
type event struct {
	at        time.Duration
	who, what string

	// These are a call's.
	entry   int
	object  string // "Kind/name", of a write
	sent    bool   // it is a statement, a command or a request to a pod
	status  bool   // it changed the status of the resource
	callers []runtime.Frame
}

const byOperator = "operator"

// NewRecord returns that of a run which has yet to begin.
func NewRecord(s *state.State, noParking bool) *Record {
	return &Record{state: s, kind: s.Ref.Kind, noParking: noParking, deleted: map[string]*event{}}
}

// Before sees each entry while the state still has the last second's frame.
func (r *Record) Before(e sim.Entry) {
	if e.At.Truncate(time.Second) > r.changedAt {
		r.keepFrame()
	}
	if obj := cmp.Or(e.New, e.Old); obj != nil {
		if _, speaks := r.state.Shape.Says(obj); speaks || e.Kind.Kind == state.KindPod || e.Kind.Kind == "Event" {
			r.stale, r.changedAt = true, e.At
		}
	}
	if r.during.Verb == sim.VerbDestroy {
		delete(r.deleted, strings.TrimPrefix(r.during.Subject, "Disk/"))
	}
	r.during, r.lastLeader = e, r.state.LastLeader
	switch call := r.callOf(e); {
	case call != nil:
		r.log, r.calling = append(r.log, call), call
	case e.Verb == sim.VerbError:
		r.log, r.calling = append(r.log, &event{at: e.At, who: byOperator, what: check.FirstLine("error on " + e.Subject + ": " + e.Detail)}), nil
	case e.Verb != sim.VerbDatabase || !e.ByOperator(): // a statement's effects follow it at once
		r.calling = nil
	}
	if e.Kind.Kind == state.KindClaim && e.Verb == sim.VerbDelete {
		r.deleted[e.Old.GetName()] = r.calling
	}
	r.tellEntry(e)
}

func (r *Record) After(e sim.Entry) {
	r.subject = r.state.Ref
	if r.state.Refreshed {
		r.tellMembers(r.state.Before, r.state.Database)
		r.answers, r.stale, r.changedAt = r.show(), true, e.At
	}
}

func (r *Record) Note(text string) { r.tell(byPlan, "%s", text) }

func (r *Record) Broke(v check.Violation, reads []model.Read) {
	during := r.during
	if r.state.AtRest {
		during = sim.Entry{}
	}
	if !slices.ContainsFunc(r.breaches, func(b seen) bool { return b.Invariant == v.Invariant }) {
		r.tell("driftsim", "%s is broken", v.Invariant)
	}
	r.breaches = append(r.breaches, seen{v, r.view(reads), r.blame(v, during)})
}

func (r *Record) End(reads []model.Read) {
	r.keepFrame()
	r.end = r.view(reads)
	r.state, r.during = nil, sim.Entry{}
}

// breach also serves a violation that was found once the world had ended.
func (r *Record) breach(v check.Violation) seen {
	if i := slices.IndexFunc(r.breaches, func(b seen) bool { return b.Like(v) }); i >= 0 {
		return r.breaches[i]
	}
	return seen{v, r.end, r.blame(v, sim.Entry{})}
}

func (r *Record) blameFor(v check.Violation) blame {
	if r == nil {
		return blame{}
	}
	return r.breach(v).blame
}

func (r *Record) keepFrame() {
	if r.stale {
		frame := r.frame(r.changedAt)
		frame.answers = r.answers
		r.frames, r.stale = append(r.frames, frame), false
	}
}

// callOf returns the operator's call that an entry stands for, or nil.
func (r *Record) callOf(e sim.Entry) *event {
	if !e.ByOperator() || e.IsChatter() {
		return nil
	}
	call := &event{at: e.At, who: byOperator, what: e.Verb + " " + e.Subject, entry: r.state.Entries + 1, object: e.Subject, callers: e.Callers}
	switch {
	case e.Verb == sim.VerbSQL, e.Verb == sim.VerbExec, e.Verb == sim.VerbHTTP && !strings.HasPrefix(e.Detail, "GET "):
		call.what, call.object, call.sent = fmt.Sprintf("%s on %s: %s", e.Verb, e.Subject, e.Detail), "", true
	case e.Kind.Kind == "":
		return nil
	case e.Verb == sim.VerbUpdate:
		if change := r.changeIn(e); change != "" {
			call.what, call.status = call.what+": "+change, r.state.Is(e.New)
		}
	}
	call.what = check.FirstLine(call.what)
	return call
}

// changeIn says what an update made a status or a role label say, or "" if it changed neither.
func (r *Record) changeIn(e sim.Entry) string {
	if said, ok := r.state.Shape.Says(e.New); ok && !reflect.DeepEqual(state.Content(e.Old)["status"], state.Content(e.New)["status"]) {
		return "status " + said.Text
	}
	if pod, ok := e.New.(*corev1.Pod); ok && pod.Labels[model.LabelRole] != e.Old.GetLabels()[model.LabelRole] {
		return "label " + model.LabelRole + "=" + cmp.Or(pod.Labels[model.LabelRole], "<none>")
	}
	return ""
}
