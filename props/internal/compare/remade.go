package compare

import (
	"maps"
	"regexp"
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
		c.generatedAgain(twin, &sheet)
		runAgain(s, twin, &sheet)
	}
	c.file(&sheet)
}

const notInTheTwin = ", which it does not do without the faults"

// holdsState reports whether something is lost when a child is deleted and made again: data, a password, every pod at once, or an address.
func holdsState(ref state.Ref, now *state.Child) bool {
	if now != nil && ref.Kind == "Service" {
		return plan.Field(state.Content(now.Object), []string{"spec", "type"}) == "LoadBalancer"
	}
	return slices.Contains([]string{state.KindClaim, "PersistentVolume", "Secret", "StatefulSet", "Namespace"}, ref.Kind)
}

func deletedAgain(s *state.State, twin *Reference, sheet *check.Sheet) {
	for _, ref := range slices.SortedFunc(maps.Keys(s.Remade), state.Ref.Compare) {
		acts := s.Remade[ref]
		switch {
		case len(acts) <= len(twin.remade[ref]), len(s.Deletions[ref]) <= len(twin.deletions[ref]):
			continue
		case holdsState(ref, s.Children[ref]):
			v := sheet.Break(check.Remade, ref, "the operator deleted %s while it was wanted"+notInTheTwin, check.Noun(ref))
			v.Key, v.Cause = ref.Kind, acts[len(acts)-1]
		case ref.Kind != state.KindPod:
			sheet.Note("the operator deleted %s and made it again"+notInTheTwin, check.Noun(ref))
		}
	}
}

// regenerated returns the keys of Secrets whose random values the operator has replaced.
func (c *trial) regenerated() []state.SecretKey {
	keys := slices.SortedFunc(maps.Keys(c.outcome.End.Rewritten), func(a, b state.SecretKey) int {
		return strings.Compare(a.Secret.Name+" "+a.Key, b.Secret.Name+" "+b.Key)
	})
	return slices.DeleteFunc(keys, func(key state.SecretKey) bool {
		return !c.masks[difference{want: &object{ref: key.Secret}, path: "data." + key.Key}.mask()]
	})
}

func (c *trial) generatedAgain(twin *Reference, sheet *check.Sheet) {
	for _, key := range c.regenerated() {
		if acts := c.outcome.End.Rewritten[key]; len(acts) > len(twin.rewritten[key]) {
			v := sheet.Break(check.Remade, key.Secret, "the operator generated %s of %s again"+notInTheTwin, key.Key, check.Noun(key.Secret))
			v.Key, v.Cause = "Secret data", acts[len(acts)-1]
		}
	}
}

var (
	password = regexp.MustCompile(`(?i)pass(word|wd)?$`)
	rotation = regexp.MustCompile(`(?i)pass|secret|rotat|auth|cred|user|account`)
)

// checkPasswords finds one that is generated again with no fault, where the twin could not tell, and that no step has asked for.
func (c *trial) checkPasswords() {
	s := c.outcome.End
	asked := slices.ContainsFunc(c.plan.Steps, func(step plan.Step) bool { return step.Verb == "do" || rotation.MatchString(step.Path+step.Text) })
	if asked || len(s.Faults) > 0 || s.Lives > 1 {
		return
	}
	var sheet check.Sheet
	for _, key := range c.regenerated() {
		if password.MatchString(key.Key) {
			v := sheet.Break(check.Remade, key.Secret, "the operator generated %s of %s again, though no edit asked for that", key.Key, check.Noun(key.Secret))
			v.Key, v.Cause = "Secret data", s.Rewritten[key][0]
		}
	}
	c.file(&sheet)
}

func (c *trial) file(sheet *check.Sheet) {
	for _, note := range sheet.Notes {
		c.outcome.Notes[note] = 1
	}
	for _, v := range sheet.Violations {
		v.At = c.outcome.Elapsed
		c.outcome.File(c.setup.Known, *v)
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
