package sim

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/lockstep"
)

// A Program is an operator's own main, which runs as a process of its own in lockstep with
// the world. It has the world's time and a seed, so its runs repeat as a linked operator's do,
// whatever its version of controller-runtime. It finds the world as it would its cluster from a pod.
//
// It gets nothing of this machine's: no network, no variables, and a root folder of its own.
type Program struct {
	// Path is what [Build] has made.
	Path string
	// Args follow the program's name. Env holds variables, each as NAME=VALUE.
	Args, Env []string
	// Output, if set, gets what each process wrote to stdout and stderr, once it has ended.
	Output io.Writer
	// Patience is the real time for which it may compute, or wait in a
	// system call, before the world ends with [ErrStuck]. The default is 20 s.
	Patience time.Duration
}

// Build compiles the main package in dir as a [Program], with the go command and in the user's
// cache. It changes nothing in dir. The first build takes minutes, since every package is compiled
// again; progress, if not nil, is told of each. Call it outside any world.
func Build(ctx context.Context, dir string, progress func(done, total int)) (*Program, error) {
	path, err := lockstep.Build(ctx, dir, progress)
	if err != nil {
		return nil, err
	}
	return &Program{Path: path}, nil
}

func (w *World) newRunner(program Program) (*lockstep.Runner, error) {
	if program.Path == "" {
		return nil, errors.New("sim.Config.Program: has no Path; make it with sim.Build")
	}
	r := lockstep.NewRunner(w.bubble, lockstep.Program(program), func(o *host.Operator) http.RoundTripper { return transportOf(o) })
	w.loop.Follow(r.Lead)
	w.operator.world.Webhooks.Refuse(func() { w.gaps.Refused("the webhooks of a Program, which nothing calls") })
	return r, nil
}
