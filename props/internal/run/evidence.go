package run

import (
	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/state"
)

// weighEvidence says what a run lacks for its pass to mean something. A rule of evidence has run if the evidence is there.
func (r *Runner) weighEvidence() {
	var sheet check.Sheet
	demand := func(rule string, has bool, format string, args ...any) {
		if has {
			sheet.Run(rule)
		} else if !r.halted {
			sheet.Break(rule, state.Ref{}, format, args...)
		}
	}
	// A run that has scaled to zero must not vouch for those that have not.
	if state.AsksForPods(r.Content()) || state.AsksForPods(state.Content(plan.Subject(r.plan))) {
		demand(check.HasChildren, r.HadPods(), "%s asks for replicas, and no pod was ever made for it", r.Ref.Name)
	} else {
		demand(check.HasChildren, r.Made > 0 || r.OperatorWorked,
			"nothing was ever made for %s: the operator wrote to no other object, and called no pod", r.Ref.Name)
	}
	if len(r.setup.World.Engines) > 0 {
		demand(check.HasDatabase, r.Database.Engine != "", "no container was recognised by a model in Engines, so no database was judged")
	}
	if r.Database.Engine != "" {
		why := "it never ran whole, with a leader"
		if r.WriteError != nil {
			why = r.WriteError.Error()
		}
		demand(check.HasWrites, r.Acknowledged > 0, "the database never took a write, so no data was at stake: %s", why)
	}
	counts := r.Outcome.Counts
	made, skipped := counts["step set"], counts["skipped set"]
	if !r.setup.Listed { // or else the tries are only those that cannot work
		made, skipped = made+counts["step try"], skipped+counts["skipped try"]
	}
	if made+skipped > 0 {
		demand(check.HasEdits, made > 0, "every edit was refused, or changed nothing")
	}
	if r.SaidReady || r.SaidNotReady != "" {
		demand(check.WasReady, r.SaidReady, "%s never called itself ready: it says %s", r.Ref.Name, r.SaidNotReady)
	}
	if r.looped { // which shows only if the loop is known
		sheet.Break(check.ReachedEnd, state.Ref{}, "a loop cut the run short, so the rest of it was not judged")
	} else if !r.halted {
		sheet.Run(check.ReachedEnd)
	}
	r.weighGaps(&sheet)
	r.file(&sheet)
}

// weighGaps lists what was not modelled. What follows from a call that only this world refuses is no verdict on the operator.
func (r *Runner) weighGaps(sheet *check.Sheet) {
	for _, gap := range r.World.Gaps() {
		r.Outcome.NotModelled[gap.What] = gap.Count
		if !gap.Refused {
			continue
		}
		v := sheet.Break(check.Served, state.Ref{}, "the operator used %s", gap.What)
		v.Key = gap.What
		if Match(r.setup.Known, *v) == "" {
			r.Outcome.Violations = nil
		}
	}
}
