package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/props"
)

const replayUsage = `usage: driftsim replay [flags] PLAN [DIR] [-- COMMAND [ARG...]]

Replay builds the operator in DIR as it is now, runs a saved plan, and prints what
happened. It exits 0 if every invariant held, 1 if one broke, 2 on bad input, and 3
if the run is inconclusive.

`

func replay(served []string) cli.Program {
	return func(flags *flag.FlagSet) func(io.Writer) (int, error) {
		o := newOperator(flags, served)
		serve := flags.Bool("serve", false, "hold the cluster for kubectl at its finding or its end")
		return func(out io.Writer) (int, error) {
			if flags.NArg() == 0 {
				return 0, errors.New("name a saved plan; -h says more")
			}
			if *serve && served != nil {
				return 0, errors.New("-serve: the cluster is served to the COMMAND already")
			}
			plan, err := readPlan(flags.Arg(0))
			if err != nil {
				return 0, err
			}
			s, err := o.scenario(flags.Args()[1:])
			if err != nil {
				return 0, err
			}
			run := cli.RunAndPrint
			if *serve {
				run = cli.RunAndServe
			}
			result, err := run(out, s, plan)
			if err != nil {
				return 0, err
			}
			return cli.Code(result), nil
		}
	}
}

func readPlan(path string) (props.Plan, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return props.Plan{}, err
	}
	plan, err := props.ParsePlan(data)
	if err == nil && plan.Cluster != nil {
		err = errors.New("it is for driftsim's own operator; replay it with examples/play")
	}
	if err != nil {
		return plan, fmt.Errorf("%s: %w", path, err)
	}
	return plan, nil
}
