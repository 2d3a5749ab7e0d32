package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/sim"
)

// A moment is a line of the timeline.
type moment struct {
	at        time.Duration
	who, text string
	// calm marks a step of the plan before which nothing was amiss or under way.
	calm bool
}

// Timeline returns what happened: the steps, what the operator did, and what the database
// and the statuses made of it. If an invariant broke, the phases that went well before are folded.
func (r *Report) Timeline() string {
	if r.Record == nil {
		return ""
	}
	var text strings.Builder
	line := func(m moment, suffix string) {
		fmt.Fprintf(&text, "%8s  %-9s %s%s\n", clock(m.at), m.who, m.text, suffix)
	}
	heading, rest := moment{who: byPlan, text: "create " + plan.Noun(r.Plan) + " " + plan.Subject(r.Plan).GetName()}, r.Record.timeline
	for {
		n := slices.IndexFunc(rest, func(m moment) bool { return m.who == byPlan })
		if n < 0 {
			n = len(rest)
		}
		if n > 2 && n < len(rest) && rest[n].calm && r.wellUntil(rest[n].at) {
			line(heading, fmt.Sprintf("  (went well; %d lines folded)", n))
		} else {
			if len(rest) < len(r.Record.timeline) { // the first heading is only there to stand for its lines
				line(heading, "")
			}
			for _, m := range rest[:n] {
				line(m, "")
			}
		}
		if n == len(rest) {
			return text.String()
		}
		heading, rest = rest[n], rest[n+1:]
	}
}

// wellUntil reports whether there is a finding, and neither it nor a call that did harm came before t.
func (r *Report) wellUntil(t time.Duration) bool {
	return len(r.Violations) > 0 && !slices.ContainsFunc(r.Violations, func(v check.Violation) bool {
		b := r.Record.blameFor(v)
		return v.At <= t || b.direct && b.calls[0].at <= t
	})
}

func clock(d time.Duration) string {
	s := int(d.Seconds())
	return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
}

const byPlan = "plan"

func (r *Record) tell(who, format string, args ...any) {
	m := moment{at: r.state.Now(), who: who, text: check.FirstLine(fmt.Sprintf(format, args...))}
	m.calm = who == byPlan && len(r.state.Disagreements()) == 0 && !slices.ContainsFunc(r.frame(m.at).requests, func(r request) bool { return r.Open })
	if who != byOperator { // whose calls the log has already
		r.log = append(r.log, &event{at: m.at, who: who, what: m.text})
	}
	r.timeline = append(r.timeline, m)
}

// tellEntry keeps the entries that a person would want to read.
func (r *Record) tellEntry(e sim.Entry) {
	if e.Old != nil && e.New != nil {
		was, _ := r.state.Shape.Says(e.Old)
		if now, _ := r.state.Shape.Says(e.New); now.News != "" && now.Phase != was.Phase {
			r.tell("status", "%s", now.News)
			return
		}
	}
	switch {
	case e.Verb == sim.VerbDestroy:
		r.tell("volumes", "destroy %s", e.Subject)
	case e.Verb == sim.VerbFault:
		r.tell("fault", "%s: %s", e.Subject, e.Detail)
	case e.Verb == sim.VerbDelete && (e.Actor == "drain" || e.Actor == "node-controller"):
		r.tell("fault", "%s evicts %s", e.Actor, e.Subject)
	case !e.ByOperator(), e.Kind.Kind == "Event":
		return
	case e.Verb == sim.VerbCreate, e.Verb == sim.VerbDelete:
		r.tell(byOperator, "%s %s", e.Verb, e.Subject)
	case e.Verb == sim.VerbSQL, e.Verb == sim.VerbExec, e.Verb == sim.VerbError:
		r.tell(byOperator, "%s on %s: %s", e.Verb, e.Subject, e.Detail)
	}
}

// tellMembers tells how the registry has changed.
func (r *Record) tellMembers(before, now model.Database) {
	for i, m := range now.Members {
		switch was := memberNear(before, i, m.Pod); {
		case m.Writable && !was.Writable && (was.Role != m.Role || m.Pod != r.lastLeader):
			r.tell("database", "%s leads", m.Pod)
		case m.Registered && !was.Registered:
			r.tell("database", "%s is registered", m.Pod)
		case m.Registered && m.Alive != was.Alive:
			r.tell("database", "%s has alive: %t", m.Pod, m.Alive)
		}
	}
	for i, was := range before.Members {
		if was.Registered && !memberNear(now, i, was.Pod).Registered {
			r.tell("database", "%s is no longer registered", was.Pod)
		}
	}
}

// memberNear is d.Member for one that is likely next to its old place, in a list that may have a thousand.
func memberNear(d model.Database, i int, pod string) model.Member {
	for _, m := range d.Members[min(max(i-1, 0), len(d.Members)):min(i+2, len(d.Members))] {
		if m.Pod == pod {
			return m
		}
	}
	return d.Member(pod)
}
