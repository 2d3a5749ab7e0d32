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
