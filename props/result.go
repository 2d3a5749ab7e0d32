package props

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/report"
	"github.com/driftsim/driftsim/props/internal/run"
)

// A Violation is the breach of one Rule of an Invariant, At some virtual time. Its Message is for people.
// Its Key tells the causes of one rule apart, and its Objects are what it is about.
type Violation = check.Violation

// Coverage says what has been tried, so that an empty pass shows. Each field is a map of counts:
//
//   - Rules: how often each rule had something to judge.
//   - Counts: how often each step fired or was skipped, how requests ended, and which faults excused a breach.
//   - NotModelled: what the operator or its pods asked for, and the world could only refuse or pretend to do.
//   - Masks: the fields that comparisons passed over, since runs with no fault differ there too.
//   - Notes: what is worth knowing and no finding, such as the claims that a StatefulSet keeps.
type Coverage = run.Coverage

// A Result is what came of one plan.
type Result struct {
	Plan Plan
	// Violations holds the first breach of each rule and key, in order of time.
	Violations []Violation
	// Inconclusive says why the run proves nothing, if it does not.
	Inconclusive string
	Coverage
	Elapsed time.Duration // of virtual time
	Digest  uint64

	doubt          Violation // of the rule of evidence behind Inconclusive
	served, loaded bool
	record         *report.Record // nil after a run that kept only its verdict
}

func newResult(p Plan, o *run.Outcome, served bool) *Result {
	r := &Result{Plan: p, Violations: slices.Clone(o.Violations), Coverage: o.Coverage, Elapsed: o.Elapsed, Digest: o.Digest, served: served, loaded: o.Loaded}
	r.record, _ = o.Witness.(*report.Record)
	slices.SortStableFunc(r.Violations, func(a, b Violation) int { return cmp.Compare(a.At, b.At) })
	if len(o.Doubts) > 0 && len(o.Violations) == 0 {
		gravest := slices.IndexFunc(o.Doubts, func(doubt Violation) bool { return !check.AnyRunWillDo(doubt.Rule) })
		r.doubt = o.Doubts[max(0, gravest)]
		r.Inconclusive = r.doubt.Message
	}
	return r
}

// Passed reports whether every invariant is known to have held.
func (r *Result) Passed() bool { return len(r.Violations) == 0 && r.Inconclusive == "" }

// failsASearch is false of a run that only lacks evidence which another can give.
func (r *Result) failsASearch() bool { return !r.Passed() && !check.AnyRunWillDo(r.doubt.Rule) }

func (r *Result) has(like Violation) bool { return slices.ContainsFunc(r.Violations, like.Like) }

// cause is what runs that fail alike have in common.
func (r *Result) cause() string {
	first := r.doubt
	if len(r.Violations) > 0 {
		first = r.Violations[0]
	}
	return first.Rule + " " + first.Key
}

// Invariants returns the names of those that broke.
func (r *Result) Invariants() []string {
	names := []string{}
	for _, v := range r.Violations {
		if !slices.Contains(names, v.Invariant) {
			names = append(names, v.Invariant)
		}
	}
	return names
}

// String returns the report: the verdict in one sentence, the steps, each breach
// with its rule and the operator's call behind it, and what Kubernetes and the database say.
func (r *Result) String() string { return r.report().String() }

// Timeline returns what happened: the steps, what the operator did, and what the database
// and the statuses made of it. If an invariant broke, the phases that went well before are folded.
func (r *Result) Timeline() string { return r.report().Timeline() }

// WriteHTML writes a page that shows the run over time. replay is a command for it to show, or "".
func (r *Result) WriteHTML(path, replay string) error { return r.report().WriteHTML(path, replay) }

func (r *Result) report() *report.Report {
	return &report.Report{
		Plan: r.Plan, Violations: r.Violations, Inconclusive: r.Inconclusive, Doubted: r.doubt.Rule,
		Coverage: r.Coverage, Loaded: r.loaded, Served: r.served, Record: r.record,
	}
}
