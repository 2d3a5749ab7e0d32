package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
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
	cached := &queue{cluster: new(model.Cluster)}
	_ = c.Client.Get(ctx, req.NamespacedName, cached.cluster, client.UnsafeDisableDeepCopy) // with none, no switchover is left
	if open, err := openRequests(ctx, c.Client, req, client.UnsafeDisableDeepCopy); len(open) == 0 && cached.abandoned() == nil {
		return result(0, err)
	}
	q := &queue{Core: c, cluster: new(model.Cluster)}
	var err error
	if q.requests, err = openRequests(ctx, c.live(), req); err != nil {
		return result(0, err)
	}
	if err := c.live().Get(ctx, req.NamespacedName, q.cluster); apierrors.IsNotFound(err) {
		q.cluster = nil
	} else if err = cmp.Or(err, q.callOff(ctx)); err != nil {
		return result(0, err)
	}
	var poll time.Duration
	for i, r := range q.requests {
		if err := q.advance(ctx, i, r); err != nil {
			return result(0, err)
		}
		if r.Status.Phase.Ended() && q.cluster != nil {
			if err := q.callOff(ctx); err != nil {
				return result(0, err)
			}
		}
		switch r.Status.Phase {
		case model.OpsPending:
			if r.Status.QueueEndTime != nil {
				poll = pollInFlight // for its deadline, or for the database
			}
		case model.OpsRunning, model.OpsCancelling:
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
	if err := q.step(ctx, i, r, save); err != nil {
		return err
	}
	err := save()
	if phase := r.Status.Phase; err == nil && (phase == model.OpsFailed || phase == model.OpsAborted) {
		q.event(r, corev1.EventTypeWarning, string(phase), r.Status.Message)
	}
	return err
}

func (q *queue) step(ctx context.Context, i int, r *model.OpsRequest, save func() error) error {
	switch {
	case q.cluster == nil && r.Status.Phase == model.OpsPending:
		end(r, model.OpsFailed, "ClusterNotFound", fmt.Sprintf("there is no Cluster %q in namespace %s", r.Spec.Cluster, r.Namespace))
	case q.cluster == nil || q.cluster.Terminating():
		end(r, model.OpsAborted, "ClusterDeleted", "the Cluster was deleted")
	case r.Status.Phase == model.OpsCancelling || slices.Contains(q.applied(), undoToken(r)):
		q.track(r, model.OpsCancelling)
	case r.Status.Phase == model.OpsRunning || slices.Contains(q.applied(), token(r)):
		if r.Spec.Cancel && r.Spec.Type.Reversible() {
			return q.cancel(ctx, r)
		}
		q.track(r, model.OpsRunning)
	case r.Spec.Cancel:
		end(r, model.OpsCancelled, "Cancelled", "it had not begun")
	case r.Status.Phase == model.OpsCreating || q.mayStart(i, r):
		edited := q.accept(ctx, r)
		if edited == nil {
			break
		}
		// The tasks are saved first: after the edit they could not be worked out again.
		if err := save(); err != nil {
			return err
		}
		if err := q.apply(ctx, edited, token(r)); err != nil {
			return err
		}
		q.track(r, model.OpsRunning)
	}
	return nil
}

func (q *queue) applied() []string {
	return strings.Fields(q.cluster.Annotations[annotationApplied])
}

func (q *queue) apply(ctx context.Context, edited *model.Cluster, note string) error {
	stillOpen := slices.DeleteFunc(q.applied(), func(t string) bool {
		return !slices.ContainsFunc(q.requests, func(r *model.OpsRequest) bool { return token(r) == t || undoToken(r) == t })
	})
	if equality.Semantic.DeepEqual(edited.Spec, q.cluster.Spec) {
		edited.Spec.Recheck = note // or the request would end on a status as old as a poll
	}
	metav1.SetMetaDataAnnotation(&edited.ObjectMeta, annotationApplied, strings.Join(append(stillOpen, note), " "))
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
