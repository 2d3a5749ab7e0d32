package props

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
)

// An untruth is how the world falls short of a status. It is zero if it does not.
type untruth struct {
	why string
	// suspects are the pods on which a fault could have caused it.
	suspects []string
}

// untrue returns how the named components fall short of their spec.
func (j *judge) untrue(components []model.ComponentOps) untruth {
	named := func(instance string) bool {
		return slices.ContainsFunc(components, func(c model.ComponentOps) bool { return c.Name == j.componentOf(instance) })
	}
	for _, d := range j.disagreements() {
		if named(d.instance) {
			peers := slices.DeleteFunc(j.instances(), func(name string) bool { return j.componentOf(name) != j.componentOf(d.instance) })
			return untruth{d.String(), peers}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(j.pods)) {
		if !named(name) {
			continue
		}
		if why := j.outdated(name); why != "" {
			return untruth{why: why}
		}
	}
	for _, ops := range components {
		spec := j.cluster.Spec.Component(ops.Name)
		if why := j.misexposed(spec); why != "" {
			return untruth{why: why}
		}
		if !spec.Stop && spec.Name == j.journal() && !led(j.database) {
			return untruth{"no member acknowledges writes", j.podsOf(spec.Name)}
		}
	}
	return untruth{}
}

// outdated says what of its spec a running instance lacks, if anything.
func (j *judge) outdated(instance string) string {
	spec, _ := j.cluster.ParseInstance(instance)
	member := j.database.Member(instance)
	switch {
	case !sizedAs(j.pods[instance], spec.Resources):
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
func (j *judge) ungrown(components []model.ComponentOps) untruth {
	for _, ops := range components {
		for _, name := range j.podsOf(ops.Name) {
			if why := j.undersized(name); why != "" {
				return untruth{why: why}
			}
		}
	}
	return untruth{}
}

// undersized names a claim of an instance that has yet to grow, if one has.
func (j *judge) undersized(instance string) string {
	spec, _ := j.cluster.ParseInstance(instance)
	for _, volume := range spec.Volumes {
		if claim := j.claims[volume.Name+"-"+instance]; claim != nil && volume.Size.Cmp(*claim.Status.Capacity.Storage()) > 0 {
			return "claim " + claim.Name + " is smaller than the spec asks"
		}
	}
	return ""
}

// misexposed says how a running component's Services differ from those that it asks for, if they do.
func (j *judge) misexposed(spec *model.ComponentSpec) string {
	for _, name := range slices.Sorted(maps.Keys(j.services)) {
		service := j.services[name]
		i := slices.IndexFunc(spec.Services, func(s model.ServiceSpec) bool { return j.cluster.ServiceName(spec.Name, s.Name) == name })
		switch {
		case spec.Stop:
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
func (j *judge) notRunning() untruth {
	all := new(model.OpsRequestSpec).Targets(j.cluster)
	if lie := j.untrue(all); lie.why != "" {
		return lie
	}
	if lie := j.ungrown(all); lie.why != "" || j.anyStopped() {
		return lie
	}
	for _, read := range j.world.Read(j.cluster.Namespace, j.cluster.Name) {
		// Rows that a fault destroyed may leave no trace.
		if fault := j.ruin(); !read.OK() && read.Error == "" && fault != "" {
			j.excuse(truthfulStatus, fault)
		} else if !read.OK() {
			return untruth{"reading " + read.Table + " gives " + outcome(read), j.instances()}
		}
	}
	return untruth{}
}

func outcome(read model.Read) string {
	if read.Error != "" {
		return read.Error
	}
	return fmt.Sprintf("%d of %d rows", read.Rows, read.Written)
}

// checkRunning judges a status write that says Running.
func (j *judge) checkRunning() {
	j.count("check " + truthfulStatus)
	if lie := j.notRunning(); lie.why != "" && !j.unnoticed(truthfulStatus, lie.suspects) {
		j.violate(truthfulStatus, "the cluster says Running, but %s", lie.why)
	}
}

func (j *judge) checkStatusAtRest() {
	j.count("check " + truthfulStatus)
	phase := j.cluster.Status.Phase
	if lie := j.notRunning(); lie.why != "" && (phase == model.Running || phase == model.Stopped) {
		j.violate(truthfulStatus, "the cluster says %s, but %s", phase, lie.why)
	}
	if b, found := j.unexplained(); found {
		j.violate(truthfulStatus, "%s is blocked (%s), and the cluster says only %s: %q", b.pod, b.fault, phase, j.cluster.Status.Message())
	}
}
