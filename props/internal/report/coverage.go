package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/run"
)

// Coverage tells what has been tried, all but the counts of steps.
func Coverage(c run.Coverage) string {
	return paragraphs(
		rulesRun(c.Rules),
		listed("Not modelled:", c.NotModelled),
		listed("Not compared, since runs with no fault differ there too:", c.Masks),
		listed("Notes:", c.Notes),
	)
}

// rulesRun has a line for each invariant.
func rulesRun(rules map[string]int) (lines []string) {
	last := ""
	for _, rule := range slices.Sorted(maps.Keys(rules)) {
		invariant, name, _ := strings.Cut(rule, "/")
		switch {
		case check.IsEvidence(rule):
			continue
		case invariant == last:
			lines[len(lines)-1] += fmt.Sprintf(", %s %d", name, rules[rule])
		default:
			lines, last = append(lines, fmt.Sprintf("  %s: %s %d", invariant, name, rules[rule])), invariant
		}
	}
	if lines == nil {
		return nil
	}
	return append([]string{"How often each rule had something to judge:"}, lines...)
}

func listed(heading string, items map[string]int) []string {
	const most = 12
	if len(items) == 0 {
		return nil
	}
	lines := []string{heading}
	for _, item := range slices.Sorted(maps.Keys(items))[:min(len(items), most)] {
		lines = append(lines, "  "+check.FirstLine(item))
	}
	if len(items) > most {
		lines = append(lines, fmt.Sprintf("  and %d more", len(items)-most))
	}
	return lines
}
