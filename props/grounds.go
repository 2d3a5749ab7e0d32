package props

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftsim/driftsim/model"
)

// checkGrounds judges a request that has just ended without success.
func (j *judge) checkGrounds(r *request) {
	j.count("check " + convergence)
	failed := r.Status.Phase == model.OpsFailed
	switch fault := cmp.Or(j.blamed(j.heldBy(r), r.Status.Message), j.stunted(r), j.delayed(r)); {
	case j.terminating():
	case !failed && r.before != nil && r.disturbedAt >= r.startedAt:
	case !r.edited && r.justDisturbed(j.world.Elapsed(), window): // it may have been judged by the spec before
	case !failed && slices.ContainsFunc(r.overlapped, func(other *request) bool { return j.undoes(other, r) }):
	case !failed && r.before != nil && r.Spec.TimeoutSeconds > 0 && j.world.Elapsed()-r.startedAt+time.Second >= time.Duration(r.Spec.TimeoutSeconds)*time.Second:
	case failed && !r.edited && (j.refusable(&r.Spec) || j.pastDeadline(r)):
	case failed && fault != "":
		j.excuse(convergence, fault)
	default:
		j.violate(convergence, "request %s ended %s without grounds: %s", r.Name, r.Status.Phase, r.Status.Message)
	}
}

// heldBy returns the one component whose troubles can fail a request, or "" for any.
// Once versions have changed, each may have to wait for another.
func (j *judge) heldBy(r *request) string {
	if len(r.Spec.Components) != 1 || j.upgraded {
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
func (j *judge) undoes(later, earlier *request) bool {
	moves := func(typ model.OpsType) bool { return typ == model.HorizontalScaling || typ == model.RebuildInstance }
	a, b := later.Spec.Type, earlier.Spec.Type
	opposed := a == model.Stop && b != model.Stop || a == model.Start && b == model.Stop ||
		a == b && slices.Contains(overwriting, a) || moves(a) && (moves(b) || b == model.Switchover)
	return opposed && slices.ContainsFunc(later.Spec.Targets(j.cluster), func(ops model.ComponentOps) bool {
		return slices.ContainsFunc(earlier.Spec.Targets(j.cluster), func(other model.ComponentOps) bool { return other.Name == ops.Name })
	})
}

// pastDeadline counts from the head of the queue: waiting for others is not the request's doing.
func (j *judge) pastDeadline(r *request) bool {
	head := r.createdAt
	for _, other := range j.requests {
		if other.createdAt < r.createdAt || other.before != nil && other.endedAt > other.startedAt {
			head = max(head, other.endedAt)
		}
	}
	deadline := time.Duration(r.Spec.PreconditionDeadlineSeconds) * time.Second
	// Status keeps times to the second.
	return deadline > 0 && j.world.Elapsed()-head+time.Second >= deadline
}
