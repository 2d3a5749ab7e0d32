// Hunt runs random plans against a Cluster until one breaks an invariant.
package main

import (
	"cmp"
	"errors"
	"flag"
	"io"
	"time"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/examples/manifests"
	"github.com/driftsim/driftsim/props"
)

const usage = `usage: hunt [-flaw NAME] [-runs N] [-steps N] [-seed S] [-out DIR] [-json] [FILE...]

Hunt runs random plans from the Cluster in the files, or else from the flaw's own,
or from StarRocks with three frontends and three backends. It stops at the first
plan that breaks an invariant, shrinks it and saves it. It exits 0 if everything
held, 1 on a finding, 2 on bad input, and 3 if a run was inconclusive.

`

func main() { cli.Main("hunt", usage, hunt) }

func hunt(flags *flag.FlagSet) func(io.Writer) (int, error) {
	flaw := cli.FlawFlag(flags)
	runs := flags.Int("runs", 200, "how many plans to run")
	steps := flags.Int("steps", 10, "how many steps each has")
	seed := flags.Uint64("seed", 1, "decides the plans")
	dir := flags.String("out", "", "save a finding's plan in this `directory` (default a temporary one)")
	asJSON := flags.Bool("json", false, "print one JSON object")

	return func(out io.Writer) (int, error) {
		if *runs < 1 || *steps < 1 {
			return 0, errors.New("-runs and -steps must be at least 1")
		}
		scenario := flaw.Scenario(manifests.Cluster(cmp.Or(flaw.Manifest, "starrocks-ha.yaml")))
		if scenario.Steps = *steps; flags.NArg() > 0 {
			in, err := cli.Load(flags.Args())
			if err != nil {
				return 0, err
			}
			if len(in.Requests) > 0 {
				return 0, errors.New("the files have an OpsRequest, but hunt draws its own; use play to apply it")
			}
			scenario.Cluster = in.Cluster
		}

		began := time.Now()
		summary, err := props.Hunt(scenario, *seed, *runs)
		if err != nil {
			return 0, err
		}
		o := outcome{Summary: summary, flaw: *flaw, wall: time.Since(began)}
		var unsaved error
		if summary.Finding != nil {
			o.path, unsaved = cli.Save(summary.Finding.Plan, *dir)
		}
		if *asJSON {
			err = o.writeJSON(out)
		} else {
			o.writeText(out)
		}
		return o.code(), errors.Join(unsaved, err)
	}
}
