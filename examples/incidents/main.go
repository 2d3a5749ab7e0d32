// Incidents finds the bugs of public reports again, knowing only the invariants.
package main

import (
	"flag"
	"fmt"
	"io"
	"time"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/examples/internal/flaws"
	"github.com/driftsim/driftsim/examples/manifests"
	"github.com/driftsim/driftsim/props"
)

var usage = `usage: incidents [-seed S] [FLAW...]

Incidents gives the operator each flaw in turn, searches for a plan that exposes
it without being told what to look for, shrinks that plan, and runs it against the
sound operator too. It exits 0 if every flaw was found and the sound operator
passed. The flaws are ` + flaws.Names() + `; the default is all.

`

const runs = 2000

func main() { cli.Main("incidents", usage, incidents) }

func incidents(flags *flag.FlagSet) func(io.Writer) (int, error) {
	seed := flags.Uint64("seed", 1, "decides the plans")

	return func(out io.Writer) (int, error) {
		var chosen []flaws.Flaw
		for _, name := range flags.Args() {
			flaw, err := flaws.Named(name)
			if err != nil || name == "" {
				return 0, fmt.Errorf("there is no flaw %q; there are %s", name, flaws.Names())
			}
			chosen = append(chosen, flaw)
		}
		if chosen == nil {
			chosen = flaws.All
		}
		code := 0
		for _, flaw := range chosen {
			if shown, err := show(out, flaw, *seed); err != nil {
				return 0, err
			} else if !shown {
				code = 1
			}
		}
		return code, nil
	}
}

// show reports whether the search found the flaw, and the sound operator passed the same plan.
func show(out io.Writer, flaw flaws.Flaw, seed uint64) (bool, error) {
	fmt.Fprintf(out, "== %s, after %s\n%s\n\n", flaw.Name, flaw.Report, flaw.Story)
	cluster, began := manifests.Cluster(flaw.Manifest), time.Now()
	summary, err := props.Hunt(flaw.Scenario(cluster), seed, runs)
	if err != nil {
		return false, err
	}
	if summary.Finding == nil {
		fmt.Fprintf(out, "NOT FOUND in %d runs.\n\n", summary.Runs)
		return false, nil
	}
	fmt.Fprintf(out, "Found in run %d and shrunk, in %v.\n\n%v\n", summary.Runs, time.Since(began).Round(time.Millisecond), summary.Finding)
	path, err := cli.Save(summary.Finding.Plan, "")
	if err != nil {
		return false, err
	}
	sound, err := props.Run(flaws.Flaw{}.Scenario(cluster), summary.Finding.Plan)
	if err != nil {
		return false, err
	}
	fmt.Fprintf(out, "%s\n-- The sound operator, on the same plan:\n\n%v\n", cli.Replay(flaw, path), sound)
	return sound.Passed(), nil
}
