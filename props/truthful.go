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
		if spec, _ := j.cluster.ParseInstance(name); named(name) && !sizedAs(j.pods[name], spec.Resources) {
			return untruth{why: name + " does not have the resources in the spec"}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(j.claims)) {
		instance := j.claims[name].Labels[model.LabelInstance]
		spec, _ := j.cluster.ParseInstance(instance)
		if named(instance) && !spec.Stop && slices.ContainsFunc(spec.Volumes, func(v model.VolumeSpec) bool {
			return name == v.Name+"-"+instance && v.Size.Cmp(*j.claims[name].Status.Capacity.Storage()) > 0
		}) {
			return untruth{why: "claim " + name + " is smaller than the spec asks"}
		}
	}
	return untruth{}
}

func sizedAs(pod *corev1.Pod, want corev1.ResourceRequirements) bool {
	within := func(part, whole corev1.ResourceList) bool {
		for name, amount := range part {
			if !amount.Equal(whole[name]) {
				return false
			}
		}
		return true
	}
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		return within(want.Requests, c.Resources.Requests) && within(want.Limits, c.Resources.Limits)
	})
}

// notRunning returns how Running would be untrue of the cluster.
func (j *judge) notRunning() untruth {
	if lie := j.untrue(new(model.OpsRequestSpec).Targets(j.cluster)); lie.why != "" || j.anyStopped() {
		return lie
	}
	for _, read := range j.world.Read(j.cluster.Namespace, j.cluster.Name) {
		if !read.OK() {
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

// checkSucceed judges a status write that says Succeed.
func (j *judge) checkSucceed(r *request) {
	if j.terminating() {
		return // it was true when the operator looked, or nobody can tell any more
	}
	j.count("check " + truthfulStatus)
	targets := r.Spec.Targets(j.cluster)
	for _, ops := range targets {
		if why := j.undone(r, ops); why != "" {
			j.violate(truthfulStatus, "request %s says Succeed, but %s", r.Name, why)
			return
		}
	}
	if lie := j.untrue(targets); lie.why != "" && !j.unnoticed(truthfulStatus, lie.suspects) {
		j.violate(truthfulStatus, "request %s says Succeed, but %s", r.Name, lie.why)
	}
}

// undone returns what a request asked of a component that has not happened, or "".
func (j *judge) undone(r *request, ops model.ComponentOps) string {
	spec := j.cluster.Spec.Component(ops.Name)
	if spec == nil {
		return "there is no component " + ops.Name
	}
	if spec.Stop != (r.Spec.Type == model.Stop) {
		return fmt.Sprintf("component %s has stop: %t", ops.Name, spec.Stop)
	}
	wanted := j.cluster.Instances(spec)
	for _, name := range wanted {
		switch pod := j.pods[name]; {
		case pod == nil:
		case r.Spec.Type == model.Restart && r.existed[pod.UID]:
			return name + " was not restarted"
		case !sizedAs(pod, ops.Resources):
			return name + " was not resized"
		}
	}
	for _, name := range slices.Sorted(maps.Keys(j.claims)) {
		if claim := j.claims[name]; r.existed[claim.UID] && slices.Contains(ops.Instances, claim.Labels[model.LabelInstance]) {
			return "claim " + name + " is still the old one"
		}
	}
	// A fault or another request may have moved the lead again since.
	moved := r.led[ops.To] || ops.To == "" && (len(r.led) > 1 || !r.led[cmp.Or(ops.From, r.leaderThen)])
	if r.Spec.Type == model.Switchover && !moved {
		return "the lead did not move as asked"
	}
	for _, volume := range spec.Volumes {
		if volume.Size.Cmp(ops.Volumes[corev1.ResourceName(volume.Name)]) < 0 {
			return "volume " + volume.Name + " was not expanded"
		}
	}
	if r.Spec.Type == model.HorizontalScaling && r.overlapped == nil && r.before != nil {
		if want := scaled(r.before, ops); !slices.Equal(want, wanted) {
			return fmt.Sprintf("the instances are %v and should be %v", wanted, want)
		}
	}
	return ""
}

// scaled returns the instances that a HorizontalScaling leaves a component with.
func scaled(c *model.Cluster, ops model.ComponentOps) []string {
	spec := *c.Spec.Component(ops.Name)
	spec.OfflineInstances = slices.DeleteFunc(slices.Concat(spec.OfflineInstances, ops.ScaleIn.Names()), func(name string) bool {
		return slices.Contains(ops.ScaleOut.Names(), name)
	})
	if spec.Replicas += ops.ScaleOut.Count() - ops.ScaleIn.Count(); ops.Replicas != nil {
		spec.Replicas = *ops.Replicas
	}
	return c.Instances(&spec)
}

func (j *judge) checkStatusAtRest() {
	j.count("check " + truthfulStatus)
	phase := j.cluster.Status.Phase
	if lie := j.notRunning(); lie.why != "" && (phase == model.Running || phase == model.Stopped) {
		j.violate(truthfulStatus, "the cluster says %s, but %s", phase, lie.why)
	}
	if b, found := j.unexplained(); found {
		j.violate(truthfulStatus, "%s is blocked (%s), and the cluster says only %s: %q", b.pod, b.fault, phase, j.readiness())
	}
}
