package run

import (
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

func (r *Runner) inject(s plan.Step) (fired bool, err error) {
	kind, now := faults[s.Verb], r.Now()
	f := state.Fault{FaultKind: &kind.FaultKind, Interval: state.Interval{From: now, Until: now + s.Duration + kind.Lingers}}
	var pod *corev1.Pod
	if s.Component != "" {
		name, found := r.Pick(r.victims(s.Component), s.Index)
		if !found {
			return false, nil
		}
		pod = r.Pods[name]
		f.Pods, f.Node = []string{name}, pod.Spec.NodeName
	}
	switch s.Verb {
	case "kill": // the state keeps a record of any such deletion
		return true, r.Remove(pod)
	case "delete-child":
		return r.deleteChild(s, f)
	case "stale-view":
		f.Until = state.Forever
	}
	var before model.Database
	if f.Has(state.Wipes) {
		before = r.GroundTruth()
	}
	if f.Has(state.DownsNode) {
		f.Pods = r.PodsOn(f.Node)
	}
	if s.Duration == plan.Held {
		f.Until = state.Forever
	}
	err = r.World.Inject(kind.inject(s, pod), max(s.Duration, 0))
	if errors.Is(err, sim.ErrNoTarget) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	r.Faults = append(r.Faults, f)
	for _, g := range before.Groups {
		if slices.Contains(g.Members, pod.Name) {
			r.DiskLoss[g.Name] = f.Name
		}
	}
	return true, nil
}

// victims leaves out the pods that have succeeded, which no fault can harm.
func (r *Runner) victims(component string) []string {
	return slices.DeleteFunc(r.PodsOf(component), func(name string) bool { return r.Pods[name].Status.Phase == corev1.PodSucceeded })
}

// Remove deletes an object, as the user.
func (r *Runner) Remove(obj client.Object) error {
	return client.IgnoreNotFound(r.World.Client().Delete(r.World.Context(), obj.DeepCopyObject().(client.Object)))
}

// deleteChild deletes something that the operator has made, as a careless person might, and waits for what follows.
func (r *Runner) deleteChild(s plan.Step, f state.Fault) (bool, error) {
	children := slices.DeleteFunc(r.Sorted(), func(child *state.Child) bool { return !child.ByOperator || child.Ref.Kind != s.Kind })
	if len(children) == 0 || r.Shape.Terminating() {
		return false, nil
	}
	f.Pods = r.PodNames()
	r.Faults = append(r.Faults, f)
	if err := r.Remove(children[s.Index%len(children)].Object); err != nil {
		return false, err
	}
	r.Settle()
	return true, nil
}

// timedFaultsLeft returns how long it is until only held faults remain.
func (r *Runner) timedFaultsLeft() (left time.Duration) {
	for _, f := range r.Faults {
		if f.Until != state.Forever {
			left = max(left, f.Until-r.Now())
		}
	}
	return left
}

// heal ends the faults that are held, and reports whether there was one.
func (r *Runner) heal() (healed bool, _ error) {
	healed = len(r.Drains) > 0 // a rolling upgrade that is stuck
	for i := range r.Faults {
		f := &r.Faults[i]
		if f.Until <= r.Now() {
			continue
		}
		f.Until, healed = r.Now()+f.Lingers, true
		if f.Has(state.Rewinds) { // it only acts now
			f.From = r.Now()
		}
	}
	if healed {
		r.Note("heal")
		r.World.Heal()
	}
	return healed, nil
}
