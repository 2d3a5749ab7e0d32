package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/check"
)

// checkSucceed judges a status write that says Succeed.
func (t *Target) checkSucceed(sheet *check.Sheet, r *request) {
	if r.Spec.Cancel && r.Spec.Type.Reversible() {
		sheet.Break(check.Request, r.ref(), "request %s was cancelled, and went on to Succeed", r.Name).Key = "cancelled"
	}
	t.checkOutcome(sheet, r, t.undone)
}

// checkCancelled judges one that says Cancelled.
func (t *Target) checkCancelled(sheet *check.Sheet, r *request) {
	if !r.Spec.Cancel {
		sheet.Break(check.Request, r.ref(), "request %s ended Cancelled, though nobody cancelled it: %s", r.Name, r.Status.Message).Key = "not cancelled"
	} else if r.edited {
		t.checkOutcome(sheet, r, t.unrestored)
	}
}

func (t *Target) checkOutcome(sheet *check.Sheet, r *request, undone func(*request, model.ComponentOps) string) {
	if t.Terminating() || r.justDisturbed(t.Now(), time.Second) {
		return // it was true when the operator looked, or nobody can tell any more
	}
	sheet.Run(check.Outcome)
	claim, targets := fmt.Sprintf("request %s says %s", r.Name, r.Status.Phase), r.Spec.Targets(t.cluster)
	for _, ops := range targets {
		if why := undone(r, ops); why != "" {
			unapplied(why).report(sheet, check.Outcome, claim)
			return
		}
	}
	lie := t.untrue(targets)
	if lie.why == "" && r.Spec.Type == model.VolumeExpansion {
		lie = t.ungrown(targets)
	}
	lie.report(sheet, check.Outcome, claim)
}

// alone reports whether nothing else changed the spec while the request ran.
func (r *request) alone() bool {
	return r.before != nil && r.overlapped == nil && r.disturbedAt < r.startedAt
}

// unrestored says how a component differs from what it was before a cancelled request, if it does.
func (t *Target) unrestored(r *request, ops model.ComponentOps) string {
	if !r.alone() {
		return ""
	}
	was, is := r.before.Spec.Component(ops.Name), t.cluster.Spec.Component(ops.Name)
	if !slices.Equal(r.before.Instances(was), t.cluster.Instances(is)) || !model.Includes(was.Resources, is.Resources) {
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
func (t *Target) undone(r *request, ops model.ComponentOps) string {
	spec := t.cluster.Spec.Component(ops.Name)
	if spec == nil {
		return "there is no component " + ops.Name
	}
	if spec.Stop != (r.Spec.Type == model.Stop) {
		return fmt.Sprintf("component %s has stop: %t", ops.Name, spec.Stop)
	}
	wanted := t.cluster.Instances(spec)
	for _, name := range wanted {
		switch pod := t.Pods[name]; {
		case pod == nil:
			continue
		case r.Spec.Type == model.Restart && r.existed[pod.UID]:
			return name + " was not restarted"
		case !sizedAs(pod, ops.Resources):
			return name + " was not resized"
		}
	}
	for _, claim := range t.claims() {
		if r.existed[claim.UID] && slices.Contains(ops.Instances, claim.Labels[model.LabelInstance]) {
			return "claim " + claim.Name + " is still the old one"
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
	spec.Replicas += ops.ScaleOut.Count() - ops.ScaleIn.Count()
	if ops.Replicas != nil {
		spec.Replicas = *ops.Replicas
	}
	return c.Instances(&spec)
}
