// Package run plays one plan in one world: it takes the steps, injects the
// faults, calls the checkers and applies the excuses.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// A Target is one sort of resource in one run: what its users do, and what is asked of its operator.
type Target interface {
	state.Shape
	// Needs returns what must exist before the resource.
	Needs() []client.Object
	// Expected reports whether the operator must react to the resource for a run to mean anything.
	Expected() bool
	// Take does a step that is no fault, and reports whether it found anything to do.
	Take(*Runner, plan.Step) (fired bool, err error)
	// AwaitSteady waits until the operator has acted on the spec as far as it can.
	AwaitSteady(*Runner) error
	// Running reports whether all of the database is up, so that data can be loaded.
	Running() bool
	// Pending describes a request that has yet to end, or is "".
	Pending() string
	// Remedies are what a person would do, in order, once the faults have healed.
	Remedies() []Remedy
	Checkers() []check.Checker
	// Excuse returns the fault that excuses one object from a rule, or "".
	Excuse(rule string, object state.Ref) (fault string)
}

// A Remedy reports whether it found anything to do.
type Remedy func(*Runner) (applied bool, err error)

// A Witness keeps what it takes to explain a run. It changes nothing in the world.
type Witness interface {
	// Before and After are called with each entry, before and after the state has it.
	Before(sim.Entry)
	After(sim.Entry)
	Note(text string)
	// Broke is told of a violation while the world stands there.
	Broke(check.Violation, []model.Read)
	End([]model.Read)
}

// A Setup is what all the runs of a scenario have in common.
type Setup struct {
	World  sim.Config
	Target func(*state.State) Target
	// Own checks the user's invariants.
	Own   []check.Checker
	Known []string
	// Listed says that the user has listed what users do.
	Listed bool
	// Patience and Timeout are in real time.
	Patience, Timeout time.Duration
	// Thorough waits for all of the Patience at the end of a run, even if nothing looks wrong.
	Thorough bool
}

// Served reports whether the operator is a real process.
func (s Setup) Served() bool { return s.World.Command != nil }

// Options qualify one run. The zero value runs a plan to its end, and keeps only the verdict.
type Options struct {
	// Until cuts the run short at a violation.
	Until   func(check.Violation) bool
	Witness func(*state.State, sim.Config) Witness
	// Look is given the world once the outcome is final.
	Look func(*sim.World, *Outcome) error
	// Reference leaves out what only adds to the verdict, for a run that another is compared with.
	Reference bool
}

var errTooLong = errors.New("the run took too long")

// Play returns an error for a plan that cannot be run, and when ctx ends.
func Play(ctx context.Context, setup Setup, p plan.Plan, opts Options) (*Outcome, error) {
	outcome, err := play(ctx, setup, p, opts)
	if errors.Is(err, sim.ErrMutex) && !setup.World.NoParking {
		setup.World.NoParking = true
		outcome, err = play(ctx, setup, p, opts)
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, errTooLong):
		err = fmt.Errorf("%w: over %v of real time. If the operator is only slow, raise props.Scenario.Timeout", errTooLong, setup.Timeout)
	case !errors.Is(err, sim.ErrStuck):
		return outcome, err
	}
	// The world's goroutines may live on, so nothing of theirs may be handed out.
	var sheet check.Sheet
	doubt := sheet.Break(check.InTime, state.Ref{}, "%s", check.Clip(err.Error()))
	return &Outcome{Coverage: NewCoverage(), Doubts: []check.Violation{*doubt}}, nil
}

func play(ctx context.Context, setup Setup, p plan.Plan, opts Options) (*Outcome, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, setup.Timeout, errTooLong)
	defer cancel()
	r := &Runner{setup: setup, plan: p, opts: opts, Outcome: &Outcome{Coverage: NewCoverage(), NoParking: setup.World.NoParking}}
	config := setup.World
	config.Seed, config.Callers = p.Seed, config.Callers || opts.Witness != nil
	looked := false
	err := sim.RunContext(ctx, config, func(w *sim.World) error {
		r.watch(w)
		defer r.finish()
		if err := r.run(); err != nil {
			return err
		}
		r.finish()
		if opts.Look == nil {
			return r.probeForLoops()
		}
		looked = true
		return opts.Look(w, r.Outcome)
	})
	switch {
	case errors.Is(err, sim.ErrStuck), errors.Is(err, errTooLong), ctx.Err() != nil && err != nil:
		return nil, err
	case errors.Is(err, sim.ErrPanic) && r.panicked: // a checker has seen it
		return r.Outcome, nil
	case err == nil || looked:
		return r.Outcome, err
	}
	return r.Outcome, r.fileEnd(err)
}

// fileEnd makes violations of the ways in which an operator can end a world, and returns any other error.
func (r *Runner) fileEnd(err error) error {
	var sheet check.Sheet
	switch {
	case errors.Is(err, sim.ErrForbidden):
		sheet.Break(check.Forbidden, state.Ref{}, "%v", err)
	case r.State == nil: // the operator never started
		return err
	case errors.Is(err, sim.ErrPanic):
		check.Panicked(&sheet, err.Error())
	case errors.Is(err, sim.ErrSpin):
		sheet.Break(check.Loop, state.Ref{}, "%v", err)
	case errors.Is(err, sim.ErrExited):
		sheet.Break(check.Exit, state.Ref{}, "%v", err)
	case errors.Is(err, sim.ErrLeak):
		for _, leak := range listed(err) {
			_, origin, _ := strings.Cut(leak.Error(), "\ncreated by ")
			sheet.Break(check.Goroutines, state.Ref{}, "%v: %s", sim.ErrLeak, strings.TrimSpace(leak.Error())).Key, _, _ = strings.Cut(origin, " ")
		}
	default:
		return err
	}
	for _, v := range sheet.Violations {
		v.At = cmp.Or(v.At, r.Outcome.Elapsed)
		r.Outcome.File(r.setup.Known, *v)
	}
	return nil
}

// listed returns the errors that were joined at the end of err, so that each is judged alone.
func listed(err error) []error {
	type joined interface{ Unwrap() []error }
	if wrapper, ok := err.(joined); ok {
		if list, ok := wrapper.Unwrap()[len(wrapper.Unwrap())-1].(joined); ok {
			return list.Unwrap()
		}
	}
	return []error{err}
}
