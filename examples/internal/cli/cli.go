// Package cli is what the example programs share: flags, input and exit codes.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftsim/driftsim/examples/internal/flaws"
	"github.com/driftsim/driftsim/props"
)

// The exit codes.
const (
	Held         = 0
	Found        = 1
	BadInput     = 2
	Inconclusive = 3
	Interrupted  = 130 // as shells have it
)

// A Program defines its flags, and returns what to do once they are parsed.
type Program func(flags *flag.FlagSet) func(out io.Writer) (code int, err error)

// Main runs a program and exits.
func Main(name, usage string, program Program) {
	runtime.MemProfileRate = 0 // on only because controller-runtime links pprof
	os.Exit(Run(name, usage, program, os.Args[1:], os.Stdout, os.Stderr))
}

// Run is Main with its surroundings given. An error from the program is bad input.
func Run(name, usage string, program Program, args []string, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprint(stderr, usage)
		flags.PrintDefaults()
	}
	run := program(flags)
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return BadInput
	}
	code, err := run(stdout)
	if errors.Is(err, context.Canceled) {
		return Interrupted
	}
	if err != nil {
		fmt.Fprintf(stderr, "%s: %v\n", name, err)
		return BadInput
	}
	return code
}

// FlawFlag defines -flaw.
func FlawFlag(flags *flag.FlagSet) *flaws.Flaw {
	flaw := new(flaws.Flaw)
	flags.Func("flaw", "give the operator the flaw of this `name`: "+flaws.Names(), func(name string) (err error) {
		*flaw, err = flaws.Named(name)
		return err
	})
	return flaw
}

// Save writes a finding's plan and page into dir, or into a new temporary directory if that is empty.
func Save(finding *props.Finding, dir string, replay func(path string) string) (err error) {
	if dir == "" {
		if dir, err = os.MkdirTemp("", "driftsim-"); err != nil {
			return err
		}
	}
	return finding.Save(dir, replay)
}

// Replay returns a function that gives the command with which play replays a saved plan.
func Replay(flaw flaws.Flaw) func(path string) string {
	return func(path string) string { return Play(flaw, nil, path) }
}

// Play returns the command that runs play on some files.
func Play(flaw flaws.Flaw, flags []string, paths ...string) string {
	if flaw.Name != "" {
		flags = append([]string{"-flaw", flaw.Name}, flags...)
	}
	for _, path := range paths {
		flags = append(flags, NoFlag(path))
	}
	return shellescape.QuoteCommand(append([]string{"go", "run", "github.com/driftsim/driftsim/examples/play"}, flags...))
}

// NoFlag returns a path as an argument that is not taken for a flag.
func NoFlag(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}

// Interruptible returns a context that ends at Ctrl-C or SIGTERM. A second signal ends the program at once.
func Interruptible() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
