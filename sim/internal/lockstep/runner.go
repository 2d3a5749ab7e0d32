// Package lockstep runs an operator's own main in a world's virtual time.
//
// [Build] compiles it with a runtime that has one thread, a seed, and no clock or
// network of its own; toolexec/patches.go lists the changes. The program and the
// world then take turns over a pipe. Each runs until it has nothing more to do.
package lockstep

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/driftsim/driftsim/sim/internal/bubble"
	"github.com/driftsim/driftsim/sim/internal/host"
)

// A Program is what [Build] has made, and how to start it. Package sim documents it.
type Program struct {
	Path      string
	Args, Env []string
	Output    io.Writer
	Patience  time.Duration
}

// A Runner runs the processes of one program in one world, one at a time.
type Runner struct {
	program Program
	// pods returns a process's way to send HTTP to them.
	pods    func(*host.Operator) http.RoundTripper
	started int
	current *Process

	mu    sync.Mutex // against the watchdog
	child *child
	root  string
}

// NewRunner returns one that leaves nothing behind once the bubble has ended.
func NewRunner(b *bubble.Bubble, program Program, pods func(*host.Operator) http.RoundTripper) *Runner {
	program.Patience = cmp.Or(program.Patience, 20*time.Second)
	r := &Runner{program: program, pods: pods}
	defer b.Excuse()()
	<-b.Outside(func() {
		ended := make(chan struct{})
		go r.watch(ended)
		b.Cleanup(func() {
			close(ended)
			r.mu.Lock()
			defer r.mu.Unlock()
			if r.child != nil { // the world was abandoned
				_, _ = r.child.cmd.Process.Kill(), os.RemoveAll(r.root)
			}
		})
	})
	return r
}

// watch ends a turn that has outlasted the patience.
func (r *Runner) watch(ended <-chan struct{}) {
	const looks = 4
	ticker := time.NewTicker(max(r.program.Patience/looks, 1))
	defer ticker.Stop()
	var last *child
	var turn, streak int64
	for {
		select {
		case <-ended:
			return
		case <-ticker.C:
		}
		r.mu.Lock()
		c := r.child
		r.mu.Unlock()
		if c == nil {
			continue
		}
		if now := c.turns.Load(); c != last || now != turn || now%2 == 0 {
			last, turn, streak = c, now, 0
		} else if streak++; streak == looks {
			c.quit()
		}
	}
}

// Start starts a process for which o stands in. It must not be called from the loop.
func (r *Runner) Start(o *host.Operator) (err error) {
	o.Loop.Do(host.Actor, func() { err = r.start(o) })
	return err
}

func (r *Runner) start(o *host.Operator) error {
	if o.Context().Err() != nil {
		return nil
	}
	root, err := makeRoot(o.Namespace)
	if err != nil {
		return err
	}
	r.started++
	dice := o.Loop.Actor(fmt.Sprint("process/", r.started))
	c, err := startChild(r.program.Path, root, r.program.Args, environment(r.program.Env), [...]uint64{dice.Uint64(), dice.Uint64(), dice.Uint64(), dice.Uint64()})
	if err != nil {
		_ = os.RemoveAll(root) // it is a temporary one
		return err
	}
	r.mu.Lock()
	r.child, r.root = c, root
	r.mu.Unlock()
	r.current = newProcess(r, o, c)
	r.current.turn(nil)
	return nil
}

// Kill ends the present process, if there is one. It belongs to the loop.
func (r *Runner) Kill() { r.end() }

// end also returns the last of its output, if it had ended by itself.
func (r *Runner) end() []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.child == nil {
		return nil
	}
	r.current.drop()
	tail := r.child.end(r.program.Output)
	_ = os.RemoveAll(r.root) // it is a temporary one
	r.child, r.current = nil, nil
	return tail
}

// Lead implements [loop.Peer].
func (r *Runner) Lead(idle time.Duration, certain bool) time.Duration {
	if r.current == nil {
		return idle
	}
	return r.current.lead(idle, certain)
}
