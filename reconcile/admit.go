package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/driftsim/driftsim/model"
)

// mayStart reports whether it is a pending request's turn, and the Cluster is steady.
func (q *queue) mayStart(i int, r *model.OpsRequest) bool {
	for j, other := range q.requests {
		phase := other.Status.Phase
		if ahead := !phase.Ended() && (j < i || phase != "" && phase != model.OpsPending); ahead && !r.Spec.Force {
			r.Status.Message, r.Status.QueueEndTime = "queued behind "+other.Name, nil
			return false
		}
	}
	r.Status.QueueEndTime = cmp.Or(r.Status.QueueEndTime, now())
	phase := q.cluster.Status.Phase
	if !q.current() && phase.Steady() || phase == "" {
		phase = model.Updating
	}
	if r.Spec.Force || phase.Steady() || r.Spec.Type == model.Stop || r.Spec.Type == model.Start {
		return true
	}
	// With no deadline the wait is bounded too: a Cluster that stops making progress is steady.
	r.Status.Message = "waiting while the Cluster is " + string(phase)
	if deadline := time.Duration(r.Spec.PreconditionDeadlineSeconds) * time.Second; deadline > 0 && time.Since(r.Status.QueueEndTime.Time) > deadline {
		end(r, model.OpsFailed, "PreconditionDeadline", fmt.Sprintf("OpsRequest.spec.type=%s is forbidden when Cluster.status.phase=%s", r.Spec.Type, phase))
	}
	return false
}

// accept returns the Cluster as the request would have it, or nil if the request is refused or must wait.
func (q *queue) accept(ctx context.Context, r *model.OpsRequest) *model.Cluster {
	edited := q.cluster.DeepCopy()
	err := edit(edited, r)
	var p *pass
	if err == nil {
		p, err = q.newPass(edited)
	}
	if err == nil {
		err = p.checkVoters()
	}
	if errors.Is(err, errNoLeader) {
		q.postpone(r, err.Error())
		return nil
	} else if err != nil {
		refuse(r, "Invalid", err.Error())
		return nil
	}
	if refusal, err := p.checkSizes(ctx, q.cluster); refusal != "" {
		refuse(r, "Unsafe", refusal)
		return nil
	} else if err != nil {
		q.postpone(r, fmt.Sprintf("cannot tell whether the data would fit: %v", err))
		return nil
	}
	r.Status.Phase, r.Status.Message, r.Status.StartTime = model.OpsCreating, "", cmp.Or(r.Status.StartTime, now())
	r.Status.Tasks, r.Status.Previous = tasks(q.cluster, edited, &r.Spec), sizes(q.cluster, r)
	setCondition(&r.Status.Conditions, model.ConditionAccepted, true, "Valid", "")
	return edited
}

// postpone has a request wait for the database, but not for ever.
func (q *queue) postpone(r *model.OpsRequest, why string) {
	r.Status.Phase, r.Status.Message = model.OpsPending, why
	if time.Since(r.Status.QueueEndTime.Time) >= patience {
		refuse(r, "DatabaseUnreachable", why+"; "+q.cluster.Status.Message())
	}
}
