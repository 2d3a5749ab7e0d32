package cli

import (
	"fmt"
	"io"

	"github.com/driftsim/driftsim/props"
)

// Print tells what happened in one run, and its verdict.
func Print(out io.Writer, result *props.Result) {
	fmt.Fprintf(out, "%s\n%v", result.Timeline(), result)
}

// Closing tells where a finding's page is, if it has one, and how to replay it.
func Closing(page, replay string) (text string) {
	if page != "" {
		text = "See it over time in " + page + "\n"
	}
	return text + "Replay it with:\n  " + replay + "\n"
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
