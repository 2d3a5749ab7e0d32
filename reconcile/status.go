package reconcile

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/model"
)

func (p *pass) status() model.ClusterStatus {
	var components []model.ComponentStatus
	var messages []string
	for _, c := range p.components {
		status := p.componentStatus(c)
		if components = append(components, status); status.Message != "" {
			messages = append(messages, c.Name+": "+status.Message)
		}
	}
	if p.cluster.DeletionTimestamp != nil {
		messages = append(messages, "spec.terminationPolicy DoNotTerminate is preventing deletion")
	}
	phase := clusterPhase(components)
	if phase == model.Running && p.view.Problem != "" {
		phase, messages = model.Abnormal, append(messages, p.view.Problem)
	}
	status := summary(p.cluster, phase, strings.Join(messages, "; "))
	status.Components, status.ClusterID = components, cmp.Or(status.ClusterID, p.view.ClusterID)
	return status
}

// confirmVerdicts checks the view behind each component that is about to be
// called steady, because requests end on that word.
func (p *pass) confirmVerdicts(ctx context.Context, status model.ClusterStatus) error {
	before := p.cluster.Status
	for _, c := range p.components {
		phase := status.Component(c.Name).Phase
		news := phase != before.Component(c.Name).Phase || status.Phase != before.Phase || status.ObservedGeneration != before.ObservedGeneration
		if news && phase.Steady() {
			if err := p.confirm(ctx, c); err != nil {
				return err
			}
		}
	}
	return nil
}

// summary returns a status with no components.
func summary(cluster *model.Cluster, phase model.Phase, message string) model.ClusterStatus {
	status := model.ClusterStatus{
		ObservedGeneration: cluster.Generation, Phase: phase, ClusterID: cluster.Status.ClusterID, Conditions: slices.Clone(cluster.Status.Conditions),
	}
	setCondition(&status.Conditions, model.ConditionReady, phase == model.Running, string(phase), message)
	return status
}

func refused(cluster *model.Cluster, err error) model.ClusterStatus {
	return summary(cluster, model.Failed, err.Error())
}

func setCondition(conditions *[]metav1.Condition, typ string, holds bool, reason, message string) {
	condition := metav1.Condition{Type: typ, Status: metav1.ConditionFalse, Reason: reason, Message: message, LastTransitionTime: *now()}
	if holds {
		condition.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(conditions, condition)
}

// now is to the second, as the API server would store it.
func now() *metav1.Time { return new(metav1.NewTime(time.Now().Truncate(time.Second))) }

func clusterPhase(components []model.ComponentStatus) model.Phase {
	count := map[model.Phase]int{}
	for _, c := range components {
		count[c.Phase]++
	}
	switch all := len(components); {
	case count[model.Stopped] == all:
		return model.Stopped
	case count[model.Failed] == all:
		return model.Failed
	case count[model.Failed]+count[model.Abnormal] > 0:
		return model.Abnormal
	}
	for _, phase := range [...]model.Phase{model.Stopping, model.Starting, model.Creating, model.Updating} {
		if count[phase] > 0 {
			return phase
		}
	}
	return model.Running
}

func (p *pass) componentStatus(c *component) model.ComponentStatus {
	status, before := model.ComponentStatus{Name: c.Name, Switchover: c.switched}, p.cluster.Status.Component(c.Name)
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
	status.Message = cmp.Or(strings.Join(reasons[:min(len(reasons), maxReasons)], "; "), unfinished)
	if status.Message == "" && !c.spec.Stop && c.switched != c.spec.Switchover.Token {
		status.Message = "the lead is to move"
	}
	if status.Phase = c.phase(before.Phase, status.Message == ""); status.Phase.Steady() {
		return status
	}
	status.LastProgressTime = before.LastProgressTime
	if before.LastProgressTime == nil || p.cluster.Generation != p.cluster.Status.ObservedGeneration || progressed(before, status) {
		status.LastProgressTime = now()
	}
	if time.Since(status.LastProgressTime.Time) >= patience {
		if status.Phase = model.Abnormal; c.find((*instance).up) == nil {
			status.Phase = model.Failed
		}
	}
	return status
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

// progressed reports whether an instance has gone, become ready or handed over a shard.
func progressed(before, after model.ComponentStatus) bool {
	return slices.ContainsFunc(before.Instances, func(was model.InstanceStatus) bool {
		is, listed := after.Instance(was.Name)
		return !listed || is.Ready && !was.Ready || is.Ready && is.Draining < was.Draining
	})
}

func (p *pass) instanceStatus(in *instance) model.InstanceStatus {
	status := model.InstanceStatus{Name: in.name, Ready: in.ready(), Leader: in.leads(), Growing: in.growing() != nil, Rebuild: in.mark(annotationRebuild)}
	if in.pod != nil {
		status.Revision = in.pod.Labels[labelRevision]
	}
	if in.member != nil && in.member.Draining {
		status.Draining = int32(in.member.Shards)
	}
	if !status.Ready && !in.component.spec.Stop {
		status.Message = p.whyNotReady(in)
	}
	return status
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
	case in.outdated():
		return "is to be replaced"
	case in.member != nil && in.member.Draining:
		return "is being drained, though not by this operator"
	case in.component.WriteRole != "" && in.pod != nil && in.leads() != (in.pod.Labels[model.LabelRole] == in.component.WriteRole):
		return "is to have its role label changed"
	case in.growing() != nil:
		return "waits for claim " + in.growing().Name + " to grow"
	}
	return ""
}

func (c *Core) writeStatus(ctx context.Context, cluster *model.Cluster, status model.ClusterStatus) error {
	if reflect.DeepEqual(cluster.Status, status) {
		return nil
	}
	before := cluster.Status.Phase
	cluster.Status = status
	if err := c.Client.Status().Update(ctx, cluster); err != nil {
		return err
	}
	if status.Phase.Stalled() && status.Phase != before {
		c.event(cluster, corev1.EventTypeWarning, string(status.Phase), meta.FindStatusCondition(status.Conditions, model.ConditionReady).Message)
	}
	return nil
}
