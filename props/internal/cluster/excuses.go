package cluster

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/run"
	"github.com/driftsim/driftsim/props/internal/state"
)

// aftermath is how long a fault may hold a pod back once it has healed: the kubelet's longest back-off.
const aftermath = 5 * time.Minute

// Excuse mostly asks that status name the fault's pod, and give its cause.
func (t *Target) Excuse(rule string, object state.Ref) string {
	fault := check.Excuse(t.State, rule, object)
	switch {
	case rule == check.Registry:
		component := t.Component(object.Name)
		if _, listed := t.cluster.Status.Component(component).Instance(object.Name); listed {
			return t.blamed(component, t.cluster.Status.Message())
		}
	case rule == check.RoleLabel:
		return t.hiddenBy(object.Name)
	case rule == check.Running && !t.AtRest, rule == check.Outcome:
		return t.Unnoticed(t.suspects(object))
	case rule == check.Grounds:
		if r := t.request(object.Name); r.Status.Phase == model.OpsFailed {
			return cmp.Or(t.blamed(t.heldBy(r), r.Status.Message), t.expansionRefusedBy(r), t.delayedBy(r))
		}
	case rule == check.Rest, rule == check.Drain && len(t.Disagreements()) > 0:
		if fault == "" && slices.ContainsFunc(t.cluster.Spec.Components, t.tooSmall) {
			return run.RefusedSpec
		}
	case rule == check.Steady, rule == check.Leak && !t.Terminating(), check.IsOwn(rule) && t.AtRest:
		return cmp.Or(t.UnrecoverableBy(), t.keptOffNodes())
	}
	return fault
}

// suspects returns the pods on which a fault could make a status untrue of an object.
func (t *Target) suspects(object state.Ref) []string {
	switch object.Kind {
	case state.KindPod:
		return slices.DeleteFunc(t.Instances(), func(name string) bool { return t.Component(name) != t.Component(object.Name) })
	case state.KindGroup:
		return t.PodsOf(t.QuorumComponent())
	}
	return t.Instances()
}

// keptOffNodes excuses a pod that the user's own rules keep off every node, which room does not heal.
func (t *Target) keptOffNodes() string {
	if pod := t.Unschedulable(); pod != nil && t.cluster.Spec.Component(t.Component(pod.Name)).Affinity != nil {
		return "unschedulable"
	}
	return ""
}

// hiddenBy returns a fault that keeps anyone from asking a member its role, unless another has visibly taken its place.
func (t *Target) hiddenBy(pod string) string {
	sharesLeaderLabel := slices.ContainsFunc(t.Database.Members, func(m model.Member) bool {
		leader := t.Pods[m.Pod]
		return m.Writable && leader != nil && m.Pod != pod && leader.Labels[model.LabelRole] == m.Role && t.Pods[pod].Labels[model.LabelRole] == m.Role
	})
	for _, b := range t.Blockages() {
		if b.Pod == pod && b.Has(state.HidesMember) && !sharesLeaderLabel {
			return b.Name
		}
	}
	return ""
}

// tooSmall reports whether the user has asked for too few instances to hold the data.
func (t *Target) tooSmall(spec model.ComponentSpec) bool {
	return int(spec.Replicas) < t.minSize(spec.Name)
}

// blamed returns the fault behind a blockage of the component that the message names with its cause, or "".
func (t *Target) blamed(component, message string) string {
	for _, b := range t.BlockagesOf(component) {
		if explains(b, message) {
			return b.Name
		}
	}
	for _, spec := range t.cluster.Spec.Components {
		if message != "" && t.tooSmall(spec) && t.HoldsBack(spec.Name, component) {
			return run.RefusedSpec
		}
	}
	return ""
}

func explains(b state.Blockage, messages ...string) bool {
	return slices.ContainsFunc(messages, func(message string) bool {
		return message != "" && (b.Vague() || names(message, b.Pod)) && strings.Contains(strings.ToLower(message), b.Cause)
	})
}

// names reports whether a message has the pod's name, and not just a longer ordinal's.
func names(message, pod string) bool {
	return slices.ContainsFunc(strings.Split(message, pod)[1:], func(rest string) bool { return rest == "" || rest[0] < '0' || rest[0] > '9' })
}

// expansionRefusedBy returns the fault that keeps a volume from growing, if an expansion gives it as its cause.
func (t *Target) expansionRefusedBy(r *request) string {
	if r.Spec.Type != model.VolumeExpansion || !slices.ContainsFunc(t.PodNames(), func(name string) bool { return t.undersized(name) != "" }) {
		return ""
	}
	return t.FaultSince(t.Now()+1, func(f state.Fault) bool {
		return f.Has(state.BlocksExpansion) && strings.Contains(r.Status.Message, f.Cause)
	})
}

// delayedBy returns the longest of the faults that held a request up, if they have
// lately taken up minutes and its message names an instance that has yet to recover.
func (t *Target) delayedBy(r *request) (longest string) {
	var total, most time.Duration
	for _, f := range t.Faults {
		if !f.Blinds() && !slices.ContainsFunc(f.Pods, func(pod string) bool { return t.HoldsBack(t.Component(pod), t.heldBy(r)) }) {
			continue
		}
		lasted := max(0, min(f.Until, t.Now())-max(f.From, t.Now()-3*aftermath))
		total += lasted
		if lasted > most {
			longest, most = f.Name, lasted
		}
	}
	if total < aftermath || !slices.ContainsFunc(t.Disagreements(), func(d state.Disagreement) bool { return names(r.Status.Message, d.Instance) }) {
		return ""
	}
	return longest
}
