package reconcile

import (
	"context"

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
