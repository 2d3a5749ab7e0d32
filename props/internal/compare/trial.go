package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/run"
	"github.com/driftsim/driftsim/props/internal/state"
)

// A trial is the judging of one plan.
type trial struct {
	*Judge
	ctx     context.Context
	setup   run.Setup
	plan    plan.Plan
	outcome *run.Outcome

	comparison
	masks map[string]bool
}

// seeds is how many runs of a reference must agree on a field before a run is wrong to differ.
const seeds = 3

// followsItsSpec reports whether a run's end should depend on nothing but its last spec.
func followsItsSpec(s *state.State) bool {
	return !s.Shape.Terminating() && !s.Paused() && s.Refusal(0) == "" && s.Healthy() && s.UnrecoverableBy() == ""
}

func (c *trial) compare() {
	s := c.outcome.End
	c.checkTakenBack()
	if !followsItsSpec(s) {
		return
	}
	c.got, c.masks = dumpOf(s), map[string]bool{}
	c.present, c.withdrawn = s.Asked()
	// Most masks are the same for any spec, and those of the sample are learnt only once.
	c.learn(func(n int) plan.Plan { return creation(c.plan.Resource, n) }, 1)
	c.checkPasswords()
	var fresh *Reference
	var stale []difference
	if !s.Meddled {
		manifest := s.Manifest()
		fresh, stale = c.against(func(n int) plan.Plan { return creation(manifest, n) })
	}
	all := slices.Clone(stale)
	if fresh != nil {
		c.outcome.Rules[check.Fresh]++
		c.outcome.Rules[check.Leak]++
		stale = c.withoutKept(stale)
	}
	// If the run has ended as a fresh creation does, a twin that has not is the one in the wrong.
	c.checkTwin(fresh != nil && len(stale) == 0, func(o *object) bool {
		return fresh != nil && !slices.ContainsFunc(all, func(d difference) bool { return d.got == o && d.want == nil })
	})
	if c.outcome.Settled() {
		c.report(check.Fresh, stale, "a new one with this spec")
	}
}

// checkTakenBack finds an edit that does not work, to a spec that does.
func (c *trial) checkTakenBack() {
	for _, edit := range c.outcome.TakenBack {
		if c.reference(creation(edit.Resource, 0)).sound {
			var sheet check.Sheet
			v := sheet.Break(check.Fresh, c.outcome.End.Ref, "a new %s with the edited spec works, but after the edit %s", c.outcome.End.Ref.Kind, edit.Trouble)
			v.Key, v.At = check.Gist(c.outcome.End, edit.Trouble), edit.At
			c.outcome.File(c.setup.Known, *v)
		}
	}
}

// against compares the run with the first of some plans that should all end alike. The reference is nil if it is no use.
func (c *trial) against(plans func(n int) plan.Plan) (*Reference, []difference) {
	ref := c.reference(plans(0))
	if !ref.sound || ref.manifest != asJSON(c.outcome.End.Manifest()) {
		return nil, nil
	}
	c.want = ref.end
	found := c.unmasked(c.differences())
	for n := 1; n < seeds && slices.ContainsFunc(found, func(d difference) bool { return d.want != nil || d.got.kept == "" }); n++ {
		c.learn(plans, n)
		found = c.unmasked(found)
	}
	return ref, found
}

// learn masks what differs between the first of some plans and the n-th.
func (c *trial) learn(plans func(n int) plan.Plan, n int) {
	first, other := c.reference(plans(0)), c.reference(plans(n))
	if !first.sound || !other.sound {
		return
	}
	for _, d := range (comparison{got: other.end, want: first.end}).differences() {
		// The API's own random names pair up, so there a different number is a duplicate.
		if d.path != "" || !cmp.Or(d.got, d.want).namedByAPI {
			c.masks[d.mask()] = true
		}
	}
}

func (c *trial) unmasked(all []difference) []difference {
	return slices.DeleteFunc(all, func(d difference) bool {
		if c.masks[d.mask()] {
			c.outcome.Masks[d.mask()] = 1
		}
		return c.masks[d.mask()]
	})
}

// withoutKept notes the extra objects that may stay. One earlier revision of a thing with a generated name may too.
func (c *trial) withoutKept(all []difference) []difference {
	revised := map[string]bool{}
	for _, o := range c.want.objects {
		if stem := generatedFrom(o.ref.Name); !o.namedByAPI && (o.ref.Kind == "ConfigMap" || o.ref.Kind == "Secret") {
			revised[o.ref.Kind+stem] = stem != o.ref.Name && len(o.ref.Name) > len(stem)+1
		}
	}
	return slices.DeleteFunc(all, func(d difference) bool {
		switch id := d.ref().Kind + generatedFrom(d.ref().Name); {
		case d.want != nil:
			return false
		case d.got.kept != "":
			c.outcome.Notes[check.Noun(d.ref())+" is left after an edit: "+d.got.kept] = 1
		case revised[id]:
			revised[id] = false
		default:
			return false
		}
		return true
	})
}

// checkTwin is told whether the run has ended as a fresh creation does, and which of its objects that has too.
func (c *trial) checkTwin(endedWell bool, wanted func(*object) bool) {
	s := c.outcome.End
	lostData := s.Database.Engine != "" && s.FaultSince(0, func(f state.Fault) bool { return f.Has(state.Wipes) }) != ""
	if len(s.Faults) == 0 || lostData || !slices.ContainsFunc(c.plan.Steps, plan.Step.IsFault) {
		return
	}
	twin, found := c.against(func(n int) plan.Plan {
		p := c.plan
		p.Seed, p.Steps = p.Seed+uint64(n), slices.DeleteFunc(slices.Clone(p.Steps), plan.Step.IsFault)
		return p
	})
	if twin == nil {
		return
	}
	c.outcome.Rules[check.Twin]++
	c.checkRemade(twin)
	// What the twin never had may be kept, but not what it cleared away.
	cleared := func(d difference) bool { return d.want == nil && twin.deletions[d.ref()] != nil && !wanted(d.got) }
	others := c.withoutKept(slices.DeleteFunc(slices.Clone(found), cleared))
	if endedWell {
		others = nil
	}
	found = slices.DeleteFunc(found, func(d difference) bool { return !cleared(d) })
	if c.outcome.Settled() {
		c.report(check.Twin, append(found, others...), "the same plan without faults")
	}
}

// report makes one violation of the differences that are not known. Against a fresh creation, an extra object is a leak.
func (c *trial) report(rule string, found []difference, reference string) {
	const most = 6
	var first *check.Violation
	var sheet check.Sheet
	for _, d := range found {
		id := rule
		if d.want == nil && rule == check.Fresh {
			id = check.Leak
		}
		v := sheet.Break(id, d.ref(), "%s", d.describe(reference))
		v.Key, v.At = d.key(), c.outcome.Elapsed
		switch {
		case run.Match(c.setup.Known, *v) != "":
			c.outcome.File(c.setup.Known, *v)
		case first == nil:
			first = v
		case strings.Count(first.Message, "\n") < most:
			first.Message += "\n  and " + v.Message
		case strings.Count(first.Message, "\n") == most:
			first.Message += fmt.Sprintf("\n  of %d differences in all", len(found))
		}
	}
	if first != nil {
		c.outcome.File(nil, *first)
	}
}
