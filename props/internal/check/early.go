package check

import (
	"time"

	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// EarlyClaims finds a status that calls a generation done before the operator has begun on it.
// To say that it has been seen and is not ready yet is fine.
type EarlyClaims struct {
	generation int64
	since      time.Duration
	// claim is the entry that called it done, or zero. The others say what had been written by then.
	claim                     int
	wroteChild, wroteWorkload bool
	over                      bool
}

func (c *EarlyClaims) Observe(s *state.State, e sim.Entry, sheet *Sheet) {
	switch {
	case e.New == nil && e.Old == nil:
		c.over = c.over || e.Verb == sim.VerbError
	case s.Is(e.New) && (e.Verb == sim.VerbCreate || e.New.GetGeneration() != c.generation):
		// Work that is left from an edit just before could be taken for this one's.
		*c = EarlyClaims{generation: e.New.GetGeneration(), since: e.At, over: e.Verb != sim.VerbCreate && s.RestedAt != e.At || s.Lives > 1}
	case c.over:
		return
	case state.ByUser(e):
		c.over = true
	case s.Is(e.New):
		c.readClaim(s, sheet)
	case e.ByOperator() && s.Children[state.RefOf(e)] != nil:
		c.observeWork(s, e, sheet)
	}
}

func (*EarlyClaims) AtRest(*state.State, Phase, *Sheet) {}

func (c *EarlyClaims) readClaim(s *state.State, sheet *Sheet) {
	status := s.Status()
	observed := status.Observed
	if !status.HasObserved && len(status.Signals) > 0 {
		observed = status.Signals[0].Observed
	}
	if c.claim == 0 && observed == c.generation && !status.Unsettled && (status.Ready() || status.Silent()) {
		sheet.Run(Early)
		c.claim = s.Entries
	}
}

func (c *EarlyClaims) observeWork(s *state.State, e sim.Entry, sheet *Sheet) {
	_, _, isWorkload := state.Replicas(e.New)
	isWorkload = isWorkload && (e.Old == nil || e.Old.GetGeneration() != e.New.GetGeneration())
	switch {
	case e.Heartbeat:
		return
	case c.claim == 0:
		c.wroteChild, c.wroteWorkload = true, c.wroteWorkload || isWorkload
	case e.At > c.since+state.Window || s.FaultSince(c.since, func(state.Fault) bool { return true }) != "":
		c.over = true
	case !c.wroteChild || isWorkload && !c.wroteWorkload:
		c.over = true
		sheet.Break(Early, s.Ref, "the status of %s called generation %d done before the operator wrote %s",
			s.Ref.Name, c.generation, Noun(state.RefOf(e))).Cause = c.claim
	}
}
