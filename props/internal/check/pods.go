package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/state"
)

// Unwell breaks a rule for each pod that is not ready, and for each workload that lacks pods.
func Unwell(s *state.State, sheet *Sheet, rule, suffix string) {
	if s.Shape.Terminating() {
		return
	}
	sheet.Run(rule)
	explained := map[client.Object]bool{}
	for _, d := range s.Disagreements() {
		if d.Unready {
			sheet.Break(rule, s.PodRef(d.Instance), "%v%s", d, suffix)
			explained[s.Workload(s.Pods[d.Instance])] = true
		}
	}
	for _, child := range s.ShortWorkloads() {
		if wanted, ready, _ := state.Replicas(child.Object); !explained[child.Object] {
			sheet.Break(rule, child.Ref, "%s has %d of its %d pods%s", Noun(child.Ref), ready, wanted, suffix)
		}
	}
}

// Members asks that the pods which run a database be its members, for a resource that does not name its instances.
func Members(s *state.State, sheet *Sheet) {
	// With no pod of the database left, it has been stopped.
	if !slices.ContainsFunc(s.Database.Members, func(m model.Member) bool { return s.Pods[m.Pod] != nil }) {
		return
	}
	sheet.Run(Registry)
	for _, d := range s.Disagreements() {
		if !d.Unready {
			sheet.Break(Registry, s.PodRef(d.Instance), "%v", d).Key = d.What
		}
	}
}

// Drains judges the drains that are held.
func Drains(s *state.State, sheet *Sheet) {
	if s.Shape.Terminating() {
		return
	}
	for _, node := range slices.Sorted(maps.Keys(s.Drains)) {
		sheet.Run(Drain)
		for _, pod := range s.PodsOn(node) {
			v := sheet.Break(Drain, s.PodRef(pod), "the drain of %s never ends: %s cannot be evicted", node, pod)
			if b := budgetOf(s, s.Pods[pod]); b != nil {
				v.Message += describeBudget(b)
				v.Objects = append(v.Objects, state.Ref{Group: policyv1.GroupName, Kind: "PodDisruptionBudget", Namespace: b.Namespace, Name: b.Name})
			}
		}
	}
}

// budgetOf returns the disruption budget that covers a pod, or nil.
func budgetOf(s *state.State, pod *corev1.Pod) *policyv1.PodDisruptionBudget {
	var budgets policyv1.PodDisruptionBudgetList
	_ = s.World.Client().List(s.World.Context(), &budgets, client.InNamespace(pod.Namespace)) // which a world always serves
	for i, b := range budgets.Items {
		if selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector); err == nil && selector.Matches(labels.Set(pod.Labels)) {
			return &budgets.Items[i]
		}
	}
	return nil
}

// describeBudget says what kubectl would.
func describeBudget(b *policyv1.PodDisruptionBudget) string {
	shown := func(n *intstr.IntOrString) string { return cmp.Or(n, new(intstr.FromString("N/A"))).String() }
	return fmt.Sprintf("; budget %s has minAvailable %s and maxUnavailable %s, and allows %d disruptions",
		b.Name, shown(b.Spec.MinAvailable), shown(b.Spec.MaxUnavailable), b.Status.DisruptionsAllowed)
}
