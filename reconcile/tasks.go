package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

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
		case spec.Type == model.Restart, spec.Type == model.VerticalScaling, spec.Type == model.Upgrade, spec.Type == model.Reconfiguring:
			add(model.ActionUpdate, is, nil)
		case spec.Type == model.Switchover:
			asked := after.Spec.Component(ops.Name).Switchover
			add(model.ActionSwitchover, []string{cmp.Or(asked.To, asked.From)}, nil)
		case spec.Type == model.VolumeExpansion:
			add(model.ActionExpand, is, nil)
		case spec.Type == model.Expose:
			for _, service := range ops.Services {
				add(model.ActionExpose, []string{after.ServiceName(ops.Name, service.Name)}, nil)
			}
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

// track follows a request whose edit is made, or has been taken back.
func (q *queue) track(r *model.OpsRequest, phase model.OpsPhase) {
	if r.Status.Phase = phase; phase == model.OpsCancelling {
		q.conclude(r, model.OpsCancelled, true)
	} else if undone := undone(q.cluster, r); undone != "" {
		supersede(r, undone)
	} else {
		q.conclude(r, model.OpsSucceed, q.countTasks(r))
	}
	if limit := time.Duration(r.Spec.TimeoutSeconds) * time.Second; !r.Status.Phase.Ended() && limit > 0 && time.Since(r.Status.StartTime.Time) > limit {
		end(r, model.OpsAborted, "Timeout", "Aborted due to exceeding the specified timeout period (timeoutSeconds)")
	}
}

func supersede(r *model.OpsRequest, how string) {
	end(r, model.OpsAborted, "Superseded", "a later change to the Cluster "+how)
}

func (q *queue) current() bool { return q.cluster.Status.ObservedGeneration == q.cluster.Generation }

// countTasks reports whether all are done.
func (q *queue) countTasks(r *model.OpsRequest) bool {
	done := 0
	for i := range r.Status.Tasks {
		task := &r.Status.Tasks[i]
		if q.current() {
			task.Done = isDone(q.cluster, *task)
		}
		if task.Done {
			done++
		}
	}
	r.Status.Progress = fmt.Sprintf("%d/%d", done, len(r.Status.Tasks))
	return done == len(r.Status.Tasks)
}

// conclude ends a request in that phase once it is done and its components work, or fails it if they stall.
func (q *queue) conclude(r *model.OpsRequest, phase model.OpsPhase, done bool) {
	if !q.current() {
		return
	}
	status := &q.cluster.Status
	steady, stalled := true, status.Phase == model.Failed
	for _, ops := range r.Spec.Targets(q.cluster) {
		// A volume that cannot grow is no concern of any other request.
		if own := status.Component(ops.Name); !own.AwaitsVolumes || r.Spec.Type == model.VolumeExpansion {
			steady, stalled = steady && own.Phase.Steady(), stalled || own.Phase.Stalled()
		}
	}
	switch {
	// A request has its own patience: the stall may be old, and just ending.
	// It fails even with every task done, since Succeed promises working components.
	case stalled && time.Since(r.Status.StartTime.Time) >= patience:
		end(r, model.OpsFailed, "Stalled", status.Message())
	case steady && !stalled && done:
		end(r, phase, "Done", "")
	default:
		if r.Status.Message = status.Message(); r.Spec.Cancel && phase == model.OpsSucceed {
			r.Status.Message = "it has begun, and only scaling can be cancelled then; " + r.Status.Message
		}
	}
}

// undone says how the spec has since turned against a request, if it has.
func undone(cluster *model.Cluster, r *model.OpsRequest) string {
	for _, ops := range r.Spec.Targets(cluster) {
		spec := cluster.Spec.Component(ops.Name)
		if spec == nil {
			return "removed component " + ops.Name
		}
		if how := overridden(cluster, spec, r, ops); how != "" {
			return how + " " + ops.Name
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

// overridden returns what has been done to a component instead of what ops asked, if anything.
func overridden(cluster *model.Cluster, spec *model.ComponentSpec, r *model.OpsRequest, ops model.ComponentOps) string {
	switch typ := r.Spec.Type; {
	case spec.Stop && typ != model.Stop:
		return "stopped"
	case !spec.Stop && typ == model.Stop:
		return "started"
	case typ == model.Switchover && spec.Switchover.Token != token(r):
		return "moves again the lead of"
	case typ == model.Switchover && (spec.Replicas < 2 || ops.To != "" && !slices.Contains(cluster.Instances(spec), ops.To)):
		return "removed the instance that was to lead"
	case !model.Includes(spec.Resources, ops.Resources):
		return "resized"
	case typ == model.Upgrade && spec.Version != ops.Version:
		return "set another version of"
	case typ == model.Expose && exposure(exposed(spec.Services, ops)) != exposure(spec.Services):
		return "changed the Services of"
	}
	for _, volume := range spec.Volumes {
		if volume.Size.Cmp(ops.Volumes[corev1.ResourceName(volume.Name)]) < 0 {
			return "took back the expansion of"
		}
	}
	for name, value := range ops.Parameters {
		if spec.Parameters[name] != value {
			return "reconfigured"
		}
	}
	return ""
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
	case task.Action == model.ActionExpose:
		return component.Exposed == exposure(spec.Services)
	case !isWanted(cluster, task):
		return !listed
	case task.Action == model.ActionUpdate:
		return status.Ready && status.Revision == revision(spec) && status.Version == cmp.Or(spec.Version, status.Version)
	case task.Action == model.ActionExpand:
		return status.Ready && !status.Growing
	case task.Action == model.ActionRebuild:
		return status.Ready && status.Rebuild == spec.Rebuilds[task.Instance]
	}
	return status.Ready
}
