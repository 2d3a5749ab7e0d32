package resource

import (
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/run"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// An edit is the record of a set or a try.
type edit struct {
	path  []string
	value any
	at    time.Duration
	// guess holds of a try until it is seen to work. fromHealth says that all was well before it.
	guess, fromHealth bool
	// doomed says that it asks for what no world has.
	doomed bool
	// Giving undoPath the undoValue takes it back.
	undoPath  []string
	undoValue any
}

// noteUndo also takes away the objects that the edit makes on its way.
func (e *edit) noteUndo(content map[string]any) {
	e.undoPath = e.path
	for len(e.undoPath) > 1 && plan.Field(content, e.undoPath[:len(e.undoPath)-1]) == nil {
		e.undoPath = e.undoPath[:len(e.undoPath)-1]
	}
	e.undoValue = runtime.DeepCopyJSONValue(plan.Field(content, e.undoPath))
}

func isGuess(e edit) bool        { return e.guess }
func (t *Target) guessing() bool { return slices.ContainsFunc(t.edits, isGuess) }

// AwaitSteady waits for rest, since nothing else tells of a resource whose status is the operator's own affair.
func (t *Target) AwaitSteady(r *run.Runner) error {
	r.Settle()
	r.Judge(check.Midway)
	tookBack, err := t.takeBackGuesses(r)
	if tookBack {
		r.Settle()
		r.Judge(check.Midway)
	}
	t.recovering = false
	return err
}

// Remedies end with nothing in the way that is not the operator's to clear.
func (t *Target) Remedies() []run.Remedy {
	return []run.Remedy{t.replaceLostClaims, t.takeBackGuesses, t.addRoom, t.forceRollback, t.takeBackImpossible}
}

// takeBackGuesses does so if they have not worked, once no fault is left to blame.
func (t *Target) takeBackGuesses(r *run.Runner) (bool, error) {
	first := slices.IndexFunc(t.edits, isGuess)
	if first < 0 || r.Halted() || t.ActiveFault() != "" || len(t.LostClaims()) > 0 {
		return false, nil
	}
	trouble := r.Trouble()
	if trouble == "" && slices.ContainsFunc(t.edits, func(e edit) bool { return e.guess && e.doomed }) {
		r.Note("take the edit back, before it reaches a pod")
		t.rollsBack = r.Listed()
		return true, t.takeBack(r, first)
	}
	if trouble == "" {
		for i := range t.edits {
			t.edits[i].guess = false
		}
		return false, nil
	}
	alone := t.edits[first].fromHealth && t.FaultSince(t.edits[first].at, func(state.Fault) bool { return true }) == ""
	if alone && t.Refusal(t.EditedAt) == "" && t.Unschedulable() == nil {
		r.Outcome.TakenBack = append(r.Outcome.TakenBack, run.TakenBack{Resource: t.Manifest(), At: t.Now(), Trouble: trouble})
	}
	r.Note("take the edit back, since %s", check.FirstLine(trouble))
	if err := t.takeBack(r, first); err != nil {
		return false, err
	}
	t.recovering = alone
	if !r.Listed() {
		return true, nil
	}
	t.rollsBack = true
	r.Settle()
	_, err := t.forceRollback(r)
	return true, err
}

// takeBack undoes the edits from one on.
func (t *Target) takeBack(r *run.Runner, first int) error {
	r.Count("edit that was taken back")
	t.withdrawnRefusal = t.Status().Refusal
	for _, e := range slices.Backward(t.edits[first:]) {
		refusals := r.Outcome.Counts["refused by the API"]
		if _, err := t.assign(r, e.undoPath, e.undoValue, func(map[string]any) {}); err != nil {
			return err
		}
		if r.Outcome.Counts["refused by the API"] > refusals {
			r.Abandon("edit that the API would not take back")
			break
		}
	}
	t.edits = t.edits[:first]
	return nil
}

// takeBackImpossible takes back one of the user's own edits, if a pod is stuck on what it asks for.
func (t *Target) takeBackImpossible(r *run.Runner) (bool, error) {
	for _, name := range t.PodNames() {
		if first := t.impossibleEdit(t.Pods[name]); first >= 0 {
			r.Note("take the edit back, since %s cannot have what it asks for", name)
			t.recovering = true
			return true, t.takeBack(r, first)
		}
	}
	return false, nil
}

// impossibleEdit returns the first edit that gave the spec what a pod is stuck on, or -1.
func (t *Target) impossibleEdit(pod *corev1.Pod) int {
	demands := t.impossibleDemands(pod)
	return slices.IndexFunc(t.edits, func(e edit) bool {
		return slices.ContainsFunc(demands, state.WordsIn(map[string]any{e.path[len(e.path)-1]: e.value}).Has)
	})
}

// impossibleDemands returns the words of the spec that keep a pod from running.
func (t *Target) impossibleDemands(pod *corev1.Pod) []string {
	demands := stuckOn(pod)
	if len(demands) == 0 {
		return nil
	}
	present, _ := t.Asked()
	return slices.DeleteFunc(demands, func(word string) bool { return !present.Has(word) })
}

// stuckOn returns the words in a pod's spec that keep it from running.
func stuckOn(pod *corev1.Pod) (words []string) {
	why := state.WhyUnschedulable(pod)
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if state.Pulling(pod) && strings.Contains(c.Image, sim.MissingImage) {
			words = append(words, c.Image, c.Image[strings.LastIndexByte(c.Image, ':')+1:])
		}
		for name, amount := range c.Resources.Requests {
			if strings.Contains(why, "Insufficient "+string(name)) {
				words = append(words, amount.String())
			}
		}
	}
	if strings.Contains(why, "affinity") {
		spec := state.Content(pod)["spec"].(map[string]any)
		state.Leaves([]any{spec["nodeSelector"], spec["affinity"]}, nil, func(_ []string, value any) { words = append(words, fmt.Sprint(value)) })
	}
	return words
}

