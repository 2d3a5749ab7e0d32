package reconcile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/driftsim/driftsim/model"
)

func (p *pass) componentStatus(c *component) model.ComponentStatus {
	status, before := model.ComponentStatus{Name: c.Name, Version: c.version, Exposed: c.exposed, Switchover: c.switched}, p.cluster.Status.Component(c.Name)
	var blocked, unready []string
	var unfinished string
	for _, in := range c.instances {
		reported := p.instanceStatus(in)
		if status.Instances = append(status.Instances, reported); in.blocked() != "" {
			blocked = append(blocked, in.name+" "+in.blocked())
		} else if reported.Message != "" {
			unready = append(unready, in.name+" "+reported.Message)
		}
		if work := in.unfinished(); work != "" && unfinished == "" {
			unfinished = in.name + " " + work
		}
	}
	// Causes come first. Instances that only wait for the same thing say so in their own status.
	reasons := slices.Concat(blocked, []string{c.waiting}, slices.CompactFunc(unready, sameReason))
	reasons = slices.DeleteFunc(reasons, func(reason string) bool { return reason == "" })
	status.Message = cmp.Or(strings.Join(reasons[:min(len(reasons), maxReasons)], "; "), unfinished, c.unfinished())
	if in := c.find(func(in *instance) bool { return in.growing() != nil }); in != nil && !c.spec.Stop {
		status.AwaitsVolumes = status.Message == ""
		status.Message = strings.TrimPrefix(status.Message+"; "+cmp.Or(c.cannotGrow, in.name+" waits for claim "+in.growing().Name+" to grow"), "; ")
	}
	if status.Phase = c.phase(before.Phase, status.Message == ""); status.Phase.Steady() {
		return status
	}
	status.LastProgressTime = before.LastProgressTime
	if before.LastProgressTime == nil || p.cluster.Generation != p.cluster.Status.ObservedGeneration || c.resized || progressed(before, status) ||
		time.Since(before.LastProgressTime.Time) >= patience/2 && c.find(p.busy) != nil {
		status.LastProgressTime = now()
	}
	return status
}

// componentStatuses calls a component Abnormal or Failed once it has made no progress for too long.
func (p *pass) componentStatuses() []model.ComponentStatus {
	all := make([]model.ComponentStatus, len(p.components))
	for i, c := range p.components {
		all[i] = p.componentStatus(c)
	}
	for i, c := range p.components {
		status, awaited := &all[i], cmp.Or(c.after, c)
		if status.Phase.Steady() {
			continue
		}
		// The progress of one that it waits for is its own.
		if theirs := all[slices.Index(p.components, awaited)].LastProgressTime; status.LastProgressTime.Before(theirs) {
			status.LastProgressTime = theirs
		}
		limit := patience
		if awaited.find((*instance).justUp) != nil { // it may be about to end the wait, as by giving the others a quorum
			limit += time.Minute
		}
		if awaited.find((*instance).catchingUp) != nil { // a fault may have used up the time that it needs for that
			limit += patience
		}
		if time.Since(status.LastProgressTime.Time) >= limit {
			if status.Phase = model.Abnormal; c.find((*instance).up) == nil {
				status.Phase = model.Failed
			}
		}
	}
	return all
}

const maxReasons = 8

func sameReason(a, b string) bool {
	_, a, _ = strings.Cut(a, " ")
	_, b, _ = strings.Cut(b, " ")
	return a == b
}

func (c *component) phase(before model.Phase, done bool) model.Phase {
	switch {
	case c.spec.Stop && done:
		return model.Stopped
	case c.spec.Stop:
		return model.Stopping
	case done:
		return model.Running
	case before == "" || before == model.Creating:
		return model.Creating
	case before == model.Stopping || before == model.Stopped || before == model.Starting:
		return model.Starting
	}
	return model.Updating
}

// progressed reports whether an instance has gone, become ready, got its larger volumes or handed over a shard.
func progressed(before, after model.ComponentStatus) bool {
	return slices.ContainsFunc(before.Instances, func(was model.InstanceStatus) bool {
		is, listed := after.Instance(was.Name)
		return !listed || is.Ready && !was.Ready || was.Growing && !is.Growing || is.Ready && is.Draining < was.Draining
	})
}

func (p *pass) instanceStatus(in *instance) model.InstanceStatus {
	status := model.InstanceStatus{Name: in.name, Ready: in.ready(), Leader: in.leads(), Growing: in.growing() != nil, Rebuild: in.mark(annotationRebuild)}
	if in.pod != nil {
		status.Revision, status.Version = in.pod.Labels[labelRevision], in.pod.Labels[labelVersion]
	}
	if left := in.leaving() && in.member == nil && p.unreachable == nil; left || in.newcomer(p.cluster) {
		status.Newcomer = in.member == nil || !in.member.Alive
	}
	if in.member != nil && in.member.Draining {
		status.Draining = int32(in.member.Shards)
	}
	if !status.Ready && !in.component.spec.Stop {
		status.Message = p.whyNotReady(in)
	}
	return status
}

// unfinished returns what is still to be done to the component as a whole, if anything.
func (c *component) unfinished() string {
	switch {
	case c.spec.Stop:
	case c.after != nil:
		return "its version is to change after that of " + c.after.Name
	case c.exposed != exposure(c.spec.Services):
		return "its Services are to change"
	case c.switched != c.spec.Switchover.Token:
		return "the lead is to move"
	}
	return ""
}

// unfinished returns what is still to be done to the instance, if anything.
func (in *instance) unfinished() string {
	switch {
	case in.component.spec.Stop && in.pod != nil:
		return "is terminating"
	case in.component.spec.Stop:
		return ""
	case !in.wanted:
		return "is to leave"
	case in.rebuilding():
		return "is to be rebuilt"
	case in.mayFound():
		return "is to lose the right to found the database"
	case in.outdated():
		return "is to be replaced"
	case in.member != nil && in.member.Draining:
		return "is being drained, though not by this operator"
	case in.component.WriteRole != "" && in.pod != nil && in.leads() != (in.pod.Labels[model.LabelRole] == in.component.WriteRole):
		return "is to have its role label changed"
	}
	return ""
}
