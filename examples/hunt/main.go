// Hunt runs random plans against a Cluster, and shrinks those that break an invariant.
package main

import (
	"cmp"
	"errors"
	"flag"
	"io"

	"github.com/driftsim/driftsim/examples/internal/campaign"
	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/examples/internal/flaws"
	"github.com/driftsim/driftsim/examples/manifests"
	"github.com/driftsim/driftsim/props"
)

const usage = `usage: hunt [flags] [FILE...]
       hunt -merge [-out DIR] [-json] FILE...

Hunt runs random plans from the Cluster in the files, or else from the flaw's own,
or from StarRocks with three frontends and three backends. It groups the plans that
break an invariant by cause, and shrinks and saves the first of each. It exits 0 if
everything held, 1 on a finding, 2 on bad input, 3 if a run was inconclusive, and
130 if it was interrupted with nothing found, or as a shard.

Without -merge, a FILE may be a folder, or - for standard input.

`

func main() { cli.Main("hunt", usage, hunt) }

func hunt(flags *flag.FlagSet) func(io.Writer) (int, error) {
	flaw := cli.FlawFlag(flags)
	search := campaign.New(flags, props.Campaign{Runs: 200})

	return func(out io.Writer) (int, error) {
		return search.Run(out, func(merged string) (campaign.Subject, error) {
			if !search.Merging {
				return subject(*flaw, flags.Args())
			}
			flaw, err := flaws.Named(merged)
			if err != nil {
				return campaign.Subject{}, err
			}
			return subject(flaw, nil)
		})
	}
}

func subject(flaw flaws.Flaw, paths []string) (campaign.Subject, error) {
	s := campaign.Subject{Scenario: flaw.Scenario(manifests.Cluster(cmp.Or(flaw.Manifest, "starrocks-ha.yaml"))), Flaw: flaw.Name, Replay: cli.Replay(flaw)}
	if len(paths) == 0 {
		return s, nil
	}
	in, err := cli.Load(paths)
	switch {
	case err != nil:
		return s, err
	case len(in.Requests) > 0:
		return s, errors.New("the files have an OpsRequest, but hunt draws its own; use play to apply it")
	case in.Plan != nil:
		return s, errors.New("that is a saved plan, but hunt draws its own; use play to replay it")
	}
	s.Scenario.Cluster = in.Cluster
	return s, nil
}
