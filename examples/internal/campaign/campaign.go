// Package campaign is the command line of a search, which hunt and driftsim check share: its flags, progress, shards and output.
package campaign

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/props"
)

// A Subject is what is searched.
type Subject struct {
	Scenario props.Scenario
	// Flaw names that of the core, if it has one.
	Flaw string
	// Replay returns the command that replays a saved plan.
	Replay func(path string) string
}

// A Command is a search as its flags describe it.
type Command struct {
	// Merging says that the arguments are the output of shards.
	Merging bool

	flags    *flag.FlagSet
	campaign props.Campaign
	budget   props.Campaign
	steps    int
	asJSON   bool
	junit    string
}

// New defines the flags. The Runs or For of budget hold if neither flag is given.
func New(flags *flag.FlagSet, budget props.Campaign) *Command {
	cmd := &Command{flags: flags, budget: budget}
	c := &cmd.campaign
	runs, limit := "how many plans to run, in all shards together", "stop after this much real `time`, such as 10m"
	if budget.Runs > 0 {
		runs += fmt.Sprintf(" (default %d, or no limit with -for)", budget.Runs)
	} else {
		limit += fmt.Sprintf(" (default %v, or no limit with -runs)", budget.For)
	}
	flags.IntVar(&c.Runs, "runs", 0, runs)
	flags.DurationVar(&c.For, "for", 0, limit)
	flags.BoolVar(&c.StopAtFirst, "first", false, "stop at the first finding")
	flags.Uint64Var(&c.Seed, "seed", 1, "decides the plans")
	flags.IntVar(&c.Workers, "workers", 0, "how many plans to run at once (default one for each core)")
	flags.StringVar(&c.Dir, "out", "", "save the plans of findings in this `directory` (default a temporary one)")
	flags.Func("shard", "run share `I/N` of the plans, counting from 0; with N alone, I is $"+jobIndex, func(arg string) (err error) {
		c.Shard, c.Shards, err = parseShard(arg)
		return err
	})
	flags.IntVar(&cmd.steps, "steps", 0, "how many steps each plan has (default 10)")
	flags.BoolVar(&cmd.Merging, "merge", false, "add up what the shards printed with -json; - is standard input")
	flags.BoolVar(&cmd.asJSON, "json", false, "print one JSON object")
	flags.StringVar(&cmd.junit, "junit", "", "also write the result to this XML `file`, for CI")
	return cmd
}

// Run searches or merges, prints the outcome and returns the exit code.
// In a merge, subject is given the flaw that the shards ran with.
func (cmd *Command) Run(out io.Writer, subject func(flaw string) (Subject, error)) (code int, err error) {
	if err := cmd.checkFlags(); err != nil {
		return 0, err
	}
	c := cmd.campaign
	if c.Dir == "" {
		if c.Dir, err = os.MkdirTemp("", "driftsim-"); err != nil {
			return 0, err
		}
		defer os.Remove(c.Dir) //nolint:errcheck // it stays if it holds a plan
	} else if err := os.MkdirAll(c.Dir, 0o755); err != nil { // now, and not an hour into the search
		return 0, fmt.Errorf("-out: %w", err)
	}
	var o outcome
	if cmd.Merging {
		o, err = merge(cmd.flags.Args(), c.Dir, subject)
	} else {
		o, err = cmd.search(c, subject)
	}
	if o.Summary == nil || o.Runs == 0 && err != nil {
		return 0, err
	}
	if cmd.asJSON {
		err = errors.Join(err, o.writeJSON(out))
	} else {
		o.writeText(out)
	}
	if cmd.junit != "" {
		err = errors.Join(err, o.writeJUnit(cmd.junit))
	}
	return o.code(), err
}

func (cmd *Command) checkFlags() (err error) {
	cmd.flags.Visit(func(f *flag.Flag) {
		switch {
		case cmd.Merging && !slices.Contains([]string{"merge", "out", "json", "junit", "quiet", "patience", "unsealed"}, f.Name):
			err = errors.New("-merge searches nothing, so it takes no -" + f.Name)
		case f.Name == "runs" && cmd.campaign.Runs < 1, f.Name == "steps" && cmd.steps < 1:
			err = errors.New("-runs and -steps must be at least 1")
		case f.Name == "for" && cmd.campaign.For < 0, f.Name == "workers" && cmd.campaign.Workers < 0:
			err = errors.New("-" + f.Name + " must not be negative")
		case f.Name == "first" && cmd.campaign.StopAtFirst && cmd.campaign.Shards > 1:
			err = errors.New("-first: shards cannot stop at the first finding, since none knows of another's")
		case f.Name == "junit":
			err = cmp.Or(err, checkJUnitPath(cmd.junit))
		}
	})
	return err
}

func (cmd *Command) search(c props.Campaign, subject func(string) (Subject, error)) (outcome, error) {
	s, err := subject("")
	if err != nil {
		return outcome{}, err
	}
	s.Scenario.Steps = cmp.Or(cmd.steps, s.Scenario.Steps)
	if c.For == 0 && c.Runs == 0 {
		c.For, c.Runs = cmd.budget.For, cmd.budget.Runs
	}
	ctx, stop := cli.Interruptible()
	defer stop()
	meter := newProgress(cmd.flags.Output(), c)
	defer meter.Clear()
	c.Progress, c.Replay = meter.update, s.Replay
	summary, err := props.Hunt(ctx, s.Scenario, c)
	return outcome{Summary: summary, subject: s, wall: time.Since(meter.began), sharded: c.Shards > 0 && err == nil}, err
}
