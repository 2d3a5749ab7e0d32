package search

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/run"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// This file has the lists of a sweep that put a fault at one moment of a plan.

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

// conflicts lists one for each object that an edit updates, and one for the last write, which no later pass makes up for.
func (s Sweep) conflicts(yield func(steps) bool) {
	seen := map[string]bool{}
	for edit := range s.edits {
		writes := slices.DeleteFunc(slices.Clone(s.Writes(s.plan(steps{edit}))), func(w run.Write) bool { return w.Step != 1 })
		others := 0 // a conflict counts only updates
		for i, w := range writes {
			id := fmt.Sprint(generic(w), i == len(writes)-1)
			if w.Verb != sim.VerbUpdate {
				others++
			} else if !seen[id] && !yield(steps{{Verb: "conflict", Count: min(max(1, w.Nth-others), plan.MaxCount)}, edit}) {
				return
			}
			seen[id] = true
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

// views lists what the operator may fail to see: the present, and each state on the way.
func (s Sweep) views(yield func(steps) bool) {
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

// accidents lists pods that stay down, drains, and children that go.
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
