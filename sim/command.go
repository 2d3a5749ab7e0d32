package sim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/driftsim/driftsim/sim/internal/clients"
	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/process"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// A Command is an operator that runs as a real process, to which the world is
// served. Its timers are real, so its runs are not deterministic, and the
// world's calendar starts at the real date. Nothing calls its webhooks.
//
// It gets this process's environment, but a KUBECONFIG and a HOME of its own.
// It is killed, with whatever it has started, by a crash and when the world ends.
type Command struct {
	// Args are the program and its arguments. Turn its leader election off.
	Args []string
	// Env holds more variables, each as NAME=VALUE.
	Env []string
	// Sealed gives it the world's network in place of this machine's: it can look up pods and
	// Services and send them HTTP, and reach nothing else. That takes Linux and its user namespaces.
	Sealed bool
	// Quiet is that of [ServeOptions].
	Quiet time.Duration
	// Output, if set, gets what the process writes to stdout and stderr.
	Output io.Writer
}

const (
	// startLimit is the real time that a process has to begin its first watch.
	startLimit = time.Minute
	// warmUp covers a manager's polls of its caches, which come between its watches and its first reconcile.
	warmUp = 400 * time.Millisecond
)

// A command runs the processes of a Command, one at a time.
type command struct {
	Command
	server   *Server
	home     string
	running  atomic.Pointer[process.Process]
	watching bool
	network  *sealedNetwork // of the latest process, if it is sealed
}

func (w *World) newCommand(config Config) (c *command, err error) {
	if config.Operator != nil || len(config.Command.Args) == 0 || config.Command.Quiet < 0 {
		return nil, errors.New("sim.Config.Command: needs Args, a Quiet that is not negative, and no Operator beside it")
	}
	c = &command{Command: *config.Command}
	if c.home, err = os.MkdirTemp("", "driftsim-"); err != nil {
		return nil, err
	}
	w.outside(func() {
		w.bubble.Cleanup(func() { _ = os.RemoveAll(c.home) }) // it is a temporary one
	})
	// Some operators read this file whatever KUBECONFIG says.
	kubeconfig := filepath.Join(c.home, ".kube", "config")
	if err := os.Mkdir(filepath.Dir(kubeconfig), 0o700); err != nil {
		return nil, err
	}
	if c.server, err = w.serve(ServeOptions{Kubeconfig: kubeconfig, Operator: true, Quiet: c.Quiet}); err != nil {
		return nil, err
	}
	c.server.inner = func(_ context.Context, call clients.Call, serve func() error) error {
		c.watching = c.watching || call.Verb == "watch"
		return w.operator.current().Serve(c.server.actor, call, serve)
	}
	w.store.Subscribe(func(change store.Change) {
		if c.network != nil {
			c.network.open(change.Object())
		}
	})
	return c, nil
}

// Start returns once a new process is ready or has been killed. No virtual time passes meanwhile.
func (c *command) Start(standIn *host.Operator) (err error) {
	s := c.server
	env := slices.Concat(os.Environ(), []string{"HOME=" + c.home}, c.Env,
		[]string{"KUBECONFIG=" + s.Kubeconfig(), "KUBERNETES_SERVICE_HOST=", "KUBERNETES_SERVICE_PORT=", "KUBERNETES_MASTER="})
	var p *process.Process
	s.world.outside(func() {
		if c.Sealed {
			p, err = c.startSealed(standIn, env)
		} else {
			p, err = process.Start(c.Args, env, c.Output)
		}
		if err == nil {
			s.world.bubble.Cleanup(p.Kill)
		}
	})
	if err != nil {
		return err
	}
	c.running.Store(p)
	c.watching = false
	network := c.network
	var exit error
	ready := false
	s.world.bubble.Outside(func() {
		how := p.Wait()
		if network != nil {
			network.close()
		}
		_ = s.inside(s.life, func() error { // fails if the world has ended
			if c.running.CompareAndSwap(p, nil) {
				if exit = fmt.Errorf("%w: %s", ErrExited, how); ready {
					standIn.Fail(exit)
				}
			}
			return nil
		})
	})
	limit := s.after(startLimit)
	for c.running.Load() == p && !c.watching {
		if !s.answerUnless(limit) {
			c.Kill()
			return fmt.Errorf("%s began no watch in %v; it must find its cluster through KUBECONFIG. It was ended by %s", c.Args[0], startLimit, c.outcome(p))
		}
	}
	if network != nil && c.running.Load() == p {
		s.world.loop.Do(host.Actor, network.openAll)
	}
	for c.running.Load() == p && !closed(limit) && s.answerUnless(s.after(s.quiet+warmUp)) { //nolint:revive // The condition does the work.
	}
	ready = true
	return exit
}

func (c *command) outcome(p *process.Process) (how string) {
	c.server.world.outside(func() { how = p.Wait() })
	return how
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// Kill needs no answers from the world, so the loop may call it.
func (c *command) Kill() {
	if p := c.running.Swap(nil); p != nil {
		c.server.world.outside(p.Kill)
	}
}
