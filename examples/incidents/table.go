package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/driftsim/driftsim/examples/internal/flaws"
)

// A row is every search for one flaw.
type row struct {
	flaw     flaws.Flaw
	searches []attempt
}

// maxSteps is the longest that a shrunk plan may be.
const maxSteps = 5

// writeTable reports whether 19 searches in 20 broke each flaw's invariant, every plan was short, and the sound operator passed them all.
func writeTable(out io.Writer, rows []row) (ok bool) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "FLAW\tFOUND\tBREAKS\tMEDIAN RUNS\tMOST RUNS\tMOST STEPS\tMEDIAN TIME\tSOUND CORE PASSES")
	ok = true
	for _, r := range rows {
		var runs []int
		var times []time.Duration
		var found, broke, steps, passed int
		for _, s := range r.searches {
			if runs, times = append(runs, s.Runs), append(times, s.took); s.Finding == nil {
				continue
			}
			found, steps = found+1, max(steps, len(s.Finding.Plan.Steps))
			if slices.Contains(s.Finding.Invariants(), r.flaw.Breaks) {
				broke++
			}
			if s.sound.Passed() {
				passed++
			}
		}
		n := len(r.searches)
		fmt.Fprintf(table, "%s\t%d/%d\t%s %d/%d\t%d\t%d\t%d\t%.1fs\t%d/%d\n",
			r.flaw.Name, found, n, r.flaw.Breaks, broke, n, median(runs), slices.Max(runs), steps, median(times).Seconds(), passed, found)
		ok = ok && 20*broke >= 19*n && steps <= maxSteps && passed == found
	}
	return table.Flush() == nil && ok
}

// median is the upper one.
func median[T int | time.Duration](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
