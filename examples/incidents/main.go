// Incidents finds the bugs of public reports again, knowing only the invariants.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"time"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/examples/internal/flaws"
	"github.com/driftsim/driftsim/examples/manifests"
	"github.com/driftsim/driftsim/props"
)

var usage = `usage: incidents [-all] [-v] [-seed S] [-seeds N] [FLAW...]

Incidents gives the operator each flaw in turn, searches for a plan that exposes
it without being told what to look for, shrinks that plan, and runs it against the
sound operator too. It prints a table, and the whole finding of a FLAW that is named.
It exits 0 if 19 searches in 20 broke the expected invariant, no plan has more than
five steps, and the sound operator passed. The default is the eight flaws of the five incidents.
The flaws are ` + flaws.Names() + `.

`

const runs = 2000

func main() { cli.Main("incidents", usage, incidents) }

func incidents(flags *flag.FlagSet) func(io.Writer) (int, error) {
	all := flags.Bool("all", false, "also try one flaw for each class of public report, and three in a failover")
	verbose := flags.Bool("v", false, "print the whole finding of each flaw")
	first := flags.Uint64("seed", 1, "decides the plans")
	seeds := flags.Uint64("seeds", 1, "search from this many seeds in a row")

	return func(out io.Writer) (int, error) {
		chosen, err := choose(flags.Args(), *all)
		if err == nil && *seeds == 0 {
			err = errors.New("-seeds must be at least 1")
		}
		if err != nil {
			return 0, err
		}
		told, line := *verbose || flags.NArg() > 0 && *seeds == 1, cli.NewStatusLine(flags.Output())
		rows := make([]row, len(chosen))
		for i, flaw := range chosen {
			rows[i].flaw = flaw
			for n := range *seeds {
				line.Show(func() string { return fmt.Sprintf("flaw %d of %d: %s", i+1, len(chosen), flaw.Name) })
				s, err := search(flaw, *first+n)
				if line.Clear(); err == nil && (told || s.sound != nil && !s.sound.Passed()) {
					err = s.tell(out, flaw)
				}
				if err != nil {
					return 0, err
				}
				rows[i].searches = append(rows[i].searches, s)
			}
		}
		passed := writeTable(out, rows)
		if !told {
			fmt.Fprintf(out, "\nFor a whole finding and its page, name a flaw, such as %s. For all of them, give -v.\n", chosen[0].Name)
		}
		if !passed {
			return 1, nil
		}
		return 0, nil
	}
}

func choose(names []string, all bool) (chosen []flaws.Flaw, err error) {
	switch {
	case all && len(names) > 0:
		return nil, errors.New("give -all or the names of flaws, not both")
	case all:
		return flaws.All, nil
	case len(names) == 0:
		return flaws.Incidents, nil
	}
	for _, name := range names {
		flaw, err := flaws.Named(name)
		if err != nil || name == "" {
			return nil, fmt.Errorf("there is no flaw %q; there are %s", name, flaws.Names())
		}
		chosen = append(chosen, flaw)
	}
	return chosen, nil
}

// An attempt is one search for one flaw.
type attempt struct {
	*props.Summary
	Finding *props.Finding // nil if there is none
	took    time.Duration
	// sound is what the sound operator made of the finding's plan, if there is one.
	sound *props.Result
}

func search(flaw flaws.Flaw, seed uint64) (a attempt, err error) {
	cluster, began := manifests.Cluster(flaw.Manifest), time.Now()
	a.Summary, err = props.Hunt(context.Background(), flaw.Scenario(cluster), props.Campaign{Seed: seed, Runs: runs, StopAtFirst: true})
	if a.took = time.Since(began); err == nil && len(a.Findings) > 0 {
		a.Finding = a.Findings[0]
		a.sound, err = props.Run(flaws.Flaw{}.Scenario(cluster), a.Finding.Plan)
	}
	return a, err
}

func (a attempt) tell(out io.Writer, flaw flaws.Flaw) error {
	heading := flaw.Name
	if flaw.Report != "" {
		heading += ", after " + flaw.Report
	}
	fmt.Fprintf(out, "== %s\n%s\n\n", heading, flaw.Story)
	if a.Finding == nil {
		fmt.Fprintf(out, "NOT FOUND in %d runs.\n\n", a.Runs)
		return nil
	}
	fmt.Fprintf(out, "Found in run %d and shrunk, in %v.\n\n%v\n", a.Runs, a.took.Round(time.Millisecond), a.Finding)
	replay := cli.Replay(flaw)
	err := cli.Save(a.Finding, "", replay)
	if err == nil {
		fmt.Fprintf(out, "%s\n-- The sound operator, on the same plan:\n\n%v\n", cli.Closing(a.Finding.Page, replay(a.Finding.Path)), a.sound)
	}
	return err
}
