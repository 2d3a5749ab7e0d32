package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/props"
)

type hunter struct {
	props.Campaign
	flags *flag.FlagSet
	dir   string
}

func (h hunter) hunt(out io.Writer, s props.Scenario) (int, error) {
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(interrupted, stop) // a second signal ends the program at once
	began := time.Now()
	h.Progress = func(sofar *props.Summary) {
		fmt.Fprintf(h.flags.Output(), "run %d of %d is done\n", sofar.Runs, h.Runs)
	}
	summary, err := props.Hunt(interrupted, s, h.Campaign)
	if summary.Runs == 0 && err != nil {
		return 0, err
	}
	fmt.Fprintf(out, "%d runs, %d steps: %v of cluster time in %v.\n", summary.Runs, summary.Steps, summary.Elapsed.Round(time.Minute), time.Since(began).Round(time.Second))
	for _, finding := range slices.Concat(summary.Inconclusive, summary.Findings) {
		err = errors.Join(err, h.save(out, s, finding))
	}
	switch {
	case slices.ContainsFunc(summary.Findings, func(f *props.Finding) bool { return f.Recurred > 0 }):
		return cli.Found, err
	case !summary.Passed() || summary.Interrupted || err != nil:
		return cli.Inconclusive, err
	}
	fmt.Fprintln(out, "\nEvery invariant held, in runs that are not deterministic. This is how often each thing happened:")
	for _, what := range slices.Sorted(maps.Keys(summary.Counts)) {
		fmt.Fprintf(out, "%9d  %s\n", summary.Counts[what], what)
	}
	return cli.Held, nil
}

// save prints a finding, saves its plan, and tells how to replay that.
func (h hunter) save(out io.Writer, s props.Scenario, finding *props.Finding) error {
	fmt.Fprintf(out, "\n%v\n", finding)
	err := cli.Save(finding, h.dir, func(path string) string { return h.replay(s, path) })
	if finding.Path == "" {
		fmt.Fprintf(out, "The plan could not be saved. It is:\n\n%v", finding.Plan)
	} else {
		fmt.Fprint(out, cli.Closing(finding.Page, h.replay(s, finding.Path)))
	}
	return err
}

func (h hunter) replay(s props.Scenario, path string) string {
	command := []string{"go", "run", "./examples/external", "-replay", path}
	h.flags.Visit(func(f *flag.Flag) {
		if slices.Contains([]string{"crds", "resource", "quiet", "patience"}, f.Name) {
			command = append(command, "-"+f.Name, f.Value.String())
		}
	})
	for _, text := range s.Known {
		command = append(command, "-known", text)
	}
	return shellescape.QuoteCommand(slices.Concat(command, []string{"--"}, h.flags.Args()))
}
