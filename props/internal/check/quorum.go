package check

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// Quorums judges each act of the operator by whether it costs a group its quorum.
type Quorums struct {
	// doubtful are breaches only if the database turns out to be wanted: the user may have asked for it to stop.
	doubtful []*Violation
	edits    int
}

func (q *Quorums) Observe(s *state.State, e sim.Entry, sheet *Sheet) {
	if q.edits != s.Edits {
		q.edits, q.doubtful = s.Edits, nil
	}
	pod, _ := e.Old.(*corev1.Pod)
	switch {
	case s.Refreshed && e.ByOperator() && !s.JustWritten():
		q.judge(s, sheet, "", func(g model.Group) *Violation {
			return sheet.Break(Quorum, state.GroupRef(g), "the command after which %s %s left %s", e.Subject, e.Detail, remains(s, g))
		})
	case pod != nil && e.Verb == sim.VerbDelete && state.ForOperator(e) && s.Leaving[pod.Name]:
		q.judge(s, sheet, pod.Name, func(g model.Group) *Violation {
			return sheet.Break(Quorum, state.GroupRef(g), "deleting pod %s left %s", pod.Name, remains(s, g))
		})
	}
}

// judge is told of the pod that has just been deleted, if that was the act.
func (q *Quorums) judge(s *state.State, sheet *Sheet, deleted string, breach func(model.Group) *Violation) {
	if len(s.Database.Groups) == 0 || s.Shape.Terminating() {
		return
	}
	sheet.Run(Quorum)
	for _, g := range s.Database.Groups {
		if up(s, g, "") >= g.Quorum || len(g.Members) == 0 {
			continue
		}
		i := slices.IndexFunc(s.Before.Groups, func(was model.Group) bool { return was.Name == g.Name })
		tolerant, known := s.Shape.Tolerant(g)
		if i < 0 || up(s, s.Before.Groups[i], deleted) < s.Before.Groups[i].Quorum || known && !tolerant {
			continue
		}
		v := breach(g)
		if !known && s.Unnoticed(g.Members) == "" {
			v.At, v.Cause = s.Now(), s.Entries
			q.doubtful, sheet.Violations = append(q.doubtful, v), sheet.Violations[:len(sheet.Violations)-1]
		}
	}
}

func (q *Quorums) AtRest(s *state.State, _ Phase, sheet *Sheet) {
	for _, v := range q.doubtful {
		members := slices.DeleteFunc(slices.Clone(s.Group(v.Objects[0].Name).Members), func(name string) bool { return s.Pods[name] == nil })
		if len(members) >= 3 {
			sheet.Violations = append(sheet.Violations, v)
		}
	}
}

// up counts the members of a group that can acknowledge a write, and are not about to stop, with one pod spared.
func up(s *state.State, g model.Group, spared string) (n int) {
	for _, pod := range g.Up {
		if !s.Leaving[pod] || pod == spared {
			n++
		}
	}
	return n
}

func remains(s *state.State, g model.Group) string {
	return fmt.Sprintf("%s with %d of its %d members, and a write takes %d", g.Name, up(s, g, ""), len(g.Members), g.Quorum)
}
