// Play applies KubeBlocks manifests to a simulated cluster, or replays a saved plan.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/examples/internal/flaws"
	"github.com/driftsim/driftsim/props"
)

const usage = `usage: play [-flaw NAME] [-seed S] [-together] [-html FILE] [-serve] FILE...

Play creates the Cluster in the files, loads data, applies their OpsRequests, and
prints what happened and what Kubernetes and the database then say. Given a saved
plan, it replays that. It exits 0 if every invariant held, 1 if one broke, 2 on
bad input, and 3 if the run is inconclusive.

A FILE may be a folder, or - for standard input.

After a finding, the phases that went well are folded. With -html it also writes
the whole run as one page, with a lane for each instance.

With -serve it stops at the first finding, or else at the end, and serves the
cluster to kubectl on loopback until it is interrupted.

`

func main() { cli.Main("play", usage, play) }

func play(flags *flag.FlagSet) func(io.Writer) (int, error) {
	flaw := cli.FlawFlag(flags)
	seed := flags.Uint64("seed", 1, "decides every order and delay; a saved plan has its own")
	together := flags.Bool("together", false, "apply the requests all at once, not each when the last has ended")
	page := flags.String("html", "", "write the run as a page to this `file`")
	serve := flags.Bool("serve", false, "hold the cluster for kubectl at its finding or its end")

	return func(out io.Writer) (int, error) {
		if flags.NArg() == 0 {
			return 0, errors.New("name a file with a Cluster, or a saved plan; -h says more")
		}
		if ext := filepath.Ext(*page); *page != "" && ext != ".html" && ext != ".htm" { // a slip must not overwrite a manifest
			return 0, fmt.Errorf("-html %s: name a file that ends in .html", *page)
		}
		in, err := cli.Load(flags.Args())
		if err != nil {
			return 0, err
		}
		plan := props.Plan{Seed: *seed, Cluster: in.Cluster}
		for _, request := range in.Requests {
			plan.Steps = append(plan.Steps, props.Request(request.Spec, !*together))
		}
		if in.Plan != nil {
			plan = *in.Plan
			flags.Visit(func(f *flag.Flag) {
				if f.Name == "seed" {
					plan.Seed = *seed
				}
			})
		}
		run := cli.RunAndPrint
		if *serve {
			run = cli.RunAndServe
		}
		result, err := run(out, flaw.Scenario(in.Cluster), plan)
		if err != nil {
			return 0, err
		}
		if *page == "" && result.Passed() {
			return cli.Held, nil
		}
		command, err := replay(flags, *flaw, result)
		if err != nil {
			return 0, err
		}
		if *page != "" {
			if err := result.WriteHTML(*page, command); err != nil {
				return 0, fmt.Errorf("-html %s: %w", *page, err)
			}
		}
		fmt.Fprint(out, "\n", cli.Closing(*page, command))
		return cli.Code(result), nil
	}
}

// replay returns this command, with only the flags that decide the run.
// Standard input cannot be read again, so a run from there is saved as a plan.
func replay(flags *flag.FlagSet, flaw flaws.Flaw, result *props.Result) (string, error) {
	if slices.Contains(flags.Args(), "-") {
		saved := &props.Finding{Result: result}
		err := cli.Save(saved, "", cli.Replay(flaw))
		return cli.Replay(flaw)(saved.Path), err
	}
	var deciding []string
	flags.Visit(func(f *flag.Flag) {
		if f.Name == "seed" || f.Name == "together" {
			deciding = append(deciding, "-"+f.Name+"="+f.Value.String())
		}
	})
	return cli.Play(flaw, deciding, flags.Args()...), nil
}
