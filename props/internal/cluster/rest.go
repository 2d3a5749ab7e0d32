package cluster

import (
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/state"
)

func (t *Target) checkAtRest(_ *state.State, sheet *check.Sheet) {
	if t.Terminating() {
		return
	}
	sheet.Run(check.Registry)
	for _, d := range t.Disagreements() {
		sheet.Break(check.Registry, t.PodRef(d.Instance), "%v", d).Key = d.What
	}
	t.checkRoleLabels(sheet)
	t.checkRunning(sheet)
	t.checkCauses(sheet)
	if t.Running() && t.Acknowledged == 0 && t.WriteError != nil && len(t.Faults)+len(t.requests) == 0 {
		sheet.Break(check.Running, state.Ref{}, "the new cluster is Running, but refuses a write: %v", t.WriteError)
	}
}

// checkRoleLabels covers the Services that select by role too, since they follow the labels.
func (t *Target) checkRoleLabels(sheet *check.Sheet) {
	for _, name := range t.PodNames() {
		label, role := t.Pods[name].Labels[model.LabelRole], t.Database.Member(name).Role
		if label == "" {
			continue
		}
		sheet.Run(check.RoleLabel)
		if label != role {
			sheet.Break(check.RoleLabel, t.PodRef(name), "%s is labelled %s=%s, but its role in %s is %q", name, model.LabelRole, label, t.Database.Engine, role)
		}
	}
}

// checkConverged judges the world once everything that can heal has.
func (t *Target) checkConverged(_ *state.State, sheet *check.Sheet) {
	sheet.Run(check.Request)
	if r := t.openRequest(); r != nil {
		sheet.Break(check.Request, r.ref(), "request %s is still %q at %s, and nothing moves: %s", r.Name, r.Status.Phase, r.Status.Progress, r.Status.Message)
	}
	if t.Terminating() {
		t.checkTerminated(sheet)
		return
	}
	sheet.Run(check.Steady)
	if phase := t.cluster.Status.Phase; phase != model.Running && phase != model.Stopped {
		sheet.Break(check.Steady, t.Ref, "the cluster is still %q, and nothing moves: %s", phase, t.cluster.Status.Message())
	}
	if t.Stopped("") {
		return // what was under way goes on after Start
	}
	for _, m := range t.Database.Members {
		if m.Draining {
			sheet.Break(check.Steady, t.PodRef(m.Pod), "the drain of %s never ends: it still has %d shards", m.Pod, m.Shards)
		}
	}
	sheet.Run(check.Leak)
	for _, claim := range t.claims() {
		if t.Pods[claim.Labels[model.LabelInstance]] == nil {
			sheet.Break(check.Leak, t.claimRef(claim.Name), "claim %s is an orphan: its instance is gone", claim.Name).Key = state.KindClaim
		}
	}
}

func (t *Target) checkTerminated(sheet *check.Sheet) {
	sheet.Run(check.Deletion)
	switch policy, claims := t.cluster.Spec.TerminationPolicy, t.claims(); {
	case !t.Gone:
		sheet.Break(check.Deletion, t.Ref, "the deletion of the cluster never ends: %s", t.cluster.Status.Message())
	case policy == model.DoNotTerminate:
		sheet.Break(check.Deletion, t.Ref, "the cluster is gone, though its policy was DoNotTerminate").Key = string(policy)
	case len(t.Pods) > 0:
		pod := t.PodNames()[0]
		sheet.Break(check.Leak, t.PodRef(pod), "pod %s outlives its cluster", pod).Key = state.KindPod
	case len(claims) > 0 && policy != model.Halt:
		sheet.Break(check.Leak, t.claimRef(claims[0].Name), "claim %s outlives its cluster, under the policy %s", claims[0].Name, policy).Key = state.KindClaim
	}
}

func (t *Target) claimRef(name string) state.Ref {
	return state.Ref{Kind: state.KindClaim, Namespace: t.Ref.Namespace, Name: name}
}
