package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/driftsim/driftsim/model"
)

// tasks returns what a request's edit means for each instance.
func tasks(before, after *model.Cluster, spec *model.OpsRequestSpec) (tasks []model.Task) {
	for _, ops := range spec.Targets(after) {
		was, is := before.Instances(before.Spec.Component(ops.Name)), after.Instances(after.Spec.Component(ops.Name))
		add := func(action model.Action, names, except []string) {
			for _, name := range names {
				if !slices.Contains(except, name) {
					tasks = append(tasks, model.Task{Component: ops.Name, Instance: name, Action: action})
				}
			}
		}
		add(model.ActionAdd, is, was)
		add(model.ActionRemove, was, is)
		switch {
		case spec.Type == model.Restart, spec.Type == model.VerticalScaling:
			add(model.ActionUpdate, is, nil)
		case spec.Type == model.Switchover:
			asked := after.Spec.Component(ops.Name).Switchover
			add(model.ActionSwitchover, []string{cmp.Or(asked.To, asked.From)}, nil)
		case spec.Type == model.VolumeExpansion:
			add(model.ActionExpand, is, nil)
		case spec.Type == model.Stop:
			add(model.ActionStop, is, nil)
		case spec.Type == model.Start:
			add(model.ActionStart, is, nil)
		case ops.InPlace:
			add(model.ActionRebuild, ops.Instances, nil)
		}
	}
	return tasks
}

// track follows a request whose edit is made.
func (q *queue) track(r *model.OpsRequest) {
	q.followStatus(r)
	if limit := time.Duration(r.Spec.TimeoutSeconds) * time.Second; !r.Status.Phase.Ended() && limit > 0 && time.Since(r.Status.StartTime.Time) > limit {
		end(r, model.OpsAborted, "Timeout", "Aborted due to exceeding the specified timeout period (timeoutSeconds)")
	}
}

func (q *queue) followStatus(r *model.OpsRequest) {
	cluster := q.cluster
	r.Status.Phase = model.OpsRunning
	if undone := undone(cluster, r); undone != "" {
		end(r, model.OpsAborted, "Superseded", "a later change to the Cluster "+undone)
		return
	}
	current, done := cluster.Status.ObservedGeneration == cluster.Generation, 0
	for i := range r.Status.Tasks {
		task := &r.Status.Tasks[i]
		if current {
			task.Done = isDone(cluster, *task)
		}
		if task.Done {
			done++
		}
	}
	if r.Status.Progress = fmt.Sprintf("%d/%d", done, len(r.Status.Tasks)); !current {
		return
	}
	steady, stalled := true, cluster.Status.Phase == model.Failed
	for _, ops := range r.Spec.Targets(cluster) {
		phase := cluster.Status.Component(ops.Name).Phase
		steady, stalled = steady && phase.Steady(), stalled || phase.Stalled()
	}
	switch {
	// A request has its own patience: the stall may be old, and just ending.
	// It fails even with every task done, since Succeed promises working components.
	case stalled && time.Since(r.Status.StartTime.Time) >= patience:
		end(r, model.OpsFailed, "Stalled", readiness(cluster))
	case steady && !stalled && done == len(r.Status.Tasks):
		end(r, model.OpsSucceed, "Done", "")
	default:
		r.Status.Message = readiness(cluster)
	}
}

// readiness returns the Cluster's own account of what it is waiting for.
func readiness(cluster *model.Cluster) string {
	if ready := meta.FindStatusCondition(cluster.Status.Conditions, model.ConditionReady); ready != nil {
		return ready.Message
	}
	return ""
}

// undone says how the spec has since turned against a request, if it has.
func undone(cluster *model.Cluster, r *model.OpsRequest) string {
	for _, ops := range r.Spec.Targets(cluster) {
		switch spec := cluster.Spec.Component(ops.Name); {
		case spec == nil:
			return "removed component " + ops.Name
		case spec.Stop && r.Spec.Type != model.Stop:
			return "stopped " + ops.Name
		case !spec.Stop && r.Spec.Type == model.Stop:
			return "started " + ops.Name
		case r.Spec.Type == model.Switchover && spec.Switchover.Token != token(r):
			return "moves the lead of " + ops.Name + " again"
		case r.Spec.Type == model.Switchover && (spec.Replicas < 2 || ops.To != "" && !slices.Contains(cluster.Instances(spec), ops.To)):
			return "removed the instance that was to lead"
		case !includes(spec.Resources.Requests, ops.Resources.Requests) || !includes(spec.Resources.Limits, ops.Resources.Limits):
			return "resized " + ops.Name
		}
	}
	for _, task := range r.Status.Tasks {
		switch wanted := isWanted(cluster, task); {
		case task.Action == model.ActionAdd && !wanted:
			return "removed " + task.Instance
		case task.Action == model.ActionRemove && wanted:
			return "kept " + task.Instance
		}
	}
	return ""
}

func includes(have, want corev1.ResourceList) bool {
	for name, amount := range want {
		if !amount.Equal(have[name]) {
			return false
		}
	}
	return true
}

func isWanted(cluster *model.Cluster, task model.Task) bool {
	spec := cluster.Spec.Component(task.Component)
	return spec != nil && slices.Contains(cluster.Instances(spec), task.Instance)
}

// isDone judges by the spec as it is now, which a later request may have taken further.
func isDone(cluster *model.Cluster, task model.Task) bool {
	spec, component := cluster.Spec.Component(task.Component), cluster.Status.Component(task.Component)
	status, listed := component.Instance(task.Instance)
	switch {
	case component.Phase == "":
		return false
	case task.Action == model.ActionStop:
		return status.Revision == ""
	case task.Action == model.ActionSwitchover:
		return component.Switchover == spec.Switchover.Token
	case !isWanted(cluster, task):
		return !listed
	case task.Action == model.ActionUpdate:
		return status.Ready && status.Revision == revision(spec)
	case task.Action == model.ActionExpand:
		return status.Ready && !status.Growing
	case task.Action == model.ActionRebuild:
		return status.Ready && status.Rebuild == spec.Rebuilds[task.Instance]
	}
	return status.Ready
}
