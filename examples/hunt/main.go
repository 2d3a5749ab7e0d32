// Hunt runs random plans against a Cluster, and shrinks those that break an invariant.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"time"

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

const defaultRuns = 200

func main() { cli.Main("hunt", usage, hunt) }

func hunt(flags *flag.FlagSet) func(io.Writer) (int, error) {
	var c props.Campaign
	flaw := cli.FlawFlag(flags)
	flags.IntVar(&c.Runs, "runs", 0, "how many plans to run, in all shards together (default 200, or no limit with -for)")
	flags.DurationVar(&c.For, "for", 0, "stop after this much real `time`, such as 10m")
	flags.BoolVar(&c.StopAtFirst, "first", false, "stop at the first finding")
	flags.Uint64Var(&c.Seed, "seed", 1, "decides the plans")
	flags.IntVar(&c.Workers, "workers", 0, "how many plans to run at once (default one for each core)")
	flags.StringVar(&c.Dir, "out", "", "save the plans of findings in this `directory` (default a temporary one)")
	flags.Func("shard", "run share `I/N` of the plans, counting from 0; with N alone, I is $"+jobIndex, func(arg string) (err error) {
		c.Shard, c.Shards, err = parseShard(arg)
		return err
	})
	steps := flags.Int("steps", 10, "how many steps each plan has")
	merging := flags.Bool("merge", false, "add up what the shards printed with -json; - is standard input")
	asJSON := flags.Bool("json", false, "print one JSON object")

	return func(out io.Writer) (code int, err error) {
		flags.Visit(func(f *flag.Flag) {
			if *merging && f.Name != "merge" && f.Name != "out" && f.Name != "json" {
				err = errors.New("-merge runs nothing, so it takes no -" + f.Name)
			} else if f.Name == "runs" && c.Runs < 1 || *steps < 1 {
				err = errors.New("-runs and -steps must be at least 1")
			}
		})
		if err != nil {
			return 0, err
		}
		if c.Dir == "" {
			if c.Dir, err = os.MkdirTemp("", "driftsim-"); err != nil {
				return 0, err
			}
			defer os.Remove(c.Dir) //nolint:errcheck // it stays if it holds a plan
		} else if err := os.MkdirAll(c.Dir, 0o755); err != nil { // now, and not an hour into the search
			return 0, fmt.Errorf("-out: %w", err)
		}
		var o outcome
		if *merging {
			o, err = merge(flags.Args(), c.Dir)
		} else {
			o, err = search(*flaw, flags.Args(), *steps, c, flags.Output())
		}
		if o.Summary == nil || o.Runs == 0 && err != nil {
			return 0, err
		}
		if *asJSON {
			return o.code(), errors.Join(err, o.writeJSON(out))
		}
		o.writeText(out)
		return o.code(), err
	}
}

func search(flaw flaws.Flaw, paths []string, steps int, c props.Campaign, stderr io.Writer) (outcome, error) {
	scenario := flaw.Scenario(manifests.Cluster(cmp.Or(flaw.Manifest, "starrocks-ha.yaml")))
	if scenario.Steps = steps; len(paths) > 0 {
		in, err := cli.Load(paths)
		if err != nil {
			return outcome{}, err
		}
		if len(in.Requests) > 0 {
			return outcome{}, errors.New("the files have an OpsRequest, but hunt draws its own; use play to apply it")
		}
		if in.Plan != nil {
			return outcome{}, errors.New("that is a saved plan, but hunt draws its own; use play to replay it")
		}
		scenario.Cluster = in.Cluster
	}
	if c.For == 0 {
		c.Runs = cmp.Or(c.Runs, defaultRuns)
	}

	ctx, stop := cli.Interruptible()
	defer stop()
	meter := newProgress(stderr, c)
	defer meter.clear()
	c.Progress, c.Replay = meter.update, cli.Replay(flaw)
	summary, err := props.Hunt(ctx, scenario, c)
	return outcome{Summary: summary, flaw: flaw, wall: time.Since(meter.began), sharded: c.Shards > 0 && err == nil}, err
}
