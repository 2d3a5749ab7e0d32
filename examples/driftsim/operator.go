package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/examples/internal/project"
	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

// An operator is the one that a command line names.
type operator struct {
	flags    *flag.FlagSet
	dir      string
	served   sim.Command // with no Args if it runs in lockstep
	patience time.Duration
	verbose  bool
	unsealed bool
}

// servedFlags decide how a served operator runs.
var servedFlags = []string{"quiet", "patience", "unsealed"}

// splitCommand returns the arguments before "--", and those after it, which are nil only if there is none.
func splitCommand(args []string) (own, served []string) {
	if i := slices.Index(args, "--"); i >= 0 {
		return args[:i], args[i+1:]
	}
	return args, nil
}

func newOperator(flags *flag.FlagSet, served []string) *operator {
	o := &operator{flags: flags, served: sim.Command{Args: served}}
	flags.BoolVar(&o.verbose, "v", false, "copy the operator's output to stderr")
	flags.DurationVar(&o.served.Quiet, "quiet", 100*time.Millisecond, "for a COMMAND: how long it must be silent before the cluster's clock moves on")
	flags.DurationVar(&o.patience, "patience", 0, "for a COMMAND: its longest timer; without it, what a timer might yet mend is inconclusive")
	flags.BoolVar(&o.unsealed, "unsealed", false, "for a COMMAND: leave it this machine's network, where Linux's namespaces are not to be had")
	return o
}

// scenario reads the checkout that args name, says what it has found, and builds the operator.
func (o *operator) scenario(args []string) (s props.Scenario, err error) {
	if o.dir, err = checkout(args); err != nil {
		return s, err
	}
	served := o.served.Args != nil
	switch given := o.givenServedFlags(); {
	case served && len(o.served.Args) == 0:
		return s, errors.New("give the operator's command after --")
	case !served && len(given) > 0:
		return s, fmt.Errorf("%s is for a command after --; a Go operator runs in the cluster's own time", given[0])
	}
	p, err := project.Open(o.dir, served)
	if err != nil {
		return s, err
	}
	stderr := o.flags.Output()
	p.Describe(stderr)
	var output io.Writer
	if o.verbose {
		output = stderr
	}
	if served {
		o.served.Output, o.served.Sealed = output, !o.unsealed
		s, err = p.Served(o.served)
		s.Patience, s.Steps = o.patience, 4 // each takes seconds
		return s, err
	}
	ctx, stop := cli.Interruptible()
	defer stop()
	line := cli.NewStatusLine(stderr)
	defer line.Clear()
	s, err = p.InLockstep(ctx, func(done, total int) {
		line.Show(func() string { return fmt.Sprintf("building the operator: %d of at most %d packages", done, total) })
	})
	if err == nil {
		s.World.Program.Output = output
	}
	return s, cmp.Or(ctx.Err(), err)
}

func (o *operator) givenServedFlags() (given []string) {
	o.flags.Visit(func(f *flag.Flag) {
		if slices.Contains(servedFlags, f.Name) {
			given = append(given, "-"+f.Name+"="+f.Value.String())
		}
	})
	return given
}

// replay returns the command that replays a saved plan.
func (o *operator) replay(path string) string {
	command := slices.Concat([]string{"driftsim", "replay"}, o.givenServedFlags(), []string{cli.NoFlag(path)})
	if o.dir != "." {
		command = append(command, o.dir)
	}
	if o.served.Args != nil {
		command = slices.Concat(command, []string{"--"}, o.served.Args)
	}
	return shellescape.QuoteCommand(command)
}