// Outdated goes by the words that the spec once had and has no more.
func (t *Target) Outdated(pod *corev1.Pod) bool {
	demands := stuckOn(pod)
	if len(demands) == 0 || t.ActiveFault() != "" {
		return false
	}
	_, withdrawn := t.Asked()
	return slices.ContainsFunc(demands, withdrawn.Has)
}

// isRecovering also holds when it was the plan that took an edit back.
func (t *Target) isRecovering() bool {
	return t.recovering || slices.ContainsFunc(t.PodNames(), func(name string) bool { return t.Outdated(t.Pods[name]) })
}

func (t *Target) checkRecovery(s *state.State, sheet *check.Sheet) {
	status, spec := s.Status(), fmt.Sprint(s.Content()["spec"])
	if status.Ready() && status.Refusal == "" {
		t.acceptedSpec = spec
	}
	if !t.isRecovering() {
		return
	}
	const after = ", though the edit that could not work was taken back"
	check.Unwell(s, sheet, check.Recovery, after)
	// Any other refusal may be of an edit that stays, or of the way back.
	lingers := status.Refusal != "" && status.Refusal == t.withdrawnRefusal && spec == t.acceptedSpec
	if lingers && t.recovering && !status.Ready() {
		sheet.Break(check.Recovery, s.Ref, "%s still says %q%s", s.Ref.Name, status.Refusal, after)
	}
}

// forceRollback deletes the pods that a StatefulSet is stuck on, as Kubernetes' manual tells people to under
// "Forced rollback". That is only noted, since the operator has done its part and the edit was none that its users make.
func (t *Target) forceRollback(r *run.Runner) (applied bool, _ error) {
	for _, name := range t.PodNames() {
		if !t.awaitsRollback(name) {
			continue
		}
		r.Outcome.Notes["StatefulSet "+t.FamilyOf(name)+" does not recover from a bad edit until someone deletes its pod; see \"Forced rollback\" in Kubernetes' manual"] = 1
		r.Note("delete %s, which its StatefulSet waits for", name)
		if err := r.Remove(t.Pods[name]); err != nil {
			return false, err
		}
		applied = true
	}
	return applied, nil
}

func (t *Target) awaitsRollback(name string) bool {
	pod := t.Pods[name]
	set, _ := t.Workload(pod).(*appsv1.StatefulSet)
	return t.rollsBack && set != nil && set.Spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType &&
		!state.Ready(pod) && pod.DeletionTimestamp == nil && pod.Labels[appsv1.StatefulSetRevisionLabel] != set.Status.UpdateRevision
}
