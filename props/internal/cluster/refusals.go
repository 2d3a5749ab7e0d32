package cluster

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/plan"
)

// refusable decides for itself, from the spec and the ground truth, whether a request may be refused.
func (t *Target) refusable(spec *model.OpsRequestSpec) bool {
	if spec.Validate() != nil {
		return true
	}
	// An engine may want another component to go first, or as far.
	if targets := spec.Targets(t.cluster); spec.Type == model.Upgrade && (len(targets) < len(t.cluster.Spec.Components) ||
		slices.ContainsFunc(targets, func(ops model.ComponentOps) bool { return ops.Version != targets[0].Version })) {
		return true
	}
	stopped := map[string]bool{}
	for _, c := range t.cluster.Spec.Components {
		stopped[c.Name] = c.Stop
	}
	for _, ops := range spec.Targets(t.cluster) {
		component := t.cluster.Spec.Component(ops.Name)
		switch {
		case component == nil:
			return true
		case spec.Type == model.Stop || spec.Type == model.Start:
			stopped[ops.Name] = spec.Type == model.Stop
		case component.Stop || t.impossible(spec.Type, component, ops):
			return true
		}
	}
	// Nothing can run without the component that keeps the quorum. Before there is one, that may be any.
	states := slices.Collect(maps.Values(stopped))
	return slices.Contains(states, true) && slices.Contains(states, false) && (t.QuorumComponent() == "" || stopped[t.QuorumComponent()])
}

func (t *Target) impossible(typ model.OpsType, spec *model.ComponentSpec, ops model.ComponentOps) bool {
	if !subset(slices.Concat(ops.Instances, strings.Fields(ops.From+" "+ops.To)), t.cluster.Instances(spec)) {
		return true
	}
	switch typ {
	case model.VerticalScaling:
		return overLimit(spec.Resources, ops.Resources)
	case model.Switchover:
		return spec.Replicas < 2 || t.QuorumComponent() != spec.Name || ops.From != "" && ops.From != t.LastLeader
	case model.VolumeExpansion:
		larger := 0
		for _, volume := range spec.Volumes {
			if size, ok := ops.Volumes[corev1.ResourceName(volume.Name)]; ok && size.Cmp(volume.Size) >= 0 {
				larger++
			}
		}
		return larger < len(ops.Volumes)
	case model.Reconfiguring: // an operator may keep any for itself, but hardly the one that plans draw
		return slices.ContainsFunc(slices.Collect(maps.Keys(ops.Parameters)), func(name string) bool { return name != plan.Parameter })
	case model.Expose:
		return slices.ContainsFunc(ops.Services, func(s model.ServiceSpec) bool {
			return s.Role != "" && !slices.ContainsFunc(t.PodsOf(spec.Name), func(pod string) bool { return t.Pods[pod].Labels[model.LabelRole] == s.Role })
		})
	case model.HorizontalScaling:
		return t.cannotScale(spec, ops)
	}
	return false
}

// minSize returns the fewest instances of a component that hold the users' data.
func (t *Target) minSize(component string) int {
	need := 1
	for _, g := range t.Database.Groups {
		if !g.Internal && g.Copies > need && len(g.Members) > 0 && t.Component(g.Members[0]) == component {
			need = g.Copies
		}
	}
	return need
}

func (t *Target) cannotScale(spec *model.ComponentSpec, ops model.ComponentOps) bool {
	after := scaled(t.cluster, ops)
	return len(after) < t.minSize(spec.Name) || len(after) > model.MaxReplicas || !subset(ops.ScaleIn.Names(), t.cluster.Instances(spec)) ||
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
