//go:build unix

// Speed measures driftsim on one core, each figure beside its baseline.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/driftsim/driftsim/examples/internal/cli"
)

const usage = `usage: speed [-only REGEXP] [-time D] [-cpuprofile FILE]

Speed prints a Markdown table of the CPU time that each piece of work takes on one
core, collection included, beside a baseline from the same run. The rows that start
a real control plane count real time, and need DRIFTSIM_PROGRAMS as .ci/live sets it.

`

func main() { cli.Main("speed", usage, speed) }

func rows() []row {
	return slices.Concat(callRows(), worldRows(), runRows(), searchRows(), growthRows(), widthRows())
}

func speed(flags *flag.FlagSet) func(io.Writer) (int, error) {
	only := flags.String("only", "", "measure the rows that match this `regexp`; the last table is Memory")
	budget := flags.Duration("time", time.Second, "repeat each piece of work for this long")
	profile := flags.String("cpuprofile", "", "write a profile to this `file`, and measure no baseline")

	return func(out io.Writer) (int, error) {
		chosen, err := regexp.Compile(*only)
		if err != nil {
			return 0, err
		}
		if *profile != "" {
			file, err := os.Create(*profile)
			if err != nil {
				return 0, err
			}
			if err := pprof.StartCPUProfile(file); err != nil {
				return 0, err
			}
			defer pprof.StopCPUProfile()
		}
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		fmt.Fprint(out, "| Work | Time | Baseline | Ratio | Target |\n|---|---|---|---|---|\n")
		m := meter{budget: *budget, measured: map[string]time.Duration{}}
		for _, r := range rows() {
			if !chosen.MatchString(r.name) {
				continue
			}
			if *profile != "" {
				r.baseline = work{}
			}
			fmt.Fprintln(out, r.measure(m))
		}
		if chosen.MatchString("Memory") {
			writeLeftovers(out)
		}
		return 0, nil
	}
}
