package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/driftsim/driftsim/sim/internal/clients"
	"github.com/driftsim/driftsim/sim/internal/gap"
	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/listener"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/rest"
)

// ServeOptions say how to serve a world. The zero value suits kubectl.
type ServeOptions struct {
	// Kubeconfig is the file to write, which must not exist. The default is a temporary one.
	Kubeconfig string
	// Operator says that the client is an operator. The trace then has its
	// writes under the actor "operator/external", and virtual time waits for it.
	Operator bool
	// Quiet is how long, in real time, an operator must have sent and been told
	// nothing before virtual time moves on. Settle asks for eight times that. The default is 100 ms.
	Quiet time.Duration
}

// A Server lets other processes reach a world's API. It answers them while the
// callback of [Run] waits: in Hold or While, or in Advance, Await or Settle.
// What real processes do and when is not deterministic.
type Server struct {
	world    *World
	actor    string
	quiet    time.Duration
	listener *listener.Listener
	inner    clients.Gate // what a request passes once it is inside the world
	requests chan func()  // made outside the bubble, as is life
	life     context.Context
	close    func() error // for use outside the bubble
	answered atomic.Int64
	writes   atomic.Int64

	calm   activity // when the operator was last found quiet
	streak int      // the requests that have held the clock back since
}

// Serve opens the world's API on a loopback port, with TLS and a random token,
// until Close or the end of the world. A world has one Server at a time.
func (w *World) Serve(opts ServeOptions) (*Server, error) {
	if w.operator.config.Command != nil {
		return nil, errors.New("the world is served already, to its Command")
	}
	return w.serve(opts)
}

func (w *World) serve(opts ServeOptions) (*Server, error) {
	if w.server != nil {
		return nil, errors.New("the world is served already; close that Server first")
	}
	s := &Server{world: w, actor: user, calm: activity{notices: math.MaxUint64}}
	var gaps *gap.Log
	if opts.Operator {
		gaps = w.gaps
		s.actor, s.quiet = host.Actor+"/external", cmp.Or(opts.Quiet, 100*time.Millisecond)
	}
	s.inner = w.demanding(w.gateOf(s.actor))
	var err error
	w.outside(func() {
		ctx, stop := context.WithCancel(context.Background())
		s.requests, s.life = make(chan func()), ctx
		ctx.Done() // makes its channel, which would otherwise belong to whoever asks first
		handler := rest.Handler(ctx, clients.API{Store: w.store, Gate: s.gate}, s.admitter(), gaps)
		s.listener, err = listener.Start(handler, opts.Kubeconfig)
		if err != nil {
			stop()
			return
		}
		s.close = sync.OnceValue(func() error {
			stop()
			return s.listener.Close()
		})
		w.bubble.Cleanup(func() { _ = s.close() })
	})
	if err != nil {
		return nil, fmt.Errorf("serve the world: %w", err)
	}
	w.server = s
	w.loop.Pace(s.pace)
	return s, nil
}

func (w *World) outside(f func()) {
	defer w.bubble.Excuse()()
	<-w.bubble.Outside(f)
}

// Kubeconfig returns the path of the kubeconfig, which only its owner can read.
func (s *Server) Kubeconfig() string { return s.listener.Kubeconfig }

// Close stops serving and removes the kubeconfig.
func (s *Server) Close() (err error) {
	if w := s.world; w.server == s {
		w.server = nil
		w.loop.Pace(nil)
		w.outside(func() { err = s.close() })
	}
	return err
}

// Hold answers requests until ctx ends. Virtual time stands still, except that
// after each write that changes something the world runs until it is at rest.
// Make ctx before [Run], as with signal.NotifyContext: a deadline set inside a world is virtual.
func (s *Server) Hold(ctx context.Context) { s.hold(ctx.Done()) }

// While holds the world, as Hold does, while f runs outside it on the real clock.
// That is the place to start, stop or wait for a process, which would stall the
// world from inside. f must not use the World, nor a channel or context made in it.
func (s *Server) While(f func()) {
	returned := false
	s.hold(s.world.bubble.Outside(func() { f(); returned = true }))
	if !returned {
		s.world.bubble.Abort() // Run raises f's panic again
	}
}

func (s *Server) hold(done <-chan struct{}) {
	for w := s.world; ; {
		before, writes := w.loop.Changes(), s.writes.Load()
		if !s.answerUnless(done) {
			return
		}
		// The first read of Endpoints changes something too.
		if w.loop.Changes() != before && s.writes.Load() != writes {
			w.wait(loop.Wait{Limit: settleLimit, Quiet: quiet})
		}
	}
}
