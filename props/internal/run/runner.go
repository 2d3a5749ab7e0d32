package run

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

const (
	// RequestLimit is how long a step waits for its request. The rest at the end waits again.
	RequestLimit = 2 * time.Hour
	// StallLimit is how long an operator gets for something that no timer of the world shows, such as giving up on a hook.
	StallLimit = 15 * time.Minute
)

// A Runner takes the steps of one plan.
type Runner struct {
	*state.State
	Outcome *Outcome
	// Manifest is the resource as it is to be created.
	Manifest client.Object
	// Step is the number of the present one, from 1.
	Step int

	setup    Setup
	plan     plan.Plan
	opts     Options
	target   Target
	checkers []check.Checker
	witness  Witness // nil unless the run is to be explained

	sheet        check.Sheet
	excuses      map[excuse]bool
	settled      settled
	writesBefore int // the operator's, when the step began
	clientWrites int // since then
	madeBlindly  map[state.Ref]int
	churning     bool
	// halted means that nothing more is to be learnt.
	halted, finished, panicked, looped bool
}

func (r *Runner) watch(w *sim.World) {
	r.Manifest = plan.Subject(r.plan)
	r.State = state.New(w, plan.Subject(r.plan), plan.Noun(r.plan))
	r.target = r.setup.Target(r.State)
	r.Shape, r.excuses = r.target, map[excuse]bool{}
	r.checkers = slices.Concat(r.target.Checkers(), r.setup.Own)
	if r.opts.Witness != nil {
		r.witness = r.opts.Witness(r.State, r.setup.World)
	}
	w.Observe(r.observe)
}

func (r *Runner) run() error {
	if !slices.ContainsFunc(r.plan.Steps, func(s plan.Step) bool { return s.Verb == "create" }) {
		if _, err := r.begin(plan.Step{}); err != nil {
			return err
		}
		r.load()
	}
	for i, step := range r.plan.Steps {
		if r.halted {
			return nil
		}
		if err := r.take(i+1, step); err != nil {
			return fmt.Errorf("step %d, %s: %w", i+1, step, err)
		}
		r.load()
	}
	r.Step++
	// Some bugs show only while their fault lasts, so rest comes before healing too.
	r.rest()
	for _, remedy := range append([]Remedy{(*Runner).heal}, r.target.Remedies()...) {
		if r.halted {
			return nil
		}
		applied, err := remedy(r)
		if err != nil {
			return err
		}
		if applied {
			r.rest()
		}
	}
	r.outwaitTimers()
	r.Judge(check.Healed)
	return nil
}

// begin creates the resource, and waits for it.
func (r *Runner) begin(step plan.Step) (bool, error) {
	if r.Lives > 0 {
		return false, nil
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.Ref.Namespace}}
	for _, obj := range append([]client.Object{namespace}, r.target.Needs()...) {
		if err := r.World.Client().Create(r.World.Context(), obj); client.IgnoreAlreadyExists(err) != nil {
			return false, fmt.Errorf("create %s: %w", obj.GetName(), err)
		}
	}
	guessed := slices.ContainsFunc(r.plan.Steps[:r.Step], func(s plan.Step) bool { return s.Verb == "try" })
	err := r.Create()
	// The operator's webhook may be down with it, and a user then tries again.
	for end := r.Now() + StallLimit; apierrors.IsInternalError(err) && len(r.Faults) > 0; err = r.Create() {
		if r.Now() >= end {
			r.Abandon("creation that a webhook which was down refused")
			return false, nil
		}
		r.advance(10 * time.Second)
	}
	switch {
	case err != nil && !guessed:
		return false, fmt.Errorf("create %s: %w", r.Ref.Name, err)
	case err == nil && !r.awaitFirstWrite():
		r.giveUp(check.Acts, "the operator wrote nothing once %s was created; does it watch that kind and namespace?", r.Ref.Name)
	case err == nil:
		if err := r.Follow(step); err != nil {
			return true, err
		}
	}
	if guessed && (err != nil || !r.OperatorActed || !step.Overlap && r.Trouble() != "") {
		r.Outcome.BadStart, r.halted = len(r.Outcome.Violations) == 0, true
	} else if pod := r.Unschedulable(); pod != nil && !r.halted {
		r.giveUp(check.Nodes, "the starting cluster does not fit the nodes: %s: %s", pod.Name, state.WhyUnschedulable(pod))
	}
	return true, nil
}

// Create makes the resource from its manifest.
func (r *Runner) Create() error {
	subject := r.Manifest.DeepCopyObject().(client.Object)
	err := r.World.Client().Create(r.World.Context(), subject)
	if err == nil {
		r.Created(subject)
	}
	return err
}

// awaitFirstWrite reports whether the operator has done anything. One that ignores its resource must not pass.
func (r *Runner) awaitFirstWrite() bool {
	acted := func() bool { return r.OperatorActed }
	switch {
	case len(r.Faults) > 0:
		return true
	case r.setup.Served():
		return r.World.Linger(max(firstWriteLimit, r.setup.Patience), acted)
	}
	return !r.target.Expected() || r.World.Await(StallLimit, acted)
}

// Trouble says what of a world at rest a spec that cannot work would explain, or is "".
func (r *Runner) Trouble() string {
	if failures := r.World.Failures(); len(failures) > 0 {
		return "the operator keeps failing: " + failures[0].Message
	}
	for _, d := range r.Disagreements() {
		if d.Unready {
			return d.String()
		}
	}
	if short := r.ShortWorkloads(); len(short) > 0 {
		return check.Noun(short[0].Ref) + " lacks pods"
	}
	if r.Restless != nil {
		return r.Restless.Error()
	}
	return r.Refusal(r.EditedAt)
}

func (r *Runner) take(n int, step plan.Step) (err error) {
	r.Step, r.writesBefore, r.clientWrites = n, r.World.Writes(), 0
	r.Note("step %d: %s", n, step)
	var fired bool
	switch {
	case step.IsFault():
		r.clientWrite()
		fired, err = r.inject(step)
	case step.Verb == "create":
		fired, err = r.begin(step)
	case step.Verb == "idle":
		r.advance(step.Duration)
		fired = true
	case step.Verb == "write": // a refused write is no finding: only an acknowledged one must last
		fired = !r.Shape.Terminating() && r.Write() == nil
	default:
		fired, err = r.target.Take(r, step)
	}
	if fired {
		r.Count("step " + step.Verb)
	} else {
		r.Count("skipped " + step.Verb)
	}
	return err
}

// Abandon ends a run from which nothing more can be learnt, through no fault of the operator's.
func (r *Runner) Abandon(why string) {
	r.Count(why)
	r.halted, r.Outcome.Abandoned = true, true
}

// Listed is [Setup.Listed].
func (r *Runner) Listed() bool { return r.setup.Listed }

// Halted reports whether the run is being cut short.
func (r *Runner) Halted() bool { return r.halted }

// Note adds a line to the timeline.
func (r *Runner) Note(format string, args ...any) {
	if r.witness != nil {
		r.witness.Note(fmt.Sprintf(format, args...))
	}
}

// Count adds one to [Coverage.Counts].
func (r *Runner) Count(what string) { r.Outcome.Counts[what]++ }

// Pick returns the name at an index, counting round. With no leader among them, that is the first.
func (r *Runner) Pick(names []string, index int) (string, bool) {
	if len(names) == 0 {
		return "", false
	}
	if index <= plan.Leader {
		leader := slices.IndexFunc(names, func(name string) bool { return r.Database.Member(name).Writable })
		index = max(0, leader) + plan.Leader - index
	}
	return names[index%len(names)], true
}
