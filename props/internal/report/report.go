// Package report explains a run: as text, as a timeline and as a page.
package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/run"
)

// rulesPage has a row for each rule.
const rulesPage = "https://github.com/driftsim/driftsim/blob/main/docs/rules.md"

// A Report is of one run.
type Report struct {
	Plan       plan.Plan
	Violations []check.Violation
	// Inconclusive is the message of a rule of evidence, and Doubted that rule.
	Inconclusive, Doubted string
	Coverage              run.Coverage
	Loaded, Served        bool
	// Record is nil if none was kept.
	Record *Record
}

// String has the verdict in one sentence, the steps, each breach with
// the operator's call behind it, and what Kubernetes and the database say.
func (r *Report) String() string {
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
		fmt.Fprintf(&text, "\n%s broke at %s: %s\n  Rule: %s\n%s", v.Invariant, clock(v.At), strings.TrimSpace(v.Message), v.Rule, r.Record.blameFor(v).describe(told))
	}
	switch {
	case r.Record != nil && len(r.Violations) > 0:
		text.WriteString("\n" + r.shown().inFull(r.Violations))
	case r.Record != nil:
		fmt.Fprintf(&text, "\nAt %s:\n%s", clock(r.Record.end.at), r.Record.end.sideBySide())
	}
	shown := run.Coverage{NotModelled: r.Coverage.NotModelled, Masks: r.Coverage.Masks}
	if len(r.Violations) == 0 {
		shown.Rules, shown.Notes = r.Coverage.Rules, r.Coverage.Notes
	}
	if coverage := Coverage(shown); coverage != "" {
		text.WriteString("\n" + coverage)
	}
	if len(r.Violations) > 0 {
		text.WriteString("\nWhat each rule checks, and its usual fix: " + rulesPage + "\n")
	} else if r.Doubted != "" {
		text.WriteString("\nWhat to do: see " + r.Doubted + " in " + rulesPage + "\n")
	}
	if r.Served {
		text.WriteString("\nThe operator ran as a real process, so this run is not deterministic.\n")
	}
	return text.String()
}

// shown returns the view at the end or, if the harm has passed by then, at its moment.
func (r *Report) shown() view {
	if len(r.Violations) > 0 && !r.Record.end.troubled() {
		return r.Record.breach(r.Violations[0]).view
	}
	return r.Record.end
}

func (r *Report) setting() string {
	data := ""
	switch {
	case r.Loaded && !r.Plan.NoClient:
		data = " with a client that writes throughout"
	case r.Loaded:
		data = " with data loaded"
	case r.Plan.Cluster != nil:
		data = " which never took data"
	}
	return fmt.Sprintf("Steps, with seed %d, on %s %s%s", r.Plan.Seed, plan.Noun(r.Plan), plan.Subject(r.Plan).GetName(), data)
}

// plainWord matches a first word that can take a capital, as a name with an ordinal or a slash cannot.
var plainWord = regexp.MustCompile(`^[a-z]+ `)

// headline says in one sentence what a user would have seen: two symptoms at most, and a loss of data last.
func (r *Report) headline() string {
	switch {
	case len(r.Violations) == 0 && r.Inconclusive != "":
		return "Inconclusive: " + r.Inconclusive
	case len(r.Violations) == 0:
		return "Every invariant held."
	}
	var symptoms []check.Violation
	var loss []string
	for n, v := range r.Violations {
		again := slices.ContainsFunc(r.Violations[:n], func(earlier check.Violation) bool { return earlier.Invariant == v.Invariant })
		// What is said of one thing later may be said more fully.
		i := slices.IndexFunc(symptoms, func(s check.Violation) bool {
			return len(v.Objects) > 0 && slices.Equal(s.Objects, v.Objects) && !check.IsOwn(s.Rule) && !check.IsOwn(v.Rule)
		})
		switch {
		case v.Rule == check.LostWrite:
			loss = []string{v.Headline}
		case again:
			continue
		case i < 0:
			symptoms = append(symptoms, v)
		case len(v.Headline) > len(symptoms[i].Headline):
			symptoms[i] = v
		}
	}
	var clauses []string
	for _, v := range symptoms[:min(len(symptoms), 2-len(loss))] {
		clauses = append(clauses, v.Headline)
	}
	sentence := strings.Join(append(clauses, loss...), "; ")
	if word := plainWord.FindString(sentence); word != "" && word != plan.Subject(r.Plan).GetName()+" " {
		sentence = strings.ToUpper(sentence[:1]) + sentence[1:]
	}
	return strings.TrimSuffix(sentence, ".") + "."
}
