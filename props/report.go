package props

import (
	"fmt"
	"strings"
)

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
	data := "with data loaded"
	if !r.loaded {
		data = "which never took data"
	}
	fmt.Fprintf(&text, "\nSteps, with seed %d, on cluster %s %s:\n", r.Plan.Seed, r.Plan.Cluster.Name, data)
	for i, step := range r.Plan.Steps {
		fmt.Fprintf(&text, "  %d. %s\n", i+1, step)
	}
	if len(r.Plan.Steps) == 0 {
		text.WriteString("  none\n")
	}
	if shown.cluster != nil {
		fmt.Fprintf(&text, "\nAt %s:\n%s", clock(shown.at), shown)
	}
	return text.String()
}
