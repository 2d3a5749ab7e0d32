package run

import (
	"cmp"
	"slices"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// RefusedSpec stands in for the fault of an excuse that is none: the user has asked for what no operator should do.
const RefusedSpec = "refused spec"

type excuse struct{ invariant, fault string }

func (r *Runner) observe(e sim.Entry) {
	if r.finished {
		return
	}
	if r.witness != nil {
		r.witness.Before(e)
	}
	r.Observe(e)
	if r.witness != nil {
		r.witness.After(e)
	}
	r.record(e)
	r.noteChurn(e)
	r.sheet.Reset()
	for _, checker := range r.checkers {
		checker.Observe(r.State, e, &r.sheet)
	}
	r.file(&r.sheet)
	if r.stirsClient(e) {
		r.clientWrite()
	}
}

func (r *Runner) record(e sim.Entry) {
	write := Write{Step: r.Step, Verb: e.Verb, Object: state.Ref{Name: e.Subject}}
	switch {
	case e.Verb == sim.VerbPanic:
		r.panicked = true
		return
	case !e.ByOperator():
		return
	case e.Verb == sim.VerbFault:
		r.Count("struck: " + e.Detail)
		return
	case !r.opts.Reference || e.Heartbeat || e.IsChatter():
		return
	case e.Kind.Kind != "":
		write.Object = state.RefOf(e)
	case e.Verb != sim.VerbSQL && e.Verb != sim.VerbExec:
		return
	}
	write.Nth = r.World.Writes() - r.writesBefore
	r.Outcome.Writes = append(r.Outcome.Writes, write)
}

// Judge checks a world that has come to rest. Nothing is asked of an operator that a fault keeps from seeing it.
func (r *Runner) Judge(phase check.Phase) {
	switch {
	case r.halted || r.Blinded():
		return
	case !r.setup.Served():
		r.file(r.inspect(phase))
	case phase != check.Midway: // which is not worth the real time
		r.file(r.inspectPatiently(phase))
	}
	r.AtRest = false
	r.Rests++
}

func (r *Runner) inspect(phase check.Phase) *check.Sheet {
	sheet := new(check.Sheet)
	r.AtRest = true
	for _, checker := range r.checkers {
		checker.AtRest(r.State, phase, sheet)
	}
	return sheet
}

// excuseFor returns a fault that excuses a violation, if each of its objects has one.
func (r *Runner) excuseFor(v *check.Violation) (fault string) {
	for _, object := range v.Objects {
		one := r.target.Excuse(v.Rule, object)
		if one == "" {
			return ""
		}
		fault = cmp.Or(fault, one)
	}
	return fault
}

func (r *Runner) file(sheet *check.Sheet) {
	for _, rule := range sheet.Ran {
		r.Outcome.Rules[rule]++
	}
	for _, note := range sheet.Notes {
		r.Outcome.Notes[note] = 1
	}
	for _, what := range sheet.Counts {
		r.Count(what)
	}
	for _, v := range sheet.Violations {
		if fault := r.excuseFor(v); fault != "" {
			r.excuses[excuse{v.Invariant, fault}] = true
			continue
		}
		v.At = cmp.Or(v.At, r.Now())
		firstOfItsInvariant := !slices.ContainsFunc(r.Outcome.Violations, func(other check.Violation) bool { return other.Invariant == v.Invariant })
		if r.Outcome.File(r.setup.Known, *v) && !check.IsEvidence(v.Rule) {
			r.broke(*v, firstOfItsInvariant)
		}
		if v.Rule == check.Loop && !r.finished { // it would take the rest of the time
			r.halted, r.looped = true, true
			_ = r.World.Inject(sim.StopOperator(), 0) // there is one
		}
	}
}

func (r *Runner) broke(v check.Violation, read bool) {
	var reads []model.Read
	if read { // with a witness or without, since a read draws random numbers
		reads = r.readBack()
	}
	if r.witness != nil {
		r.witness.Broke(v, reads)
	}
	r.halted = r.halted || r.opts.Until != nil && r.opts.Until(v)
}

func (r *Runner) readBack() []model.Read {
	if r.Shape.Stopped("") || r.Shape.Terminating() {
		return nil
	}
	return r.Read()
}

// giveUp ends a run that can prove nothing.
func (r *Runner) giveUp(rule, format string, args ...any) {
	var sheet check.Sheet
	sheet.Break(rule, state.Ref{}, format, args...)
	r.file(&sheet)
	r.halted = true
}

// finish makes the outcome final, but for how the world ends.
func (r *Runner) finish() {
	if r.finished {
		return
	}
	r.finished = true
	r.CloseDeletions()
	r.weighEvidence()
	r.countRun()
	reads := r.readBack()
	if r.witness != nil {
		r.witness.End(reads)
	}
	o := r.Outcome
	o.Elapsed, o.Digest, o.End, o.Witness = r.Now(), r.World.Digest(), r.State, r.witness
}

// countRun says whether the run had faults, and excuses. A size that no node has room for is a fault of a kind.
func (r *Runner) countRun() {
	kind := "run without faults"
	if len(r.Faults) > 0 {
		kind = "run with faults"
	} else if r.LackedRoom {
		kind = "run with only a lack of room"
	}
	r.Count(kind)
	for e := range r.excuses {
		if e.fault == RefusedSpec {
			r.Outcome.Counts[RefusedSpec] = 1
		} else {
			r.Outcome.Counts["excuse "+e.invariant+" by "+e.fault], r.Outcome.Counts[kind+", excused"] = 1, 1
		}
	}
	for rule, n := range r.Outcome.Rules {
		if !check.IsEvidence(rule) {
			r.Outcome.Counts["check "+check.InvariantOf(rule)] += n
		}
	}
}
