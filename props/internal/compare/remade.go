package compare

import (
	"maps"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/state"
)

// checkRemade finds what was done once more than in the twin, though the end looks right.
// Only the operator may have been struck, and each step must have waited for the last, or anything could be a matter of timing.
func (c *trial) checkRemade(twin *Reference) {
	s := c.outcome.End
	if s.FaultSince(0, func(f state.Fault) bool { return !f.Has(state.HitsOperator) }) != "" || slices.ContainsFunc(c.plan.Steps, func(s plan.Step) bool { return s.Overlap }) {
		return
	}
	c.outcome.Rules[check.Remade]++
	var sheet check.Sheet
	deletedAgain(s, twin, &sheet)
	// A view of the past rightly brings the past's secrets and work back.
	if s.FaultSince(0, func(f state.Fault) bool { return f.Has(state.Rewinds) }) == "" {
		c.generatedAgain(s, twin, &sheet)
		runAgain(s, twin, &sheet)
	}
	for _, v := range sheet.Violations {
		v.At = c.outcome.Elapsed
		c.outcome.File(c.setup.Known, *v)
	}
}

const notInTheTwin = ", which it does not do without the faults"

// lossless are the kinds that can be deleted and made again with no harm.
var lossless = []string{
	state.KindPod, "ConfigMap", "PodDisruptionBudget", "Job", "ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding", "NetworkPolicy",
}

func deletedAgain(s *state.State, twin *Reference, sheet *check.Sheet) {
	for _, ref := range slices.SortedFunc(maps.Keys(s.Remade), state.Ref.Compare) {
		acts := s.Remade[ref]
		if len(acts) > len(twin.remade[ref]) && len(s.Deletions[ref]) > len(twin.deletions[ref]) && !slices.Contains(lossless, ref.Kind) {
			v := sheet.Break(check.Remade, ref, "the operator deleted %s while it was wanted"+notInTheTwin, check.Noun(ref))
			v.Key, v.Cause = ref.Kind, acts[len(acts)-1]
		}
	}
}

// generatedAgain finds a random value in a Secret that was replaced.
func (c *trial) generatedAgain(s *state.State, twin *Reference, sheet *check.Sheet) {
	byName := func(a, b state.SecretKey) int {
		return strings.Compare(a.Secret.Name+" "+a.Key, b.Secret.Name+" "+b.Key)
	}
	for _, key := range slices.SortedFunc(maps.Keys(s.Rewritten), byName) {
		acts := s.Rewritten[key]
		random := c.masks[difference{want: &object{ref: key.Secret}, path: "data." + key.Key}.mask()]
		if random && len(acts) > len(twin.rewritten[key]) {
			v := sheet.Break(check.Remade, key.Secret, "the operator generated %s of %s again"+notInTheTwin, key.Key, check.Noun(key.Secret))
			v.Key, v.Cause = "Secret data", acts[len(acts)-1]
		}
	}
}

// runAgain finds a second Job with a generated name, where the twin has only ever needed one.
func runAgain(s *state.State, twin *Reference, sheet *check.Sheet) {
	once, jobs := generatedJobs(twin.Children), generatedJobs(s.Sorted())
	for _, prefix := range slices.Sorted(maps.Keys(jobs)) {
		if len(once[prefix]) == 1 && len(jobs[prefix]) > 1 {
			v := sheet.Break(check.Remade, state.Ref{}, "the operator ran Job %s* %d times"+notInTheTwin, prefix, len(jobs[prefix]))
			v.Key, v.Objects = "Job", jobs[prefix]
		}
	}
}

func generatedJobs(children []*state.Child) map[string][]state.Ref {
	byPrefix := map[string][]state.Ref{}
	for _, child := range children {
		if prefix := child.GetGenerateName(); child.Ref.Kind == "Job" && child.ByOperator && prefix != "" {
			byPrefix[prefix] = append(byPrefix[prefix], child.Ref)
		}
	}
	return byPrefix
}
