package cluster

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/state"
)

// A falsehood is how the world falls short of a status. It is zero if it does not.
type falsehood struct {
	why string
	// object is what a fault would have had to strike to cause it. It is zero if none could.
	object state.Ref
}

// unapplied is the falsehood of a part of the spec that has not been carried out.
func unapplied(why string) falsehood { return falsehood{why: why} }

func (f falsehood) report(sheet *check.Sheet, rule, claim string) {
	if f.why == "" {
		return
	}
	if f.object == (state.Ref{}) {
		rule = check.Applied
	}
	sheet.Break(rule, f.object, "%s, but %s", claim, f.why).Headline = check.FirstLine(f.why) + ", yet " + claim
}

// untrue returns how the named components fall short of their spec.
func (t *Target) untrue(components []model.ComponentOps) falsehood {
	named := func(instance string) bool {
		return slices.ContainsFunc(components, func(c model.ComponentOps) bool { return c.Name == t.Component(instance) })
	}
	for _, d := range t.Disagreements() {
		if named(d.Instance) {
			return falsehood{d.String(), t.PodRef(d.Instance)}
		}
	}
	for _, name := range t.PodNames() {
		if !named(name) {
			continue
		}
		if why := t.outdated(name); why != "" {
			return unapplied(why)
		}
	}
	for _, ops := range components {
		spec := t.cluster.Spec.Component(ops.Name)
		if why := t.misexposed(spec); why != "" {
			return unapplied(why)
		}
		if !spec.Stop && spec.Name == t.QuorumComponent() && !state.Led(t.Database) {
			return falsehood{"no member acknowledges writes", state.GroupRef(t.QuorumGroup())}
		}
	}
	return falsehood{}
}

// outdated says what of its spec a running instance lacks, if anything.
func (t *Target) outdated(instance string) string {
	spec, _ := t.cluster.ParseInstance(instance)
	member := t.Database.Member(instance)
	switch {
	case !sizedAs(t.Pods[instance], spec.Resources):
		return instance + " does not have the resources in the spec"
	case spec.Version != "" && member.Version != "" && member.Version != spec.Version:
		return instance + " runs " + member.Version + ", not " + spec.Version
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Parameters)) {
		if member.Parameters[name] != spec.Parameters[name] {
			return instance + " does not run with " + name + " = " + spec.Parameters[name]
		}
	}
	return ""
}

// ungrown returns how the claims of the named components fall short of their spec.
func (t *Target) ungrown(components []model.ComponentOps) falsehood {
	for _, ops := range components {
		for _, name := range t.PodsOf(ops.Name) {
			if why := t.undersized(name); why != "" {
				return unapplied(why)
			}
		}
	}
	return falsehood{}
}

// undersized names a claim of an instance that has yet to grow, if one has.
func (t *Target) undersized(instance string) string {
	spec, _ := t.cluster.ParseInstance(instance)
	for _, volume := range spec.Volumes {
		if claim := t.Claims[volume.Name+"-"+instance]; claim != nil && volume.Size.Cmp(*claim.Status.Capacity.Storage()) > 0 {
			return "claim " + claim.Name + " is smaller than the spec asks"
		}
	}
	return ""
}

// misexposed says how a running component's Services differ from those that it asks for, if they do.
func (t *Target) misexposed(spec *model.ComponentSpec) string {
	for _, name := range slices.Sorted(maps.Keys(t.services)) {
		service := t.services[name]
		i := slices.IndexFunc(spec.Services, func(s model.ServiceSpec) bool { return t.cluster.ServiceName(spec.Name, s.Name) == name })
		switch {
		case spec.Stop:
			return ""
		case i < 0 && service != nil && service.Spec.Selector[model.LabelComponent] == spec.Name:
			return "Service " + name + " is still there"
		case i >= 0 && (service == nil || service.Spec.Type != cmp.Or(spec.Services[i].Type, corev1.ServiceTypeClusterIP) ||
			service.Spec.Selector[model.LabelRole] != spec.Services[i].Role):
			return "there is no Service " + name + " like the one in the spec"
		}
	}
	return ""
}

func sizedAs(pod *corev1.Pod, want corev1.ResourceRequirements) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return model.Includes(c.Resources, want) })
}

// notRunning returns how Running would be untrue of the cluster.
func (t *Target) notRunning() falsehood {
	all := new(model.OpsRequestSpec).Targets(t.cluster)
	if lie := t.untrue(all); lie.why != "" {
		return lie
	}
	if lie := t.ungrown(all); lie.why != "" || t.Stopped("") {
		return lie
	}
	for _, read := range t.Read() {
		if !read.OK() && !t.traceless(read) {
			return falsehood{"reading " + read.Table + " gives " + state.Outcome(read), t.Ref}
		}
	}
	return falsehood{}
}

// traceless reports whether a read fails for rows that a fault destroyed, and of which the database can tell no operator.
func (t *Target) traceless(read model.Read) bool {
	if read.Error == "" {
		return t.UnrecoverableBy() != ""
	}
	lost := slices.DeleteFunc(slices.Clone(t.Database.Groups), func(g model.Group) bool { return g.Table != read.Table || !g.Lost })
	return len(lost) > 0 && !slices.ContainsFunc(lost, func(g model.Group) bool { return !g.Unreported || t.DiskLoss[g.Name] == "" })
}

// checkRunning judges a status that says Running or Stopped.
func (t *Target) checkRunning(sheet *check.Sheet) {
	lie := t.notRunning()
	if phase := t.cluster.Status.Phase; phase == model.Running || phase == model.Stopped {
		sheet.Run(check.Running)
		sheet.Run(check.Applied)
		lie.report(sheet, check.Running, "the cluster says "+string(phase))
	}
}

// checkCauses asks that status give a cause of each blocked pod that is in trouble.
func (t *Target) checkCauses(sheet *check.Sheet) {
	blocked, status := t.Blockages(), t.cluster.Status
	for _, d := range t.Disagreements() {
		own := slices.DeleteFunc(slices.Clone(blocked), func(b state.Blockage) bool { return b.Vague() || b.Pod != d.Instance })
		if len(own) == 0 {
			continue
		}
		sheet.Run(check.Cause)
		instance, _ := status.Component(t.Component(d.Instance)).Instance(d.Instance)
		said := append(strings.Split(status.Message(), "; "), d.Instance+" "+instance.Message)
		if !slices.ContainsFunc(own, func(b state.Blockage) bool { return explains(b, said...) }) {
			sheet.Break(check.Cause, t.PodRef(d.Instance), "%s is blocked (%s), and the cluster says only %s: %q", d.Instance, own[0].Name, status.Phase, status.Message())
		}
	}
}
