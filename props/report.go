package props

import (
	"fmt"
	"regexp"
	"slices"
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
	history  *history // nil after a lean run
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

// String returns the report: the verdict in one sentence, the steps, each breach
// with the operator's call behind it, and what Kubernetes and the database say.
func (r *Result) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n%s:\n", r.headline(), r.setting())
	for i, step := range r.Plan.Steps {
		fmt.Fprintf(&text, "  %d. %s\n", i+1, step)
	}
	if len(r.Plan.Steps) == 0 {
		text.WriteString("  none\n")
	}
	told := map[*event]bool{}
	for _, v := range r.Violations {
		fmt.Fprintf(&text, "\n%s broke at %s: %s\n%s", v.Invariant, clock(v.At), strings.TrimSpace(v.Message), v.blame.describe(told))
	}
	switch shown := r.shown(); {
	case shown.subject == nil:
	case len(r.Violations) == 0:
		fmt.Fprintf(&text, "\nAt %s:\n%s", clock(shown.at), shown.sideBySide())
	default:
		text.WriteString("\n" + shown.inFull(r.Violations))
	}
	if r.served {
		text.WriteString("\nThe operator ran as a real process, so this run is not deterministic.\n")
	}
	return text.String()
}

// shown returns the view at the end or, if the harm has passed by then, at its moment.
func (r *Result) shown() view {
	if len(r.Violations) > 0 && !r.end.troubled() {
		return r.Violations[0].view
	}
	return r.end
}

func (r *Result) setting() string {
	data := " with data loaded"
	if !r.loaded && r.Plan.Cluster != nil {
		data = " which never took data"
	} else if !r.loaded {
		data = ""
	}
	return fmt.Sprintf("Steps, with seed %d, on %s %s%s", r.Plan.Seed, r.Plan.kind(), r.Plan.subject().GetName(), data)
}

var (
	claimed = regexp.MustCompile(`^(.+? says \w+), but (.+)`)
	// opening matches the words that start our own messages. Any other may be a name, which keeps its case.
	opening = regexp.MustCompile(`^(the|no|request|table|pod|claim|component|deleting|reading|there) `)
)

// headline says in one sentence what a user would have seen.
func (r *Result) headline() string {
	switch {
	case len(r.Violations) == 0 && r.Inconclusive != "":
		return "Inconclusive: " + r.Inconclusive
	case len(r.Violations) == 0:
		return "Every invariant held."
	}
	var symptoms, loss []string
	for _, v := range r.Violations {
		clause := r.clause(v)
		// What is said of one thing later is said more fully.
		if i := slices.IndexFunc(symptoms, func(s string) bool { return firstWord(s) == firstWord(clause) && !opening.MatchString(s) }); v.Invariant == durability {
			loss = []string{clause}
		} else if i < 0 || !builtIn(v.Invariant) {
			symptoms = append(symptoms, clause)
		} else if len(clause) > len(symptoms[i]) {
			symptoms[i] = clause
		}
	}
	sentence := strings.Join(slices.Concat(symptoms[:min(len(symptoms), 2-len(loss))], loss), "; ")
	if opening.MatchString(sentence) {
		sentence = strings.ToUpper(sentence[:1]) + sentence[1:]
	}
	return strings.TrimSuffix(sentence, ".") + "."
}

func firstWord(s string) string {
	word, _, _ := strings.Cut(s, " ")
	return word
}

// clause returns a breach without its details, and with the harm first.
func (r *Result) clause(v Violation) string {
	message, _, _ := strings.Cut(strings.TrimSpace(v.Message), "\n")
	switch group, lost := lostGroup(v.view.database); {
	case !builtIn(v.Invariant):
		return fmt.Sprintf("%s %s is not as the invariant %q asks: %s", r.Plan.kind(), r.Plan.subject().GetName(), v.Invariant, message)
	case v.Invariant == durability && lost && group.Table != "":
		return "table " + group.Table + " has lost the only copy of some of its rows"
	case v.Invariant == durability && lost:
		return group.Name + " has lost the only copy of an acknowledged write"
	case v.Invariant == truthfulStatus:
		return claimed.ReplaceAllString(message, "$2, yet $1")
	}
	message, _, _ = strings.Cut(message, "; budget ")
	return message
}

func builtIn(invariant string) bool {
	return slices.Contains([]string{membership, oneWriter, durability, availability, truthfulStatus, convergence}, invariant)
}
