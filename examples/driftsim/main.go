// Driftsim checks an unmodified operator, from its checkout.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/examples/internal/project"
)

const usage = `usage: driftsim check [flags] [DIR]         search for plans under which the operator goes wrong
       driftsim replay [flags] PLAN [DIR]   run a saved plan again
       driftsim init [DIR]                  write what check would guess to driftsim.yaml

DIR is the operator's checkout, by default this folder. With -h, each command says more.
`

func main() {
	runtime.MemProfileRate = 0 // on only because controller-runtime links pprof
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

func run(args []string, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		fmt.Fprint(stderr, usage)
		return cli.BadInput
	}
	own, served := splitCommand(args[1:])
	switch args[0] {
	case "check":
		return cli.Run("driftsim check", checkUsage, check(served), own, stdout, stderr)
	case "replay":
		return cli.Run("driftsim replay", replayUsage, replay(served), own, stdout, stderr)
	case "init":
		return cli.Run("driftsim init", initUsage, initialize(served), own, stdout, stderr)
	case "help", "-h", "-help", "--help":
		fmt.Fprint(stderr, usage)
		return 0
	}
	fmt.Fprintf(stderr, "driftsim: there is no command %q\n\n%s", args[0], usage)
	return cli.BadInput
}

const initUsage = `usage: driftsim init [DIR] [-- COMMAND]

Init writes what check would guess to driftsim.yaml, with an example of each other
setting. With -- it does not look for a main package.
`

func initialize(served []string) cli.Program {
	return func(flags *flag.FlagSet) func(io.Writer) (int, error) {
		return func(out io.Writer) (int, error) {
			dir, err := checkout(flags.Args())
			if err != nil {
				return 0, err
			}
			p, err := project.Open(dir, served != nil)
			if err != nil {
				return 0, err
			}
			path, err := p.Init()
			if err == nil {
				p.Describe(out)
				fmt.Fprintln(out, "Wrote", path)
			}
			return 0, err
		}
	}
}

// checkout returns the folder that the last arguments name.
func checkout(args []string) (string, error) {
	switch len(args) {
	case 0:
		return ".", nil
	case 1:
		return args[0], nil
	}
	return "", errors.New("name one folder, after the flags; an operator's own command goes after --")
}
