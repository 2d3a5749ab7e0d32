package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/driftsim/driftsim/props"
)

// Print tells what happened in one run, and its verdict.
func Print(out io.Writer, result *props.Result) {
	fmt.Fprintf(out, "%s\n%v", result.Timeline(), result)
}

// RunAndPrint runs a plan, and prints that.
func RunAndPrint(out io.Writer, s props.Scenario, plan props.Plan) (*props.Result, error) {
	result, err := props.Run(s, plan)
	if err == nil {
		Print(out, result)
	}
	return result, err
}

// Closing tells where a finding's page is, if it has one, and how to replay it.
func Closing(page, replay string) (text string) {
	if page != "" {
		text = "See it over time in " + page + "\n"
	}
	return text + "Replay it with:\n  " + replay + "\n"
}

// PrintFinding tells a campaign's finding, and how to replay it.
func PrintFinding(out io.Writer, f *props.Finding, replay func(path string) string) {
	if fmt.Fprintf(out, "\n%v\n", f); f.Path == "" {
		fmt.Fprintf(out, "The plan could not be saved. It is:\n\n%v", f.Plan)
	} else {
		fmt.Fprint(out, Closing(f.Page, replay(f.Path)))
	}
}

// PrintCounts tells what a campaign without findings has tried.
func PrintCounts(out io.Writer, summary *props.Summary) {
	fmt.Fprintln(out, "This is how often each thing happened:")
	for _, what := range slices.Sorted(maps.Keys(summary.Counts)) {
		fmt.Fprintf(out, "%9d  %s\n", summary.Counts[what], what)
	}
	fmt.Fprint(out, "\n", summary.Tried())
}

// Code returns the exit code for one run.
func Code(result *props.Result) int {
	switch {
	case len(result.Violations) > 0:
		return Found
	case result.Inconclusive != "":
		return Inconclusive
	}
	return Held
}
