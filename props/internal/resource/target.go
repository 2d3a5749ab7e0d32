// Package resource is the target for any custom resource. It knows nothing of its fields but
// the conventions that most follow, and takes what is wanted from the workloads that it has.
package resource

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/run"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// Settings are what a scenario says.
type Settings struct {
	// Do has the user's own actions, by name.
	Do map[string]func(*sim.World) error
	// Custom says that the resource's kind comes from a CRD.
	Custom bool
	// Engines says that there may be a database.
	Engines bool
}

// A Target implements [run.Target].
type Target struct {
	*state.State
	settings Settings
	edits    []edit // since the resource was created
	// recovering holds from the taking back of an edit until all is well.
	recovering bool
	// withdrawnRefusal is the status's when an edit was last taken back. acceptedSpec is the last that was ready at rest.
	withdrawnRefusal, acceptedSpec string
	// rollsBack says that an edit was taken back which none of the listed actions makes.
	rollsBack bool
}

// New returns the target of one run.
func New(s *state.State, settings Settings) *Target { return &Target{State: s, settings: settings} }

func (*Target) Component(string) string   { return plan.AnyPod }
func (*Target) Wanted() ([]string, bool)  { return nil, false }
func (*Target) Stopped(string) bool       { return false }
func (*Target) Requests() []client.Object { return nil }
func (*Target) Needs() []client.Object    { return nil }
func (*Target) Pending() string           { return "" }
func (t *Target) Expected() bool          { return t.settings.Custom }
func (t *Target) KeepsData() bool         { return !t.Deleted }
func (t *Target) Terminating() bool       { return t.Gone || t.Resource.GetDeletionTimestamp() != nil }
func (t *Target) Running() bool           { return state.Led(t.Database) && len(t.Disagreements()) == 0 }

// DatabaseName returns the first in the resource's namespace.
func (t *Target) DatabaseName() string {
	if t.Database.Name == "" && t.settings.Engines {
		for _, d := range t.World.Snapshot().Databases {
			if d.Namespace == t.Ref.Namespace {
				return d.Name
			}
		}
	}
	return cmp.Or(t.Database.Name, t.Ref.Name)
}

// Tolerant goes by the replicas of the members' workloads. Of bare pods, only time tells how many are wanted.
func (t *Target) Tolerant(g model.Group) (tolerant, known bool) {
	if len(g.Members) < 3 || g.Copies > 0 && g.Copies < 3 || t.Deleted {
		return false, true
	}
	wanted := 0
	for _, f := range t.PodFamilies() {
		if !slices.ContainsFunc(g.Members, func(pod string) bool { return t.FamilyOf(pod) == f.Name }) {
			continue
		}
		if len(f.Pods) == 0 || t.Workload(f.Pods[0]) == nil {
			return false, false
		}
		wanted += f.Wanted
	}
	return wanted >= 3, true
}

// Says sums up the resource's status.
func (t *Target) Says(obj client.Object) (state.Saying, bool) {
	if !t.IsOrWas(obj) {
		return state.Saying{}, false
	}
	status := state.ReadStatus(state.Content(obj))
	return state.Saying{Phase: status.Summary, Text: status.Summary, Well: status.Ready()}, true
}

// Checkers returns new ones.
func (t *Target) Checkers() []check.Checker {
	const atEnd = check.FaultsHeld | check.Healed
	return []check.Checker{
		check.Always(check.Panics), check.Rights{AtStart: t.World.Forbidden()}, new(check.Loops), check.In(atEnd, check.Settled),
		check.Always(check.Database), new(check.Quorums), new(check.Failovers), check.In(check.FaultsHeld, check.Drains),
		check.In(check.Midway|atEnd, t.checkRecovery), check.In(atEnd, t.checkPods), check.In(atEnd, check.Members),
		check.In(check.Healed, checkSchedule), check.In(check.FaultsHeld, check.Reachable),
		new(check.Disruptions), new(check.EarlyClaims), check.In(check.Midway|atEnd, check.Conventions),
		check.In(check.Healed, check.Deleted),
	}
}

func (t *Target) checkPods(s *state.State, sheet *check.Sheet) {
	if !t.isRecovering() {
		check.Unwell(s, sheet, check.Pods, "")
	}
}

// checkSchedule judges a pod that no room has helped. Labels and zones that the user's nodes may have are no verdict.
func checkSchedule(s *state.State, sheet *check.Sheet) {
	sheet.Run(check.Schedule)
	pod := s.Unschedulable()
	if pod == nil || s.Shape.Terminating() {
		return
	}
	why := state.WhyUnschedulable(pod)
	if len(pod.Spec.NodeSelector) > 0 && strings.Contains(why, "selector") || strings.Contains(why, "anti-affinity") {
		sheet.Break(check.Nodes, state.Ref{}, "%s fits no node, however large: %s If your clusters have such nodes, give them in sim.Config.Nodes", pod.Name, why)
	} else {
		sheet.Break(check.Schedule, s.PodRef(pod.Name), "%s can never be scheduled, and the spec did not ask for that: %s", pod.Name, why)
	}
}

// These stand in for a fault, where it is the user who has got in the way.
const (
	badEdit = "an edit that cannot work"
	pause   = "a pause"
)

// Excuse knows that an error is many an operator's way to wait.
func (t *Target) Excuse(rule string, object state.Ref) string {
	fault := check.Excuse(t.State, rule, object)
	switch rule {
	case check.Pods, check.Recovery, check.Registry:
		return cmp.Or(check.Blocked(t.State, object), t.usersDoing())
	case check.Failing:
		return cmp.Or(t.ActiveFault(), check.Blocked(t.State, object), t.editsDoing())
	case check.Rest:
		return cmp.Or(check.Blocked(t.State, object), t.editsDoing())
	case check.Drain, check.Failover, check.Service:
		if lost := t.LostClaims(); len(lost) > 0 {
			return lost[0].Name
		}
		return cmp.Or(fault, t.usersDoing())
	case check.Deletion: // which may wait for a pod that is made from the spec
		if slices.ContainsFunc(t.PodNames(), func(name string) bool { return len(t.impossibleDemands(t.Pods[name])) > 0 }) {
			return badEdit
		}
	case check.Leak: // no operator can clean up after a resource that it never hears of again
		if t.Children[object].Late {
			return t.FaultSince(0, func(f state.Fault) bool { return f.Has(state.Rewinds) })
		}
	}
	return fault
}

func (t *Target) usersDoing() string {
	if t.Paused() {
		return pause
	}
	return t.editsDoing()
}

func (t *Target) editsDoing() string {
	if t.guessing() || slices.ContainsFunc(t.PodNames(), t.awaitsRollback) || slices.ContainsFunc(t.PodNames(), func(name string) bool { return t.asksForMissingImage(t.Pods[name]) }) {
		return badEdit
	}
	return ""
}

func (t *Target) asksForMissingImage(pod *corev1.Pod) bool {
	return state.Pulling(pod) && t.impossibleEdit(pod) >= 0
}

var _ run.Target = (*Target)(nil)
