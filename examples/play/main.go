// Play applies KubeBlocks manifests to a simulated cluster, or replays a saved plan.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/props"
)

const usage = `usage: play [-flaw NAME] [-seed S] [-together] FILE...

Play creates the Cluster in the files, loads data, applies their OpsRequests, and
prints what happened and what Kubernetes and the database then say. Given a saved
plan, it replays that. It exits 0 if every invariant held, 1 if one broke, 2 on
bad input, and 3 if the run is inconclusive.

A FILE may be a folder, or - for standard input.

`

func main() { cli.Main("play", usage, play) }

func play(flags *flag.FlagSet) func(io.Writer) (int, error) {
	flaw := cli.FlawFlag(flags)
	seed := flags.Uint64("seed", 1, "decides every order and delay; a saved plan has its own")
	together := flags.Bool("together", false, "apply the requests all at once, not each when the last has ended")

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
		result, err := props.Run(flaw.Scenario(in.Cluster), plan)
		if err != nil {
			return 0, err
		}
		fmt.Fprintf(out, "%s\n%v", result.Timeline(), result)
		switch {
		case len(result.Violations) > 0:
			return cli.Found, nil
		case result.Inconclusive != "":
			return cli.Inconclusive, nil
		}
		return cli.Held, nil
	}
}
