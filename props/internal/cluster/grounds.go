package cluster

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/state"
)

// checkGrounds judges a request that has just ended without success.
func (t *Target) checkGrounds(sheet *check.Sheet, r *request) {
	sheet.Run(check.Grounds)
	if reason := t.reasonFor(r); reason != "" {
		sheet.Counts = append(sheet.Counts, "grounds: "+reason)
		return
	}
	sheet.Break(check.Grounds, r.ref(), "request %s ended %s without grounds: %s", r.Name, r.Status.Phase, r.Status.Message).Key = string(r.Status.Phase)
}

// reasonFor returns why a request may end as it has with no fault to blame, or "".
func (t *Target) reasonFor(r *request) string {
	aborted, started := r.Status.Phase != model.OpsFailed, r.before != nil
	timeout := time.Duration(r.Spec.TimeoutSeconds) * time.Second
	switch {
	case t.Terminating():
		return "the cluster was deleted"
	case aborted && started && r.disturbedAt >= r.startedAt:
		return "the cluster was edited meanwhile"
	case !r.edited && r.justDisturbed(t.Now(), state.Window):
		return "it may have been judged by the spec before"
	case aborted && slices.ContainsFunc(r.overlapped, func(other *request) bool { return t.undoes(other, r) }):
		return "another request undid it"
	case aborted && started && timeout > 0 && t.Now()-r.startedAt+time.Second >= timeout:
		return "its timeout ran out"
	case !aborted && !r.edited && t.refusable(&r.Spec):
		return "it could not be done"
	case !aborted && !r.edited && t.pastDeadline(r):
		return "its deadline passed"
	}
	return ""
}

// heldBy returns the one component whose troubles can fail a request, or "" for any.
// Once versions have changed, each may have to wait for another.
func (t *Target) heldBy(r *request) string {
	if len(r.Spec.Components) != 1 || t.upgraded {
		return ""
	}
	return r.Spec.Components[0].Name
}

func (r *request) justDisturbed(now, within time.Duration) bool {
	return r.disturbedAt > 0 && now-r.disturbedAt < within
}

// overwriting are the types of which a later request replaces what an earlier one set.
var overwriting = []model.OpsType{model.VerticalScaling, model.Switchover, model.Upgrade, model.Reconfiguring, model.Expose, model.VolumeExpansion}

// undoes reports whether one request is of a kind to undo another, on a component of both.
func (t *Target) undoes(later, earlier *request) bool {
	moves := func(typ model.OpsType) bool { return typ == model.HorizontalScaling || typ == model.RebuildInstance }
	a, b := later.Spec.Type, earlier.Spec.Type
	opposed := a == model.Stop && b != model.Stop || a == model.Start && b == model.Stop ||
		a == b && slices.Contains(overwriting, a) || moves(a) && (moves(b) || b == model.Switchover)
	return opposed && slices.ContainsFunc(later.Spec.Targets(t.cluster), func(ops model.ComponentOps) bool {
		return slices.ContainsFunc(earlier.Spec.Targets(t.cluster), func(other model.ComponentOps) bool { return other.Name == ops.Name })
	})
}

// pastDeadline counts from the head of the queue: waiting for others is not the request's doing.
func (t *Target) pastDeadline(r *request) bool {
	head := r.createdAt
	for _, other := range t.requests {
		if other.createdAt < r.createdAt || other.before != nil && other.endedAt > other.startedAt {
			head = max(head, other.endedAt)
		}
	}
	deadline := time.Duration(r.Spec.PreconditionDeadlineSeconds) * time.Second
	// Status keeps times to the second.
	return deadline > 0 && t.Now()-head+time.Second >= deadline
}
