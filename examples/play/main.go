// Play applies KubeBlocks manifests to a simulated cluster, or replays a saved plan.
package main

import (
	"errors"
	"flag"
	"io"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/props"
)

const usage = `usage: play [-flaw NAME] [-seed S] [-together] [-serve] FILE...

Play creates the Cluster in the files, loads data, applies their OpsRequests, and
prints what happened and what Kubernetes and the database then say. Given a saved
plan, it replays that. It exits 0 if every invariant held, 1 if one broke, 2 on
bad input, and 3 if the run is inconclusive.

A FILE may be a folder, or - for standard input.

With -serve it stops at the first finding, or else at the end, and serves the
cluster to kubectl on loopback until it is interrupted.

`

func main() { cli.Main("play", usage, play) }

func play(flags *flag.FlagSet) func(io.Writer) (int, error) {
	flaw := cli.FlawFlag(flags)
	seed := flags.Uint64("seed", 1, "decides every order and delay; a saved plan has its own")
	together := flags.Bool("together", false, "apply the requests all at once, not each when the last has ended")
	serve := flags.Bool("serve", false, "hold the cluster for kubectl at its finding or its end")

	return func(out io.Writer) (int, error) {
		if flags.NArg() == 0 {
			return 0, errors.New("name a file with a Cluster, or a saved plan; -h says more")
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
		run := runAndPrint
		if *serve {
			run = runAndServe
		}
		result, err := run(out, flaw.Scenario(in.Cluster), plan)
		if err != nil {
			return 0, err
		}
		return cli.Code(result), nil
	}
}

func runAndPrint(out io.Writer, s props.Scenario, plan props.Plan) (*props.Result, error) {
	result, err := props.Run(s, plan)
	if err == nil {
		cli.Print(out, result)
	}
	return result, err
}
