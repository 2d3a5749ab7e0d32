package search

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/resource"
	"github.com/driftsim/driftsim/props/internal/run"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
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

// Plans takes from three lists in turn, so that a short campaign gets the start of each.
func (s Sweep) Plans() iter.Seq[plan.Plan] {
	return func(yield func(plan.Plan) bool) {
		var lists []func() (steps, bool)
		for _, list := range []iter.Seq[steps]{s.plain, s.crashes, s.views} {
			next, stop := iter.Pull(list)
			defer stop()
			lists = append(lists, next)
		}
		seen := map[string]bool{}
		for len(lists) > 0 {
			list, more := lists[0]()
			if !more {
				lists = lists[1:]
				continue
			}
			if id := fmt.Sprint(list); !seen[id] && s.allowed(list) {
				seen[id], lists = true, append(lists[1:], lists[0])
				if !yield(s.plan(list)) {
					return
				}
			}
		}
	}
}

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
	if !each(yield, opening...) {
		return
	}
	for edit := range s.edits {
		if !each(yield, steps{edit}, s.andBack(edit)) {
			return
		}
	}
	for _, choice := range s.Menu.Choices {
		if !each(yield, s.tour(choice)) {
			return
		}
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

// bases lists the plans with no faults whose last step is then struck.
func (s Sweep) bases(yield func(steps) bool) {
	if !each(yield, steps{create}, steps{deletion}) {
		return
	}
	for edit := range s.edits {
		if !each(yield, steps{edit}, s.andBack(edit)) {
			return
		}
	}
}

// writesOf returns the operator's first write of each sort to each object, in the last step of a plan.
func (s Sweep) writesOf(base steps) (writes []run.Write) {
	if !s.allowed(base) {
		return nil
	}
	for _, w := range s.Writes(s.plan(base)) {
		if w.Step == len(base) && w.Nth > 0 && w.Nth <= plan.MaxCount && !slices.ContainsFunc(writes, func(earlier run.Write) bool {
			return earlier.Verb == w.Verb && earlier.Object == w.Object
		}) {
			writes = append(writes, w)
		}
	}
	return writes
}

// struck puts a fault before the last step.
func struck(base steps, fault plan.Step, then ...plan.Step) steps {
	return slices.Concat(base[:len(base)-1], steps{fault}, base[len(base)-1:], then)
}

// crashes lists the faults in the operator's writes. The crashes that leave work undone come first.
func (s Sweep) crashes(yield func(steps) bool) {
	if !yield(steps{{Verb: "stop-operator", Duration: time.Second}}) {
		return
	}
	for _, list := range []iter.Seq[steps]{s.crashesBetween, s.conflicts, s.afterEachWrite("crash-operator"), s.afterEachWrite("lose-reply")} {
		for struck := range list {
			if !yield(struck) {
				return
			}
		}
	}
}

// crashesBetween lists one crash between each two sorts of write to children.
func (s Sweep) crashesBetween(yield func(steps) bool) {
	seen := map[string]bool{}
	for base := range s.bases {
		writes := s.writesOf(base)
		for i, w := range writes {
			next := slices.IndexFunc(writes[i+1:], func(later run.Write) bool { return later.Object.Kind != plan.Noun(s.Start) })
			if next < 0 {
				continue
			}
			id := generic(w) + ", " + generic(writes[i+1+next])
			if !seen[id] && !yield(struck(base, plan.Step{Verb: "crash-operator", Count: w.Nth})) {
				return
			}
			seen[id] = true
		}
	}
}

// conflicts lists one for each object that an edit updates.
func (s Sweep) conflicts(yield func(steps) bool) {
	seen := map[string]bool{}
	for edit := range s.edits {
		others := 0 // a conflict counts only updates
		for _, w := range s.writesOf(steps{edit}) {
			if w.Verb != sim.VerbUpdate {
				others++
			} else if !seen[generic(w)] && !yield(steps{{Verb: "conflict", Count: max(1, w.Nth-others)}, edit}) {
				return
			}
			seen[generic(w)] = true
		}
	}
}

func (s Sweep) afterEachWrite(fault string) iter.Seq[steps] {
	return func(yield func(steps) bool) {
		for base := range s.bases {
			for _, w := range s.writesOf(base) {
				if !yield(struck(base, plan.Step{Verb: fault, Count: w.Nth})) {
					return
				}
			}
		}
	}
}

// generic describes a write, without the ordinal that tells its object from its likes.
func generic(w run.Write) string {
	name := w.Object.Name
	if name != "" && '0' <= name[len(name)-1] && name[len(name)-1] <= '9' {
		name = state.Stem(name)
	}
	return w.Verb + " " + w.Object.Kind + " " + name
}

// views lists what the operator may fail to see: a child that goes, pods that stay down, the present, and each state on the way.
func (s Sweep) views(yield func(steps) bool) {
	if !each(yield, s.accidents()...) {
		return
	}
	away := plan.Step{Verb: "stop-operator", Duration: plan.Held}
	frozen := func(kind string) plan.Step { return plan.Step{Verb: "freeze-cache", Kind: kind, Duration: plan.Held} }
	for base := range s.bases {
		var kinds []string
		for _, w := range s.writesOf(base) {
			if w.Verb != sim.VerbDelete || w.Object.Kind == state.KindPod || slices.Contains(kinds, w.Object.Kind) {
				continue
			}
			kinds = append(kinds, w.Object.Kind)
			stale := plan.Step{Verb: "stale-view", Count: w.Nth}
			if !each(yield, struck(base, stale, s.undo(base)...), struck(base, away), struck(base, frozen(state.KindPod))) {
				return
			}
		}
	}
	for base := range s.bases {
		if base[0] != create && !each(yield, struck(base, away), slices.Insert(slices.Clone(base), 0, frozen(plan.Noun(s.Start)))) {
			return
		}
	}
}

// undo returns the step, if there is one, after which what a plan's last step has deleted is wanted again.
func (s Sweep) undo(base steps) steps {
	switch last := base[len(base)-1]; {
	case len(base) > 1:
		return base[:1]
	case last.Path != "":
		return steps{s.Menu.Back(last)}
	}
	return nil
}

func (s Sweep) accidents() (lists []steps) {
	at := func(verb string, pod int, d time.Duration) plan.Step {
		return plan.Step{Verb: verb, Component: plan.AnyPod, Index: pod, Duration: d}
	}
	var allDown steps
	for pod := range min(s.Survey.Pods, 5) {
		allDown = append(allDown, at("bad-image", pod, plan.Held), at("crash", pod, 0))
	}
	drain := at("drain", 0, plan.Held)
	lists = []steps{allDown[:min(2, len(allDown))], allDown, {drain}, {at("fail-pod", 0, 0)}}
	for _, kind := range s.Survey.Replaceable {
		lists = append(lists, steps{{Verb: "delete-child", Kind: kind}})
	}
	// What has no owner is lost if the resource goes before the operator has noted it.
	for _, w := range s.writesOf(steps{create}) {
		if w.Verb == sim.VerbCreate && slices.Contains(s.Survey.Unowned, w.Object) {
			lists = append(lists, steps{{Verb: "crash-operator", Count: w.Nth}, {Verb: "create", Overlap: true, Next: time.Second}, deletion})
		}
	}
	for _, choice := range s.Menu.Choices {
		for _, edit := range choice {
			if path, _ := plan.Assigned(edit); len(path) == 2 && state.Size.MatchString(path[1]) && s.changes(edit) {
				lists = append(lists, steps{edit, drain})
			}
		}
	}
	return lists
}
