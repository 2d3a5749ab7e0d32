package props

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"pgregory.net/rapid"

	"github.com/driftsim/driftsim/props/internal/cluster"
	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/resource"
	"github.com/driftsim/driftsim/props/internal/run"
	"github.com/driftsim/driftsim/props/internal/schema"
	"github.com/driftsim/driftsim/props/internal/search"
	"github.com/driftsim/driftsim/props/internal/state"
)

const defaultSteps = 10

// Plans returns a generator of the scenario's random plans. Its first draw may create the Resource
// in a world, to see what faults can strike. It panics if the scenario is one that [Check] would refuse.
func (s Scenario) Plans() *rapid.Generator[Plan] {
	t, err := s.searcher()
	if err != nil {
		panic(err)
	}
	generator := sync.OnceValue(func() *search.Generator { return t.generator(context.Background()) })
	return rapid.Custom(func(t *rapid.T) Plan { return generator().Draw(evenly(t)) })
}

// series returns the plans of a search.
func (t *tester) series(ctx context.Context, seed uint64) *search.Series {
	generator := t.generator(ctx)
	if !t.judge.Compares(t.from) {
		return search.NewSeries(generator, slices.Values([]Plan(nil)))
	}
	_, stored := t.survey(ctx)
	sweep := search.Sweep{Generator: generator, Menu: t.menu(stored), Seed: seed, Writes: func(p Plan) []run.Write { return t.judge.Observe(ctx, p).Writes }}
	return search.NewSeries(generator, sweep.Plans())
}

func (t *tester) generator(ctx context.Context) *search.Generator {
	g := &search.Generator{Start: t.from, Steps: cmp.Or(t.Steps, defaultSteps), Allows: t.allows}
	if t.from.Cluster != nil {
		actions, _ := t.listed()
		g.Survey = search.Assume(true, cluster.Kinds...)
		g.NewUser = func(dice plan.Dice, draws func(string) bool) search.User {
			return cluster.NewUser(t.from.Cluster, actions, dice, draws)
		}
		return g
	}
	survey, stored := t.survey(ctx)
	menu := t.menu(stored)
	g.Survey = survey
	g.NewUser = func(dice plan.Dice, draws func(string) bool) search.User { return resource.NewUser(menu, dice, draws) }
	return g
}

// survey creates the resource, if that can be done quickly. It also returns it as the API has stored it.
func (t *tester) survey(ctx context.Context) (search.Survey, map[string]any) {
	kind := plan.Noun(t.from)
	if t.judge.Compares(t.from) {
		if created := t.judge.Observe(ctx, t.from); created.Stored != nil {
			return search.SurveyOf(kind, created), created.Stored
		}
	}
	return search.Assume(len(t.World.Engines) > 0, kind, state.KindPod), t.from.Resource.Object
}

// allows reports whether plans may have a kind of step that no action lists.
func (t *tester) allows(verb string) bool {
	switch v := plan.VerbNamed(verb); {
	case !v.Suits(t.from), slices.Contains(t.Without, verb), v.Class == plan.Fault && slices.Contains(t.Without, allFaults):
		return false
	case verb == "write":
		return len(t.World.Engines) > 0
	}
	return !t.served() || !run.Has(verb, state.HitsCache)
}

// listed returns the steps of each action, but for a deletion.
func (t *tester) listed() (choices [][]Step, deletes bool) {
	for _, action := range t.Actions {
		if action.steps[0].Verb == "delete-resource" {
			deletes = true
		} else {
			choices = append(choices, action.steps)
		}
	}
	return choices, deletes
}

// menu has the actions or, if there are none, the edits that the CRD suggests. Edits that cannot work always come from there.
func (t *tester) menu(stored map[string]any) resource.Menu {
	menu := resource.Menu{Start: stored}
	menu.Choices, menu.Deletes = t.listed()
	crd := t.definition(t.from)
	if crd == nil {
		return menu
	}
	var edits [][]Step
	if t.allows("try") {
		edits, menu.Bad = schema.Edits(crd, t.from.Resource)
	}
	if len(t.Actions) == 0 {
		if t.allows("recreate") {
			edits = slices.Insert(edits, min(len(edits), 8), Recreate().steps)
		}
		menu.Choices, menu.Varies, menu.Deletes = edits, true, t.allows("delete-resource")
	}
	return menu
}

var bit = rapid.Bool()

// evenly draws numbers below n. rapid's integers lean towards small values, to suit a
// shrinker that plans do not use.
func evenly(t *rapid.T) plan.Dice {
	return func(n int) int {
		return int(rapid.Custom(func(t *rapid.T) (bits uint64) {
			for span := 1; span < n*16; span *= 2 {
				bits *= 2
				if bit.Draw(t, "bit") {
					bits++
				}
			}
			return bits
		}).Draw(t, "choice") % uint64(n))
	}
}
