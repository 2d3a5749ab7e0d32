package props

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
)

// checkSucceed judges a status write that says Succeed.
func (j *judge) checkSucceed(r *request) {
	if r.Spec.Cancel && r.Spec.Type.Reversible() {
		j.violate(convergence, "request %s was cancelled, and went on to Succeed", r.Name)
	}
	j.checkOutcome(r, j.undone)
}

// checkCancelled judges one that says Cancelled.
func (j *judge) checkCancelled(r *request) {
	if !r.Spec.Cancel {
		j.violate(convergence, "request %s ended Cancelled, though nobody cancelled it: %s", r.Name, r.Status.Message)
	} else if r.edited {
		j.checkOutcome(r, j.unrestored)
	}
}

func (j *judge) checkOutcome(r *request, undone func(*request, model.ComponentOps) string) {
	if j.terminating() || r.justDisturbed(j.world.Elapsed(), time.Second) {
		return // it was true when the operator looked, or nobody can tell any more
	}
	j.count("check " + truthfulStatus)
	targets := r.Spec.Targets(j.cluster)
	for _, ops := range targets {
		if why := undone(r, ops); why != "" {
			j.violate(truthfulStatus, "request %s says %s, but %s", r.Name, r.Status.Phase, why)
			return
		}
	}
	lie := j.untrue(targets)
	if lie.why == "" && r.Spec.Type == model.VolumeExpansion {
		lie = j.ungrown(targets)
	}
	if lie.why != "" && !j.unnoticed(truthfulStatus, lie.suspects) {
		j.violate(truthfulStatus, "request %s says %s, but %s", r.Name, r.Status.Phase, lie.why)
	}
}

// alone reports whether nothing else changed the spec while the request ran.
func (r *request) alone() bool {
	return r.before != nil && r.overlapped == nil && r.disturbedAt < r.startedAt
}

// unrestored says how a component differs from what it was before a cancelled request, if it does.
func (j *judge) unrestored(r *request, ops model.ComponentOps) string {
	if !r.alone() {
		return ""
	}
	was, is := r.before.Spec.Component(ops.Name), j.cluster.Spec.Component(ops.Name)
	if !slices.Equal(r.before.Instances(was), j.cluster.Instances(is)) || !model.Includes(was.Resources, is.Resources) {
		return "component " + ops.Name + " has not got its old size back"
	}
	return ""
}

// unset says which version, parameter or Service of a request a spec lacks, if any.
func unset(spec *model.ComponentSpec, ops model.ComponentOps) string {
	for _, name := range slices.Sorted(maps.Keys(ops.Parameters)) {
		if spec.Parameters[name] != ops.Parameters[name] {
			return name + " was not set"
		}
	}
	for _, asked := range ops.Services {
		if slices.ContainsFunc(spec.Services, func(s model.ServiceSpec) bool { return s.Name == asked.Name }) == ops.Disable {
			return "Service " + asked.Name + " was not switched"
		}
	}
	for _, volume := range spec.Volumes {
		if volume.Size.Cmp(ops.Volumes[corev1.ResourceName(volume.Name)]) < 0 {
			return "volume " + volume.Name + " was not expanded"
		}
	}
	if ops.Version != "" && spec.Version != ops.Version {
		return "component " + spec.Name + " was not upgraded"
	}
	return ""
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
	if r.Spec.Type == model.HorizontalScaling && r.alone() {
		if want := scaled(r.before, ops); !slices.Equal(want, wanted) {
			return fmt.Sprintf("the instances are %v and should be %v", wanted, want)
		}
	}
	return unset(spec, ops)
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
