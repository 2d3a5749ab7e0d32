package reconcile

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/driftsim/driftsim/model"
)

// undoToken notes in the Cluster that a request's edit has been taken back.
func undoToken(r *model.OpsRequest) string { return "undo:" + token(r) }

// sizes returns what a request could be cancelled back to.
func sizes(cluster *model.Cluster, r *model.OpsRequest) (all []model.Size) {
	for _, ops := range r.Spec.Components {
		switch spec := cluster.Spec.Component(ops.Name); r.Spec.Type {
		case model.HorizontalScaling:
			all = append(all, model.Size{Component: spec.Name, Replicas: spec.Replicas, OfflineInstances: spec.OfflineInstances})
		case model.VerticalScaling:
			all = append(all, model.Size{Component: spec.Name, Resources: spec.Resources})
		}
	}
	return all
}

// cancel takes back the edit of a scaling, unless that would take a later one with it.
func (q *queue) cancel(ctx context.Context, r *model.OpsRequest) error {
	if how := undone(q.cluster, r); how != "" {
		supersede(r, how)
		return nil
	}
	restored := q.cluster.DeepCopy()
	for _, size := range r.Status.DeepCopy().Previous {
		if spec := restored.Spec.Component(size.Component); r.Spec.Type == model.VerticalScaling {
			spec.Resources = size.Resources
		} else {
			spec.Replicas, spec.OfflineInstances = size.Replicas, size.OfflineInstances
		}
	}
	if again := restored.DeepCopy(); edit(again, r) != nil || !equality.Semantic.DeepEqual(sizes(again, r), sizes(q.cluster, r)) {
		supersede(r, "scaled it again, so it cannot be undone")
		return nil
	}
	if err := q.apply(ctx, restored, undoToken(r)); err != nil {
		return err
	}
	q.track(r, model.OpsCancelling)
	return nil
}

// abandoned returns a component whose switchover is still to be made, for a request that has ended.
func (q *queue) abandoned() *model.ComponentSpec {
	for i := range q.cluster.Spec.Components {
		spec := &q.cluster.Spec.Components[i]
		asked := spec.Switchover.Token
		if asked != q.cluster.Status.Component(spec.Name).Switchover && slices.Contains(q.applied(), asked) &&
			!slices.ContainsFunc(q.requests, func(r *model.OpsRequest) bool { return token(r) == asked && !r.Status.Phase.Ended() }) {
			return spec
		}
	}
	return nil
}

// callOff keeps such a switchover from surprising the user later. A size that was asked for is still wanted, but that moment has passed.
func (q *queue) callOff(ctx context.Context) error {
	for spec := q.abandoned(); spec != nil; spec = q.abandoned() {
		spec.Switchover = model.Handover{Token: q.cluster.Status.Component(spec.Name).Switchover}
		if err := q.Client.Update(ctx, q.cluster); err != nil {
			return err
		}
	}
	return nil
}
