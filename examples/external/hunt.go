package main

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/props"
)

type hunter struct {
	flags *flag.FlagSet
	runs  int
	seed  uint64
	dir   string
}

func (h hunter) hunt(out io.Writer, s props.Scenario) (int, error) {
	began := time.Now()
	summary, err := props.Hunt(s, h.seed, h.runs)
	if err != nil {
		return 0, err
	}
	fmt.Fprintf(out, "%d runs, %d steps, %d inconclusive: %v of cluster time in %v.\n\n",
		summary.Runs, summary.Steps, len(summary.Inconclusive), summary.Elapsed.Round(time.Minute), time.Since(began).Round(time.Second))
	switch {
	case summary.Finding != nil && summary.Finding.Recurred > 0:
		return cli.Found, h.save(out, s, summary.Finding, summary.Finding.Plan)
	case summary.Finding != nil:
		return cli.Inconclusive, h.save(out, s, summary.Finding, summary.Finding.Plan)
	case len(summary.Inconclusive) > 0:
		return cli.Inconclusive, h.save(out, s, summary.Inconclusive[0], summary.Inconclusive[0].Plan)
	}
	fmt.Fprintln(out, "Every invariant held, in runs that are not deterministic. This is how often each thing happened:")
	for _, what := range slices.Sorted(maps.Keys(summary.Counts)) {
		fmt.Fprintf(out, "%9d  %s\n", summary.Counts[what], what)
	}
	return cli.Held, nil
}

// save prints a report, saves its plan, and tells how to replay that.
func (h hunter) save(out io.Writer, s props.Scenario, report fmt.Stringer, plan props.Plan) error {
	fmt.Fprintln(out, report)
	path, err := cli.Save(plan, h.dir)
	if err != nil {
		fmt.Fprintf(out, "The plan could not be saved. It is:\n\n%v", plan)
		return err
	}
	command := []string{"go", "run", "./examples/external", "-replay", path}
	h.flags.Visit(func(f *flag.Flag) {
		if slices.Contains([]string{"crds", "resource", "quiet", "patience"}, f.Name) {
			command = append(command, "-"+f.Name, f.Value.String())
		}
	})
	for _, text := range s.Known {
		command = append(command, "-known", text)
	}
	fmt.Fprintf(out, "Replay it with:\n  %s\n", shellescape.QuoteCommand(slices.Concat(command, []string{"--"}, h.flags.Args())))
	return nil
}
