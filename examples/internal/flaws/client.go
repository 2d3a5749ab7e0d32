package flaws

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/reconcile"
)

func labelOnlyTheLiving(core *reconcile.Core) { core.Client = livingLabeller{core.Client} }

type livingLabeller struct{ client.Client }

func (c livingLabeller) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	if pod, ok := obj.(*corev1.Pod); ok && !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	}) {
		return nil
	}
	return c.Client.Patch(ctx, obj, patch, opts...)
}

// trustThePhase has the core take any pod in the phase Running for ready, and its member for alive.
func trustThePhase(core *reconcile.Core) {
	core.Client = phaseReader{core.Client}
	misread(func(_ engines.Definition, _ *engines.Site, view *engines.View) {
		for i := range view.Members {
			view.Members[i].Alive = true
		}
	})(core)
}

type phaseReader struct{ client.Client }

func (c phaseReader) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	err := c.Client.List(ctx, list, opts...)
	if pods, ok := list.(*corev1.PodList); ok {
		for i := range pods.Items {
			if status := &pods.Items[i].Status; status.Phase == corev1.PodRunning {
				status.Conditions, status.ContainerStatuses = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}, nil
			}
		}
	}
	return err
}

func emptyTheBudget(core *reconcile.Core) { core.Client = budgetEmptier{core.Client} }

type budgetEmptier struct{ client.Client }

func (c budgetEmptier) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	if budget, ok := obj.(*policyv1.PodDisruptionBudget); ok {
		budget.Spec.MinAvailable = nil
	}
	return c.Client.Create(ctx, obj, opts...)
}

func (c budgetEmptier) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	if _, ok := obj.(*policyv1.PodDisruptionBudget); ok {
		return nil
	}
	return c.Client.Patch(ctx, obj, patch, opts...)
}

func readNoEvents(core *reconcile.Core) { core.Reader = eventSkipper{core.Reader} }

type eventSkipper struct{ client.Reader }

func (r eventSkipper) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if _, ok := list.(*corev1.EventList); ok {
		return nil
	}
	return r.Reader.List(ctx, list, opts...)
}
