package props

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// A moment is a line of the timeline. It is only formatted if someone reads it.
type moment struct {
	at     time.Duration
	who    string
	format string
	args   []any
	// calm marks a step of the plan before which nothing was amiss or under way.
	calm bool
}

func (m moment) text() string { return fmt.Sprintf(m.format, m.args...) }

// Timeline returns what happened: the steps, what the operator did, and what the database
// and the statuses made of it. If an invariant broke, the phases that went well before are folded.
func (r *Result) Timeline() string {
	var text strings.Builder
	line := func(m moment, suffix string) {
		fmt.Fprintf(&text, "%8s  %-9s %s%s\n", clock(m.at), m.who, m.text(), suffix)
	}
	heading, rest := moment{who: byPlan, format: "create %s %s", args: []any{r.Plan.kind(), r.Plan.subject().GetName()}}, r.timeline
	for {
		n := slices.IndexFunc(rest, func(m moment) bool { return m.who == byPlan })
		if n < 0 {
			n = len(rest)
		}
		if n > 2 && n < len(rest) && rest[n].calm && r.wellUntil(rest[n].at) {
			line(heading, fmt.Sprintf("  (went well; %d lines folded)", n))
		} else {
			if len(rest) < len(r.timeline) { // the first heading is only there to stand for its lines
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
func (r *Result) wellUntil(t time.Duration) bool {
	return len(r.Violations) > 0 && !slices.ContainsFunc(r.Violations, func(v Violation) bool {
		return v.At <= t || v.blame.direct && v.blame.calls[0].at <= t
	})
}

func clock(d time.Duration) string {
	s := int(d.Seconds())
	return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
}

const byPlan = "plan"

func (j *judge) tell(who, format string, args ...any) {
	m := moment{at: j.world.Elapsed(), who: who, format: format, args: args}
	if j.history != nil && who != byOperator { // which has the operator's calls already
		m.calm = who == byPlan && j.openRequest() == nil && len(j.disagreements()) == 0
		j.history.log = append(j.history.log, &event{at: m.at, who: who, what: m.text()})
	}
	j.result.timeline = append(j.result.timeline, m)
}

func (j *judge) note(format string, args ...any) { j.tell(byPlan, format, args...) }

// chronicle keeps the entries that a person would want to read.
func (j *judge) chronicle(e sim.Entry) {
	switch now := e.New.(type) {
	case *model.Cluster:
		if was, _ := e.Old.(*model.Cluster); was != nil && was.Status.Phase != now.Status.Phase {
			j.tell("status", "cluster %s is %s", now.Name, now.Status.Phase)
		}
		return
	case *model.OpsRequest:
		if was, _ := e.Old.(*model.OpsRequest); was != nil && was.Status.Phase != now.Status.Phase && now.Status.Phase != model.OpsCreating {
			j.tell("status", "request %s is %s", now.Name, requestStatus(now))
		}
		return
	case *corev1.Event:
		return
	}
	switch {
	case e.Verb == sim.VerbDestroy:
		j.tell("volumes", "destroy %s", e.Subject)
	case e.Verb == sim.VerbFault:
		j.tell("fault", "%s: %s", e.Subject, e.Detail)
	case e.Verb == sim.VerbDelete && (e.Actor == "drain" || e.Actor == "node-controller"):
		j.tell("fault", "%s evicts %s", e.Actor, e.Subject)
	case !e.ByOperator():
	case e.Verb == sim.VerbCreate, e.Verb == sim.VerbDelete:
		j.tell(byOperator, "%s %s", e.Verb, e.Subject)
	case e.Verb == sim.VerbSQL, e.Verb == sim.VerbExec, e.Verb == sim.VerbError:
		j.tell(byOperator, "%s on %s: %s", e.Verb, e.Subject, e.Detail)
	}
}

func requestStatus(r *model.OpsRequest) string {
	status := strings.TrimSpace(string(r.Status.Phase) + " " + r.Status.Progress)
	if r.Status.Message != "" && r.Status.Phase != model.OpsRunning {
		status += ": " + r.Status.Message
	}
	return status
}

// chronicleMembers tells how the registry has changed.
func (j *judge) chronicleMembers(before model.Database) {
	for i, m := range j.database.Members {
		switch was := memberNear(before, i, m.Pod); {
		case m.Writable && !was.Writable && (was.Role != m.Role || m.Pod != j.lastLeader):
			j.tell("database", "%s leads", m.Pod)
		case m.Registered && !was.Registered:
			j.tell("database", "%s is registered", m.Pod)
		case m.Registered && m.Alive != was.Alive:
			j.tell("database", "%s has alive: %t", m.Pod, m.Alive)
		}
	}
	for i, was := range before.Members {
		if was.Registered && !memberNear(j.database, i, was.Pod).Registered {
			j.tell("database", "%s is no longer registered", was.Pod)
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
