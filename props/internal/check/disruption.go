package check

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// Disruptions judges how many pods of a family the operator had down at once. It does so with
// hindsight, from one rest to the next, since only then is it known how many the user wanted.
type Disruptions struct {
	rests, edits, lives int // as they were when the stretch began
	began               time.Duration
	dips                map[string]*dip
}

// A dip is the course of one family's serving pods.
type dip struct {
	before, now, lowest int
	at                  time.Duration
	cause               int
}

func (d *Disruptions) Observe(s *state.State, e sim.Entry, _ *Sheet) {
	if d.rests != s.Rests {
		d.begin(s, e)
		return
	}
	was, _ := e.Old.(*corev1.Pod)
	is, _ := e.New.(*corev1.Pod)
	if state.Serving(was) == state.Serving(is) {
		return
	}
	dip := d.dips[s.FamilyOf(state.RefOf(e).Name)]
	switch {
	case dip == nil:
		return
	case state.Serving(is):
		dip.now++
	case dip.now > dip.lowest:
		dip.now--
	default:
		dip.now--
		dip.lowest, dip.at, dip.cause = dip.now, e.At, s.Entries
	}
}

func (d *Disruptions) begin(s *state.State, first sim.Entry) {
	*d = Disruptions{rests: s.Rests, edits: s.Edits, lives: s.Lives, began: first.At, dips: map[string]*dip{}}
	if s.Is(first.New) && state.ByUser(first) {
		d.edits--
	}
	for _, f := range s.PodFamilies() {
		d.dips[f.Name] = &dip{before: f.Serving, now: f.Serving, lowest: f.Serving}
	}
}

func (d *Disruptions) AtRest(s *state.State, _ Phase, sheet *Sheet) {
	// After two edits, the operator may have obeyed the first. A crash of its own is no reason to take pods down.
	disturbed := s.FaultSince(d.began, func(f state.Fault) bool { return !f.Has(state.HitsOperator) || f.Has(state.HitsCache) })
	if d.rests != s.Rests || s.Edits-d.edits > 1 || d.lives != s.Lives || disturbed != "" || s.Shape.Terminating() {
		return
	}
	for _, f := range s.PodFamilies() {
		dip := d.dips[f.Name]
		if dip == nil || len(f.Pods) == 0 {
			continue
		}
		size := min(dip.before, f.Wanted)
		if size < 3 || dip.lowest >= size {
			continue
		}
		sheet.Run(Disruption)
		allowed, by := allowance(s, f.Pods[0], size)
		if size-dip.lowest > allowed {
			v := sheet.Break(Disruption, state.Ref{}, "the operator had %d of the %d pods of %s down at once, and %s allows %d", size-dip.lowest, size, f.Name, by, allowed)
			v.At, v.Cause = dip.at, dip.cause
		}
	}
}

// allowance is at least one, since no pod could otherwise be replaced.
func allowance(s *state.State, pod *corev1.Pod, size int) (allowed int, by string) {
	if b := budgetOf(s, pod); b != nil {
		return max(1, int(b.Status.ExpectedPods-b.Status.DesiredHealthy)), "its budget"
	}
	return (size - 1) / 2, "keeping a majority"
}
