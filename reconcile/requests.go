package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
)

// annotationApplied lists the open requests whose edit a Cluster has. It is
// written with the edit, so that a crash cannot make a relative change twice.
const annotationApplied = "driftsim.dev/applied-requests"

// clusterOf gives a request that names no Cluster one that cannot exist, so that it fails.
func clusterOf(r *model.OpsRequest) string { return cmp.Or(r.Spec.Cluster, "(none)") }

// token tells a request from an earlier one of the same name.
func token(r *model.OpsRequest) string { return r.Name + "/" + string(r.UID) }

// A queue is the open requests of one Cluster, oldest first.
type queue struct {
	*Core
	cluster  *model.Cluster // nil if there is none
	requests []*model.OpsRequest
}

// ReconcileRequests advances the open OpsRequests of the Cluster that req names.
func (c *Core) ReconcileRequests(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	// The cache is enough to tell that there is nothing to do.
	if open, err := openRequests(ctx, c.Client, req, client.UnsafeDisableDeepCopy); len(open) == 0 {
		return result(0, err)
	}
	q := &queue{Core: c, cluster: new(model.Cluster)}
	var err error
	if q.requests, err = openRequests(ctx, c.live(), req); err != nil {
		return result(0, err)
	}
	if err := c.live().Get(ctx, req.NamespacedName, q.cluster); apierrors.IsNotFound(err) {
		q.cluster = nil
	} else if err != nil {
		return result(0, err)
	}
	var poll time.Duration
	for i, r := range q.requests {
		if err := q.advance(ctx, i, r); err != nil {
			return result(0, err)
		}
		switch r.Status.Phase {
		case model.OpsPending:
			if r.Status.QueueEndTime != nil {
				poll = pollInFlight // for its deadline, or for the database
			}
		case model.OpsRunning:
			if r.Spec.TimeoutSeconds > 0 || q.cluster.Status.Phase.Stalled() {
				poll = pollInFlight // for its time to run out
			}
		}
	}
	return result(poll, nil)
}

func openRequests(ctx context.Context, from client.Reader, cluster ctrl.Request, opts ...client.ListOption) ([]*model.OpsRequest, error) {
	var list model.OpsRequestList
	if err := from.List(ctx, &list, append(opts, client.InNamespace(cluster.Namespace))...); err != nil {
		return nil, err
	}
	var open []*model.OpsRequest
	for i := range list.Items {
		if r := &list.Items[i]; clusterOf(r) == cluster.Name && !r.Status.Phase.Ended() {
			open = append(open, r)
		}
	}
	// Those with no position yet have not been written since they were created,
	// so their resource versions are in that order.
	slices.SortFunc(open, func(a, b *model.OpsRequest) int {
		return cmp.Or(
			cmp.Compare(uint64(a.Status.QueuePosition-1), uint64(b.Status.QueuePosition-1)),
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
			cmp.Compare(len(a.ResourceVersion), len(b.ResourceVersion)), cmp.Compare(a.ResourceVersion, b.ResourceVersion))
	})
	return open, nil
}

// advance takes the i-th request as far as it can go.
func (q *queue) advance(ctx context.Context, i int, r *model.OpsRequest) error {
	saved := r.Status.DeepCopy()
	save := func() error {
		if reflect.DeepEqual(saved, &r.Status) {
			return nil
		}
		saved = r.Status.DeepCopy()
		return q.Client.Status().Update(ctx, r)
	}
	if r.Status.QueuePosition == 0 {
		r.Status.Phase, r.Status.Progress, r.Status.QueuePosition = model.OpsPending, "-/-", 1
		if i > 0 {
			r.Status.QueuePosition += q.requests[i-1].Status.QueuePosition
		}
	}
	switch {
	case q.cluster == nil && r.Status.Phase == model.OpsPending:
		end(r, model.OpsFailed, "ClusterNotFound", fmt.Sprintf("there is no Cluster %q in namespace %s", r.Spec.Cluster, r.Namespace))
	case q.cluster == nil || terminating(q.cluster):
		end(r, model.OpsAborted, "ClusterDeleted", "the Cluster was deleted")
	case r.Status.Phase == model.OpsRunning || slices.Contains(q.applied(), token(r)):
		q.track(r)
	case r.Status.Phase == model.OpsCreating || q.mayStart(i, r):
		edited := q.accept(ctx, r)
		if edited == nil {
			break
		}
		// The tasks are saved first: after the edit they could not be worked out again.
		if err := save(); err != nil {
			return err
		}
		if err := q.apply(ctx, r, edited); err != nil {
			return err
		}
		q.track(r)
	}
	err := save()
	if phase := r.Status.Phase; err == nil && phase.Ended() && phase != model.OpsSucceed {
		q.event(r, corev1.EventTypeWarning, string(phase), r.Status.Message)
	}
	return err
}

// mayStart reports whether it is a pending request's turn, and the Cluster is steady.
func (q *queue) mayStart(i int, r *model.OpsRequest) bool {
	for j, other := range q.requests {
		phase := other.Status.Phase
		if ahead := j < i && !phase.Ended() || phase == model.OpsCreating || phase == model.OpsRunning; ahead && !r.Spec.Force {
			r.Status.Message = "queued behind " + other.Name
			return false
		}
	}
	r.Status.QueueEndTime = cmp.Or(r.Status.QueueEndTime, now())
	phase := q.cluster.Status.Phase
	if q.cluster.Status.ObservedGeneration != q.cluster.Generation && phase.Steady() || phase == "" {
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
	r.Status.Tasks = tasks(q.cluster, edited, &r.Spec)
	setCondition(&r.Status.Conditions, model.ConditionAccepted, true, "Valid", "")
	return edited
}

// postpone has a request wait for the database, but not for ever.
func (q *queue) postpone(r *model.OpsRequest, why string) {
	r.Status.Phase, r.Status.Message = model.OpsPending, why
	if time.Since(r.Status.QueueEndTime.Time) >= patience {
		refuse(r, "DatabaseUnreachable", why+"; "+readiness(q.cluster))
	}
}

func (q *queue) applied() []string {
	return strings.Fields(q.cluster.Annotations[annotationApplied])
}

func (q *queue) apply(ctx context.Context, r *model.OpsRequest, edited *model.Cluster) error {
	stillOpen := slices.DeleteFunc(q.applied(), func(t string) bool {
		return !slices.ContainsFunc(q.requests, func(r *model.OpsRequest) bool { return token(r) == t })
	})
	metav1.SetMetaDataAnnotation(&edited.ObjectMeta, annotationApplied, strings.Join(append(stillOpen, token(r)), " "))
	if err := q.Client.Update(ctx, edited); err != nil {
		return err
	}
	q.cluster = edited
	return nil
}

func refuse(r *model.OpsRequest, reason, message string) {
	setCondition(&r.Status.Conditions, model.ConditionAccepted, false, reason, message)
	end(r, model.OpsFailed, reason, message)
}

func end(r *model.OpsRequest, phase model.OpsPhase, reason, message string) {
	r.Status.Phase, r.Status.Message, r.Status.CompletionTime = phase, message, now()
	setCondition(&r.Status.Conditions, model.ConditionSucceeded, phase == model.OpsSucceed, reason, message)
}
