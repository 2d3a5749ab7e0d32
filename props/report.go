package props

import (
	"fmt"
	"strings"
	"time"
)

// A Result is what came of one plan.
type Result struct {
	Plan Plan
	// Violations holds the first breach of each invariant that broke, in order of time.
	Violations []Violation
	// Inconclusive says why the run proves nothing, if it does not.
	Inconclusive string
	// Counts says how often each step and check fired, how requests ended, and
	// which faults excused a breach. A pass with zeros here is vacuous.
	Counts  map[string]int
	Elapsed time.Duration // of virtual time
	Digest  uint64

	served   bool
	loaded   bool
	timeline []moment
	end      view
}

// Passed reports whether every invariant is known to have held.
func (r *Result) Passed() bool { return len(r.Violations) == 0 && r.Inconclusive == "" }

// Invariants returns the names of those that broke.
func (r *Result) Invariants() []string {
	names := make([]string, len(r.Violations))
	for i, v := range r.Violations {
		names[i] = v.Invariant
	}
	return names
}

// String returns the report: the verdict, the steps, and both views side by
// side with any disagreement marked.
func (r *Result) String() string {
	var text strings.Builder
	shown := r.end
	switch {
	case len(r.Violations) > 0:
		for _, v := range r.Violations {
			fmt.Fprintf(&text, "%s broke at %s: %s\n", v.Invariant, clock(v.At), strings.TrimSpace(v.Message))
		}
		if !shown.troubled() { // the harm has passed, so show its moment
			shown = r.Violations[0].view
		}
	case r.Inconclusive != "":
		fmt.Fprintf(&text, "Inconclusive: %s\n", r.Inconclusive)
	default:
		text.WriteString("Every invariant held.\n")
	}
	data := " with data loaded"
	if !r.loaded && r.Plan.Cluster != nil {
		data = " which never took data"
	} else if !r.loaded {
		data = ""
	}
	fmt.Fprintf(&text, "\nSteps, with seed %d, on %s %s%s:\n", r.Plan.Seed, r.Plan.kind(), r.Plan.subject().GetName(), data)
	for i, step := range r.Plan.Steps {
		fmt.Fprintf(&text, "  %d. %s\n", i+1, step)
	}
	if len(r.Plan.Steps) == 0 {
		text.WriteString("  none\n")
	}
	if shown.subject != nil {
		fmt.Fprintf(&text, "\nAt %s:\n%s", clock(shown.at), shown)
	}
	if r.served {
		text.WriteString("\nThe operator ran as a real process, so this run is not deterministic.\n")
	}
	return text.String()
}
