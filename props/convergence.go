package props

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
)

// checkConverged judges the world at rest, once everything that can heal has.
func (j *judge) checkConverged() {
	j.count("check " + convergence)
	if r := j.openRequest(); r != nil {
		j.violate(convergence, "request %s is still %q at %s, and nothing moves: %s", r.Name, r.Status.Phase, r.Status.Progress, r.Status.Message)
	}
	if j.terminating() {
		j.checkTerminated()
		return
	}
	if j.unschedulable() != nil {
		j.excuse(convergence, "unschedulable") // for a reason that room does not heal
		return
	}
	if phase := j.cluster.Status.Phase; phase != model.Running && phase != model.Stopped {
		j.violate(convergence, "the cluster is still %q, and nothing moves: %s", phase, j.readiness())
	}
	if j.anyStopped() {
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
		j.violate(convergence, "the deletion of the cluster never ends: %s", j.readiness())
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
	for _, f := range j.faults {
		if f.name != "drain" || f.until <= j.world.Elapsed() || len(j.podsOn(f.node)) == 0 {
			continue
		}
		if blocked := j.blockages(); len(blocked) > 0 {
			j.excuse(convergence, blocked[0].fault)
		} else {
			j.violate(convergence, "the drain of %s never ends: %s cannot be evicted", f.node, j.podsOn(f.node)[0])
		}
	}
}

// checkGrounds judges a request that has just ended without success.
func (j *judge) checkGrounds(r *request) {
	j.count("check " + convergence)
	failed := r.Status.Phase == model.OpsFailed
	switch fault := cmp.Or(j.blamed(r.Status.Message), j.delayed(r)); {
	case j.terminating():
	case !failed && slices.ContainsFunc(r.overlapped, func(other *request) bool { return j.undoes(other, r) }):
	case failed && !r.edited && (j.refusable(&r.Spec) || j.pastDeadline(r)):
	case failed && fault != "":
		j.excuse(convergence, fault)
	default:
		j.violate(convergence, "request %s ended %s without grounds: %s", r.Name, r.Status.Phase, r.Status.Message)
	}
}

// undoes reports whether one request is of a kind to undo another, on a component of both.
func (j *judge) undoes(later, earlier *request) bool {
	moves := func(typ model.OpsType) bool { return typ == model.HorizontalScaling || typ == model.RebuildInstance }
	a, b := later.Spec.Type, earlier.Spec.Type
	opposed := a == model.Stop && b != model.Stop || a == model.Start && b == model.Stop || a == model.VerticalScaling && a == b || moves(a) && moves(b)
	return opposed && slices.ContainsFunc(later.Spec.Targets(j.cluster), func(ops model.ComponentOps) bool {
		return slices.ContainsFunc(earlier.Spec.Targets(j.cluster), func(other model.ComponentOps) bool { return other.Name == ops.Name })
	})
}

// pastDeadline counts from the head of the queue: waiting for others is not the request's doing.
func (j *judge) pastDeadline(r *request) bool {
	head := r.createdAt
	for _, other := range j.requests {
		head = max(head, other.endedAt)
	}
	deadline := time.Duration(r.Spec.PreconditionDeadlineSeconds) * time.Second
	// Status keeps times to the second.
	return deadline > 0 && j.world.Elapsed()-head+time.Second >= deadline
}

// refusable decides for itself, from the spec and the ground truth, whether a request may be refused.
func (j *judge) refusable(spec *model.OpsRequestSpec) bool {
	if spec.Validate() != nil {
		return true
	}
	stopped := map[string]bool{}
	for _, c := range j.cluster.Spec.Components {
		stopped[c.Name] = c.Stop
	}
	for _, ops := range spec.Targets(j.cluster) {
		component := j.cluster.Spec.Component(ops.Name)
		switch {
		case component == nil:
			return true
		case spec.Type == model.Stop || spec.Type == model.Start:
			stopped[ops.Name] = spec.Type == model.Stop
		case component.Stop || j.impossible(spec.Type, component, ops):
			return true
		}
	}
	// Nothing can run without the component that keeps the journal. Before there is one, that may be any.
	states := slices.Collect(maps.Values(stopped))
	return slices.Contains(states, true) && slices.Contains(states, false) &&
		(len(j.database.Groups) == 0 || slices.ContainsFunc(j.database.Groups, func(g model.Group) bool {
			return g.Copies == 0 && len(g.Members) > 0 && stopped[j.componentOf(g.Members[0])]
		}))
}

func (j *judge) impossible(typ model.OpsType, spec *model.ComponentSpec, ops model.ComponentOps) bool {
	if !subset(ops.Instances, j.cluster.Instances(spec)) {
		return true
	}
	if typ == model.VerticalScaling {
		return overLimit(spec.Resources, ops.Resources)
	}
	if typ != model.HorizontalScaling {
		return false
	}
	need := 1
	for _, g := range j.database.Groups {
		if !g.Internal && len(g.Members) > 0 && j.componentOf(g.Members[0]) == spec.Name {
			need = max(need, g.Copies)
		}
	}
	after := scaled(j.cluster, ops)
	return len(after) < need || len(after) > model.MaxReplicas || !subset(ops.ScaleIn.Names(), j.cluster.Instances(spec)) ||
		!subset(ops.ScaleOut.Names(), spec.OfflineInstances) || !subset(ops.ScaleOut.Names(), after)
}

// overLimit reports whether a change of resources leaves a request above its limit.
func overLimit(base, change corev1.ResourceRequirements) bool {
	requests, limits := corev1.ResourceList{}, corev1.ResourceList{}
	for _, r := range [...]corev1.ResourceRequirements{base, change} {
		maps.Copy(requests, r.Requests)
		maps.Copy(limits, r.Limits)
	}
	for name, limit := range limits {
		if limit.Cmp(requests[name]) < 0 {
			return true
		}
	}
	return false
}

func subset(part, whole []string) bool {
	return !slices.ContainsFunc(part, func(name string) bool { return !slices.Contains(whole, name) })
}
