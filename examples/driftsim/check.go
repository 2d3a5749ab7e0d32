package main

import (
	"flag"
	"io"
	"time"

	"github.com/driftsim/driftsim/examples/internal/campaign"
	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/props"
)

const checkUsage = `usage: driftsim check [flags] [DIR] [-- COMMAND [ARG...]]
       driftsim check -merge [-out DIR] [-json] [-junit FILE] FILE... [-- COMMAND [ARG...]]

Check builds the operator in DIR, installs its manifests in a simulated cluster, and
runs random plans of edits and faults from its sample. It groups the plans that break
an invariant by cause, and shrinks and saves the first of each. It changes nothing in DIR.
It exits 0 if everything held, 1 on a finding, 2 on bad input, 3 if a run was
inconclusive, and 130 if it was interrupted with nothing found, or as a shard.

An operator in another language is given as a COMMAND, and runs in real time.
A merge is run in the checkout.

`

func check(served []string) cli.Program {
	return func(flags *flag.FlagSet) func(io.Writer) (int, error) {
		search, o := campaign.New(flags, props.Campaign{For: time.Minute}), newOperator(flags, served)
		return func(out io.Writer) (int, error) {
			return search.Run(out, func(string) (campaign.Subject, error) {
				args := flags.Args()
				if search.Merging {
					args = nil
				}
				s, err := o.scenario(args)
				return campaign.Subject{Scenario: s, Replay: o.replay}, err
			})
		}
	}
}
