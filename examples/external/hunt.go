package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/props"
)

type hunter struct {
	props.Campaign
	flags *flag.FlagSet
	dir   string
}

func (h hunter) hunt(out io.Writer, s props.Scenario) (int, error) {
	interrupted, stop := cli.Interruptible()
	defer stop()
	began := time.Now()
	h.Progress = func(sofar *props.Summary) {
		fmt.Fprintf(h.flags.Output(), "run %d of %d is done\n", sofar.Runs, h.Runs)
	}
	summary, err := props.Hunt(interrupted, s, h.Campaign)
	if summary.Runs == 0 && err != nil {
		return 0, err
	}
	fmt.Fprintf(out, "%d runs, %d steps: %v of cluster time in %v.\n", summary.Runs, summary.Steps, summary.Elapsed.Round(time.Minute), time.Since(began).Round(time.Second))
	replay := func(path string) string { return h.replay(s, path) }
	for _, finding := range slices.Concat(summary.Inconclusive, summary.Findings) {
		err = errors.Join(err, cli.Save(finding, h.dir, replay))
		cli.PrintFinding(out, finding, replay)
	}
	switch {
	case slices.ContainsFunc(summary.Findings, func(f *props.Finding) bool { return f.Recurred > 0 }):
		return cli.Found, err
	case !summary.Passed() || summary.Interrupted || err != nil:
		return cli.Inconclusive, err
	}
	fmt.Fprint(out, "\nEvery invariant held, in runs that are not deterministic. ")
	cli.PrintCounts(out, summary)
	return cli.Held, nil
}

func (h hunter) replay(s props.Scenario, path string) string {
	command := []string{"-replay", path}
	h.flags.Visit(func(f *flag.Flag) {
		if slices.Contains([]string{"crds", "resource", "quiet", "patience"}, f.Name) {
			command = append(command, "-"+f.Name, f.Value.String())
		}
	})
	for _, text := range slices.DeleteFunc(slices.Clone(s.Known), func(text string) bool { return text == noDatabase }) {
		command = append(command, "-known", text)
	}
	return cli.GoRun("external", slices.Concat(command, []string{"--"}, h.flags.Args())...)
}
