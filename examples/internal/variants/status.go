package variants

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const ready = "Ready"

// A census counts members.
type census struct {
	wanted, existing, updated, ready int32
	// current means that the counts are of the workload's latest spec.
	current bool
}

// settled reports whether exactly the wanted members exist, all up to date and ready.
func (c census) settled() bool {
	return c.current && c.existing == c.wanted && c.updated == c.wanted && c.ready == c.wanted
}

func (o *operator) countSet(ctx context.Context, g *grid) (census, error) {
	set := &appsv1.StatefulSet{ObjectMeta: g.child("")}
	found, err := find(ctx, o.live, set)
	if !found || !metav1.IsControlledBy(set, g) {
		return census{wanted: g.size()}, err
	}
	return census{
		wanted:   *set.Spec.Replicas,
		existing: set.Status.Replicas,
		updated:  set.Status.UpdatedReplicas,
		ready:    set.Status.ReadyReplicas,
		current:  set.Status.ObservedGeneration == set.Generation,
	}, nil
}

// report writes the status if it has changed. A generation counts as observed once its work is done.
func (o *operator) report(ctx context.Context, g *grid, done bool) error {
	c, err := o.count(ctx, g)
	if err != nil {
		return err
	}
	old := g.clone()
	if done {
		g.Status.ObservedGeneration = g.Generation
	}
	c.current = c.current && g.Status.ObservedGeneration == g.Generation
	o.summarize(g, c)
	if equality.Semantic.DeepEqual(old.Status, g.Status) {
		return nil
	}
	return o.Status().Update(ctx, g)
}

func summarize(g *grid, c census) {
	g.Status.ReadyReplicas = c.ready
	switch {
	case g.paused():
		setCondition(g, ready, metav1.ConditionFalse, "Paused", "spec.paused is set")
	case c.settled():
		setCondition(g, ready, metav1.ConditionTrue, "MembersReady", "every member is ready")
	default:
		setCondition(g, ready, metav1.ConditionFalse, "Progressing", fmt.Sprintf("%d of %d members are ready", c.ready, c.wanted))
	}
}

func setCondition(g *grid, kind string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&g.Status.Conditions, metav1.Condition{
		Type: kind, Status: status, Reason: reason, Message: message, ObservedGeneration: g.Generation,
	})
}

func isReady(g *grid) bool { return meta.IsStatusConditionTrue(g.Status.Conditions, ready) }
