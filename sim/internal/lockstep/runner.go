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
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/sim/internal/bubble"
	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/rbac"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// A Program is what [Build] has made, and how to start it. Package sim documents it.
type Program struct {
	Path                  string
	Args, Env             []string
	Deployment, Container string
	Files                 map[string]string
	Output                io.Writer
	Patience              time.Duration
}

// A Runner runs the processes of one program in one world, one at a time.
type Runner struct {
	program Program
	// pods returns a process's way to send HTTP to them.
	pods func(*host.Operator) http.RoundTripper
	// Forbidden has the first refusal for each right that the operator has lacked.
	Forbidden []loop.Entry

	namespace string
	account   *rbac.Account
	started   int
	up        bool // the first process has come to wait for work
	current   *Process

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

// startLimit is how long its pod may take to run, and the first process to wait for work.
const startLimit = 3 * time.Minute

// Start starts a process for which o stands in. It parks: for the first, until that waits for work.
func (r *Runner) Start(o *host.Operator) (err error) {
	if r.started > 0 {
		o.Loop.Do(host.Actor, func() { err = r.start(o) })
		return err
	}
	r.namespace = o.Namespace
	if !poll(o, func() bool { _, err = r.container(o); return err == nil }) {
		return err
	}
	o.Loop.Do(host.Actor, func() {
		r.settleIn(o)
		err = r.start(o)
	})
	poll(o, func() bool {
		pod := r.ownPod(o.Store)
		waits := r.current != nil && (r.current.open != nil || r.Forbidden != nil) && o.Loop.Now()-r.current.askedAt >= time.Second
		return err != nil || waits && (pod == nil || store.Holds(&pod.Status, corev1.PodReady))
	})
	r.up = true
	return err
}

// poll reports whether done came true in time.
func poll(o *host.Operator, done func() bool) (met bool) {
	for end := o.Loop.Now() + startLimit; ; {
		o.Loop.Do(host.Actor, func() { met = done() })
		if met || o.Loop.Now() >= end {
			return met
		}
		if _, err := o.Loop.Wait(loop.Wait{Limit: time.Second}); err != nil {
			return false
		}
	}
}

// settleIn gives the program the rights of its pod, and keeps its volumes up to date.
func (r *Runner) settleIn(o *host.Operator) {
	pod := r.ownPod(o.Store)
	if pod == nil {
		return
	}
	r.account = rbac.For(o.Store, o.Gaps, r.namespace, cmp.Or(pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount, "default"))
	o.Store.Subscribe(func(c store.Change) {
		mountable := c.Kind.Kind == "Secret" || c.Kind.Kind == "ConfigMap"
		if !mountable || c.Object().GetNamespace() != r.namespace || r.current == nil {
			return
		}
		if contents, err := r.container(r.current.Operator); err == nil {
			_ = writeFiles(r.root, contents.Files) // as for a kubelet that is late
		}
	})
}

// Restricted reports whether RBAC is enforced.
func (r *Runner) Restricted() bool { return r.account != nil }

func (r *Runner) start(o *host.Operator) error {
	if o.Context().Err() != nil {
		return nil
	}
	contents, err := r.container(o)
	if err != nil {
		return err
	}
	root, err := r.makeRoot(contents)
	if err != nil {
		return err
	}
	r.started++
	dice := o.Loop.Actor(fmt.Sprint("process/", r.started))
	seed := [...]uint64{dice.Uint64(), dice.Uint64(), dice.Uint64(), dice.Uint64()}
	c, err := startChild(r.program.Path, root, slices.Concat(contents.Args, r.program.Args), r.environment(contents), seed)
	if err != nil {
		_ = os.RemoveAll(root) // it is a temporary one
		return err
	}
	r.mu.Lock()
	r.child, r.root = c, root
	r.mu.Unlock()
	r.current = newProcess(r, o, c)
	r.current.outwaitLeases()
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
