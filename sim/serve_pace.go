package sim

import (
	"context"
	"fmt"
	"time"

	"github.com/driftsim/driftsim/sim/internal/clients"
)

// activity counts what may give an operator more to do.
type activity struct {
	requests int64
	notices  uint64
}

// maxRequestsAtOnce bounds an operator that is never quiet.
const maxRequestsAtOnce = 10_000

// gate runs outside the bubble, and hands each request to answerUnless.
func (s *Server) gate(ctx context.Context, _ clients.Call, serve func() error) error {
	reply := make(chan error, 1)
	select {
	case s.requests <- func() { reply <- serve() }:
		return <-reply
	case <-ctx.Done():
		return ctx.Err()
	}
}

// answerUnless waits, in real time, to answer one request. It reports false if done came first.
func (s *Server) answerUnless(done <-chan struct{}) bool {
	end := s.world.bubble.Excuse()
	select {
	case <-done:
		end()
		return false
	case request := <-s.requests:
		end()
		s.answer(request)
		return true
	}
}

// pace holds the clock back until the operator has nothing more to say.
func (s *Server) pace() (acted bool) {
	w := s.world
	now := activity{s.answered.Load(), w.store.Notices()}
	if s.streak >= maxRequestsAtOnce {
		w.loop.Fail(fmt.Errorf("%w: the served operator sent %d requests with no pause of %v; lower ServeOptions.Quiet if it only polls", ErrSpin, maxRequestsAtOnce, s.quiet))
		return true
	}
	if s.quiet > 0 && now != s.calm && s.answerUnless(w.bubble.Outside(func() { time.Sleep(s.quiet) })) {
		s.streak++
		return true
	}
	s.calm, s.streak = now, 0
	select {
	case request := <-s.requests:
		s.answer(request)
		return true
	default:
		return false
	}
}

func (s *Server) answer(request func()) {
	s.answered.Add(1)
	s.world.loop.Do(s.actor, request)
}
