package props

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
)

// checkConverged judges the world at rest, once everything that can heal has.
func (j *judge) checkConverged() {
	j.count("check " + convergence)
	if j.cluster == nil {
		j.checkResourceConverged()
		return
	}
	if r := j.openRequest(); r != nil {
		j.violate(convergence, "request %s is still %q at %s, and nothing moves: %s", r.Name, r.Status.Phase, r.Status.Progress, r.Status.Message)
	}
	if j.terminating() {
		j.checkTerminated()
		return
	}
	if fault := j.ruin(); fault != "" {
		j.excuse(convergence, fault)
		return
	}
	if pod := j.unschedulable(); pod != nil && j.specOf(pod.Name).Affinity != nil {
		j.excuse(convergence, "unschedulable") // by the user's own rules, which room does not heal
		return
	}
	if phase := j.cluster.Status.Phase; phase != model.Running && phase != model.Stopped {
		j.violate(convergence, "the cluster is still %q, and nothing moves: %s", phase, j.cluster.Status.Message())
	}
	if j.checkOwn(true); j.anyStopped() {
		return // what was under way goes on after Start
	}
	for _, m := range j.database.Members {
		if m.Draining {
			j.violate(convergence, "the drain of %s never ends: it still has %d shards", m.Pod, m.Shards)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(j.claims)) {
		if j.pods[j.claims[name].Labels[model.LabelInstance]] == nil {
			j.violate(convergence, "claim %s is an orphan: its instance is gone", name)
		}
	}
}

func (j *judge) checkTerminated() {
	switch policy := j.cluster.Spec.TerminationPolicy; {
	case !j.gone:
		j.violate(convergence, "the deletion of the cluster never ends: %s", j.cluster.Status.Message())
	case policy == model.DoNotTerminate:
		j.violate(convergence, "the cluster is gone, though its policy was DoNotTerminate")
	case len(j.pods) > 0:
		j.violate(convergence, "pod %s outlives its cluster", slices.Sorted(maps.Keys(j.pods))[0])
	case len(j.claims) > 0 && policy != model.Halt:
		j.violate(convergence, "claim %s outlives its cluster, under the policy %s", slices.Sorted(maps.Keys(j.claims))[0], policy)
	}
}

// checkNodeDrains judges, at rest, the drains that are held.
func (j *judge) checkNodeDrains() {
	for _, node := range slices.Sorted(maps.Keys(j.drains)) {
		for _, pod := range j.podsOn(node) {
			// Its budget is rightly spent if its component is a member short.
			short := slices.ContainsFunc(j.disagreements(), func(d disagreement) bool { return j.componentOf(d.instance) == j.componentOf(pod) })
			if blocked := j.blockagesOf(j.componentOf(pod)); short && len(blocked) > 0 {
				j.excuse(convergence, blocked[0].fault)
			} else {
				j.violate(convergence, "the drain of %s never ends: %s cannot be evicted%s", node, pod, j.budgetOf(j.pods[pod]))
			}
		}
	}
}

// budgetOf describes the disruption budget that covers a pod, if one does, as kubectl would.
func (j *judge) budgetOf(pod *corev1.Pod) string {
	var budgets policyv1.PodDisruptionBudgetList
	_ = j.world.Client().List(j.world.Context(), &budgets, client.InNamespace(pod.Namespace)) // it is only for the message
	shown := func(n *intstr.IntOrString) string { return cmp.Or(n, new(intstr.FromString("N/A"))).String() }
	for _, b := range budgets.Items {
		if selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector); err == nil && selector.Matches(labels.Set(pod.Labels)) {
			return fmt.Sprintf("; budget %s has minAvailable %s and maxUnavailable %s, and allows %d disruptions",
				b.Name, shown(b.Spec.MinAvailable), shown(b.Spec.MaxUnavailable), b.Status.DisruptionsAllowed)
		}
	}
	return ""
}
