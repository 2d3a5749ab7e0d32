// External hunts for bugs in an operator that it runs as a command.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/examples/internal/flaws"
	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

const usage = `usage: external -crds DIR -resource FILE [-set PATH=VALUE,...]... [FLAG...] -- COMMAND [ARG...]
       external -crds DIR -replay PLAN [FLAG...] -- COMMAND [ARG...]

External starts the command for each run, with a KUBECONFIG that leads to a
simulated cluster on loopback. It creates the resource, edits it and injects
faults. Pods that run StarRocks or MySQL are simulated. It stops at the first plan
that breaks an invariant, shrinks it and saves it. It exits 0 if everything held,
1 on a finding, 2 on bad input, and 3 if a run was inconclusive or a finding did not recur.

The command is a real process. Turn off its leader election, and turn off its
metrics and probe ports or bind them to loopback.

`

// noDatabase is no reason for doubt here: the models are only on offer, and nobody has said that a pod runs one.
const noDatabase = "evidence/database"

func main() { cli.Main("external", usage, external) }

func external(flags *flag.FlagSet) func(io.Writer) (int, error) {
	command := new(sim.Command)
	s := props.Scenario{World: sim.Config{Command: command, Engines: flaws.Flaw{}.Scenario(nil).World.Engines}}
	s.Known = []string{noDatabase}
	crds := flags.String("crds", "", "the `folder` or file with the operator's CRDs")
	resource := flags.String("resource", "", "a YAML `file` with the custom resource, and any objects that it needs")
	replay := flags.String("replay", "", "run this saved `plan`, and do not hunt")
	flags.Func("set", "an `edit` to try, such as spec.replicas=1,3,5; the values are YAML (repeatable)", func(text string) error {
		action, err := parseEdit(text)
		s.Actions = append(s.Actions, action)
		return err
	})
	flags.Func("without", "`kinds` of step not to draw, such as lose-disk,oom, or faults for all of them", func(list string) error {
		s.Without = append(s.Without, strings.Split(list, ",")...)
		return nil
	})
	flags.Func("known", "pass over findings that have this `text` (repeatable)", func(text string) error {
		s.Known = append(s.Known, text)
		return nil
	})
	flags.DurationVar(&command.Quiet, "quiet", 100*time.Millisecond, "how long the operator must be silent before the cluster's clock moves on")
	flags.DurationVar(&s.Patience, "patience", 0, "the operator's longest timer; without it, what a timer might yet mend is inconclusive")
	flags.IntVar(&s.Steps, "steps", 4, "how many steps each plan has")
	verbose := flags.Bool("v", false, "copy the operator's output to stderr")
	h := hunter{Campaign: props.Campaign{StopAtFirst: true}, flags: flags}
	flags.IntVar(&h.Runs, "runs", 10, "how many plans to run")
	flags.IntVar(&h.Workers, "workers", 1, "how many copies of the operator may run at once; they must not share a port")
	flags.Uint64Var(&h.Seed, "seed", 1, "decides the plans")
	flags.StringVar(&h.dir, "out", "", "save a finding's plan in this `directory` (default a temporary one)")

	return func(out io.Writer) (code int, err error) {
		switch command.Args = flags.Args(); {
		case *crds == "" || *resource == "" && *replay == "" || len(command.Args) == 0:
			return 0, errors.New("give -crds, -resource or -replay, and after -- the operator's command; -h says more")
		case h.Runs < 1 || s.Steps < 1 || command.Quiet <= 0:
			return 0, errors.New("-runs, -steps and -quiet must be above zero")
		case *verbose:
			command.Output = flags.Output()
		}
		if err := load(&s, *crds, *resource); err != nil {
			return 0, err
		}
		if *replay != "" {
			return replayPlan(out, s, *replay)
		}
		return h.hunt(out, s)
	}
}

func replayPlan(out io.Writer, s props.Scenario, path string) (int, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	plan, err := props.ParsePlan(data)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	result, err := props.Run(s, plan)
	if err != nil {
		return 0, err
	}
	cli.Print(out, result)
	return cli.Code(result), nil
}
