package search

import (
	"fmt"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/resource"
	"github.com/driftsim/driftsim/props/internal/run"
)

// A Sweep lists short plans systematically: each edit, and each moment in it at which a fault could matter.
type Sweep struct {
	*Generator
	Menu resource.Menu
	Seed uint64
	// Writes returns the operator's in a plan with no faults.
	Writes func(plan.Plan) []run.Write
}

type steps = []plan.Step

// Plans takes from four lists in turn, so that a short campaign gets the start of each.
func (s Sweep) Plans() iter.Seq[plan.Plan] {
	return func(yield func(plan.Plan) bool) {
		var lists []func() (*steps, bool)
		for _, list := range []iter.Seq[*steps]{s.inTurns(Sweep.plain), s.inTurns(Sweep.crashes), s.inTurns(Sweep.views), s.inTurns(Sweep.eachAccident)} {
			next, stop := iter.Pull(list)
			defer stop()
			lists = append(lists, next)
		}
		seen := map[string]bool{}
		for len(lists) > 0 {
			list, more := lists[0]()
			if !more {
				lists = lists[1:]
			} else if list == nil {
				lists = append(lists[1:], lists[0])
			} else if id := fmt.Sprint(*list); !seen[id] && s.allowed(*list) {
				seen[id], lists = true, append(lists[1:], lists[0])
				if !yield(s.plan(*list)) {
					return
				}
			}
		}
	}
}

// maxScouts is how many plans a list may run for their writes, and find nothing to strike, in one turn. A large CRD has thousands of edits.
const maxScouts = 4

// inTurns yields nil for a turn in which a list has come up with nothing.
func (s Sweep) inTurns(list func(Sweep, func(steps) bool)) iter.Seq[*steps] {
	return func(yield func(*steps) bool) {
		writes, scouts, wanted := s.Writes, 0, true
		s.Writes = func(p plan.Plan) []run.Write {
			if scouts++; scouts > maxScouts {
				scouts, wanted = 1, wanted && yield(nil)
			}
			if !wanted {
				return nil
			}
			return writes(p)
		}
		list(s, func(found steps) bool {
			scouts, wanted = 0, wanted && yield(&found)
			return wanted
		})
	}
}

func (s Sweep) eachAccident(yield func(steps) bool) { each(yield, s.accidents()...) }

func (s Sweep) allowed(list steps) bool {
	return !slices.ContainsFunc(list, func(step plan.Step) bool {
		listed := slices.ContainsFunc(s.Menu.Choices, func(choice steps) bool { return choice[0].Verb == step.Verb })
		return !listed && (!s.Allows(step.Verb) || !s.Survey.canStrike(step.Verb))
	})
}

func (s Sweep) plan(list steps) plan.Plan {
	p := s.Start
	p.Seed, p.Steps = s.Seed, list
	return p
}

var (
	create   = plan.Step{Verb: "create"}
	deletion = plan.Step{Verb: "delete-resource"}
)

func (s Sweep) changes(step plan.Step) bool { return resource.Changes(step, s.Menu.Start) }

// edits lists the steps that change the sample, a dozen fields at a time: the first value of each, then the second.
func (s Sweep) edits(yield func(plan.Step) bool) {
	for choices := range slices.Chunk(s.Menu.Choices, 12) {
		for n, more := 0, true; more; n++ {
			more = false
			for _, choice := range choices {
				changing := slices.DeleteFunc(slices.Clone(choice), func(step plan.Step) bool { return !s.changes(step) })
				if n >= len(changing) {
					continue
				}
				more = true
				if !yield(changing[n]) {
					return
				}
			}
		}
	}
}

// plain lists the plans with no fault in the operator.
func (s Sweep) plain(yield func(steps) bool) {
	opening := []steps{nil, {deletion}}
	for _, bad := range s.Menu.Bad[:min(3, len(s.Menu.Bad))] {
		opening = append(opening, steps{bad})
	}
	// So that actions which can change nothing show.
	if i := slices.IndexFunc(s.Menu.Choices, func(choice steps) bool { return choice[0].Path != "" }); i >= 0 && !slices.ContainsFunc(s.Menu.Choices[i], s.changes) {
		opening = append(opening, s.Menu.Choices[i][:1])
	}
	tours := s.tours()
	early := min(3, len(tours))
	if !each(yield, append(opening, tours[:early]...)...) {
		return
	}
	for edit := range s.edits {
		if !each(yield, steps{edit}, s.andBack(edit)) {
			return
		}
	}
	if !each(yield, tours[early:]...) {
		return
	}
	for _, bad := range s.Menu.Bad {
		if !each(yield, steps{bad}) {
			return
		}
	}
}

func (s Sweep) andBack(edit plan.Step) steps {
	if edit.Path == "" {
		return steps{edit}
	}
	return steps{edit, s.Menu.Back(edit)}
}

// tours packs those of all the fields into few plans, which show at once what piles up.
func (s Sweep) tours() (lists []steps) {
	for _, choice := range s.Menu.Choices {
		tour := s.tour(choice)
		if last := len(lists) - 1; last >= 0 && len(lists[last])+len(tour) <= s.Steps {
			lists[last] = append(lists[last], tour...)
		} else {
			lists = append(lists, tour)
		}
	}
	return lists
}

// tour takes a field through all its values.
func (s Sweep) tour(choice steps) (list steps) {
	content := runtime.DeepCopyJSON(s.Menu.Start)
	for _, step := range choice[:min(len(choice), s.Steps)] {
		if step.Path != "" && resource.Changes(step, content) {
			path, value := plan.Assigned(step)
			_, _ = plan.SetField(content, path, value) // the run says what is wrong with a path
			list = append(list, step)
		}
	}
	return list
}

func each(yield func(steps) bool, lists ...steps) bool {
	return !slices.ContainsFunc(lists, func(list steps) bool { return !yield(list) })
}
