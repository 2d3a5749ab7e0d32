package props

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
)

// checkGrounds judges a request that has just ended without success.
func (j *judge) checkGrounds(r *request) {
	j.count("check " + convergence)
	failed := r.Status.Phase == model.OpsFailed
	switch fault := cmp.Or(j.blamed(r.Status.Message), j.stunted(r.Status.Message), j.delayed(r)); {
	case j.terminating():
	case !failed && r.before != nil && r.disturbedAt >= r.startedAt:
	case !r.edited && r.justDisturbed(j.world.Elapsed(), window): // it may have been judged by the spec before
	case !failed && slices.ContainsFunc(r.overlapped, func(other *request) bool { return j.undoes(other, r) }):
	case !failed && r.before != nil && r.Spec.TimeoutSeconds > 0 && j.world.Elapsed()-r.startedAt+time.Second >= time.Duration(r.Spec.TimeoutSeconds)*time.Second:
	case failed && !r.edited && (j.refusable(&r.Spec) || j.pastDeadline(r)):
	case failed && fault != "":
		j.excuse(convergence, fault)
	default:
		j.violate(convergence, "request %s ended %s without grounds: %s", r.Name, r.Status.Phase, r.Status.Message)
	}
}

func (r *request) justDisturbed(now, within time.Duration) bool {
	return r.disturbedAt > 0 && now-r.disturbedAt < within
}

// overwriting are the types of which a later request replaces what an earlier one set.
var overwriting = []model.OpsType{model.VerticalScaling, model.Switchover, model.Upgrade, model.Reconfiguring, model.Expose}

// undoes reports whether one request is of a kind to undo another, on a component of both.
func (j *judge) undoes(later, earlier *request) bool {
	moves := func(typ model.OpsType) bool { return typ == model.HorizontalScaling || typ == model.RebuildInstance }
	a, b := later.Spec.Type, earlier.Spec.Type
	opposed := a == model.Stop && b != model.Stop || a == model.Start && b == model.Stop ||
		a == b && slices.Contains(overwriting, a) || moves(a) && (moves(b) || b == model.Switchover)
	return opposed && slices.ContainsFunc(later.Spec.Targets(j.cluster), func(ops model.ComponentOps) bool {
		return slices.ContainsFunc(earlier.Spec.Targets(j.cluster), func(other model.ComponentOps) bool { return other.Name == ops.Name })
	})
}

// pastDeadline counts from the head of the queue: waiting for others is not the request's doing.
func (j *judge) pastDeadline(r *request) bool {
	head := r.createdAt
	for _, other := range j.requests {
		if other.createdAt < r.createdAt || other.before != nil && other.endedAt > other.startedAt {
			head = max(head, other.endedAt)
		}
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
	// An engine may want another component to go first, or as far.
	if targets := spec.Targets(j.cluster); spec.Type == model.Upgrade && (len(targets) < len(j.cluster.Spec.Components) ||
		slices.ContainsFunc(targets, func(ops model.ComponentOps) bool { return ops.Version != targets[0].Version })) {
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
	return slices.Contains(states, true) && slices.Contains(states, false) && (j.journal() == "" || stopped[j.journal()])
}

func (j *judge) impossible(typ model.OpsType, spec *model.ComponentSpec, ops model.ComponentOps) bool {
	if !subset(slices.Concat(ops.Instances, strings.Fields(ops.From+" "+ops.To)), j.cluster.Instances(spec)) {
		return true
	}
	switch typ {
	case model.VerticalScaling:
		return overLimit(spec.Resources, ops.Resources)
	case model.Switchover:
		return spec.Replicas < 2 || j.journal() != spec.Name
	case model.VolumeExpansion:
		larger := 0
		for _, volume := range spec.Volumes {
			if size, ok := ops.Volumes[corev1.ResourceName(volume.Name)]; ok && size.Cmp(volume.Size) >= 0 {
				larger++
			}
		}
		return larger < len(ops.Volumes)
	case model.Expose:
		return slices.ContainsFunc(ops.Services, func(s model.ServiceSpec) bool {
			return s.Role != "" && !slices.ContainsFunc(j.podsOf(spec.Name), func(pod string) bool { return j.pods[pod].Labels[model.LabelRole] == s.Role })
		})
	case model.HorizontalScaling:
		return j.cannotScale(spec, ops)
	}
	return false
}

// journal returns the component that keeps the journal, or "" if there is none yet.
func (j *judge) journal() string {
	for _, g := range j.database.Groups {
		if g.Copies == 0 && len(g.Members) > 0 {
			return j.componentOf(g.Members[0])
		}
	}
	return ""
}

// minSize returns the fewest instances of a component that hold the users' data.
func (j *judge) minSize(component string) int {
	need := 1
	for _, g := range j.database.Groups {
		if !g.Internal && g.Copies > need && len(g.Members) > 0 && j.componentOf(g.Members[0]) == component {
			need = g.Copies
		}
	}
	return need
}

func (j *judge) cannotScale(spec *model.ComponentSpec, ops model.ComponentOps) bool {
	after := scaled(j.cluster, ops)
	return len(after) < j.minSize(spec.Name) || len(after) > model.MaxReplicas || !subset(ops.ScaleIn.Names(), j.cluster.Instances(spec)) ||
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
