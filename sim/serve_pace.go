package sim

import (
	"context"
	"fmt"
	"time"

	"github.com/driftsim/driftsim/sim/internal/admission"
	"github.com/driftsim/driftsim/sim/internal/clients"
	"github.com/driftsim/driftsim/sim/internal/loop"
)

// activity counts what may give an operator more to do.
type activity struct {
	requests int64
	notices  uint64
}

const (
	// maxRequestsAtOnce bounds an operator that is never quiet.
	maxRequestsAtOnce = 10_000
	// restQuiets is how many quiet intervals confirm a rest. Mistaking one costs far more than a move of the clock that comes early.
	restQuiets = 8
	// maxStirs bounds an operator that changes something at every turn of a short timer.
	maxStirs = 10
)

// inside is called outside the bubble, and has f run in it.
func (s *Server) inside(ctx context.Context, f func() error) error {
	reply := make(chan error, 1)
	select {
	case s.requests <- func() {
		err := loop.ErrEnded // unless f returns
		defer func() { reply <- err }()
		err = f()
	}:
		return <-reply
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Server) gate(ctx context.Context, call clients.Call, serve func() error) error {
	return s.inside(ctx, func() error {
		if s.answered.Add(1); !reads(call) {
			s.writes.Add(1)
		}
		return s.inner(s.world.ctx, call, serve)
	})
}

// admitter calls the hosted operator's webhooks, which run in the bubble.
func (s *Server) admitter() admission.Admitter {
	admit := s.world.admitter(s.inner).Admit
	return admission.Admitter{Admit: func(ctx context.Context, write admission.Write) (matched bool, err error) {
		if !s.world.operator.world.Webhooks.Active() {
			return false, nil
		}
		err = s.inside(ctx, func() (err error) {
			if matched, err = admit(s.world.ctx, write); matched {
				s.answered.Add(1)
				s.writes.Add(1)
			}
			return err
		})
		return matched || err != nil, err
	}}
}

// next waits, in real time, for a request. It returns nil if done came first.
func (s *Server) next(done <-chan struct{}) func() {
	defer s.world.bubble.Excuse()()
	select {
	case <-done:
		return nil
	case <-s.world.bubble.Interruption():
		return nil
	case <-s.life.Done():
		return nil
	case request := <-s.requests:
		return request
	}
}

// answerUnless answers the next request, and may park. It reports false if done came first.
func (s *Server) answerUnless(done <-chan struct{}) bool {
	request := s.next(done)
	if request != nil {
		request()
	}
	if s.world.bubble.Interrupted() {
		s.world.bubble.Abort()
	}
	return request != nil
}

// after returns a channel that is closed after d of real time, or with the server.
func (s *Server) after(d time.Duration) <-chan struct{} {
	return s.world.bubble.Outside(func() {
		select {
		case <-time.After(d):
		case <-s.life.Done():
		}
	})
}

// pace holds the clock back until the operator has nothing more to say.
func (s *Server) pace() (acted bool) {
	w := s.world
	now := activity{s.answered.Load(), w.store.Notices()}
	if s.streak >= maxRequestsAtOnce {
		w.loop.Fail(fmt.Errorf("%w: the served operator sent %d requests with no pause of %v; lower Quiet if it only polls", ErrSpin, maxRequestsAtOnce, s.quiet))
		return true
	}
	if s.quiet > 0 && now != s.calm {
		if request := s.next(s.after(s.quiet)); request != nil {
			s.streak++
			w.bubble.Go(request) // the loop itself must not park
			return true
		}
	}
	s.calm, s.streak = now, 0
	select {
	case request := <-s.requests:
		w.bubble.Go(request)
		return true
	default:
		return false
	}
}

// Linger is [World.Await] for the real timers of a served operator: it answers
// requests until done returns true, which it reports, or for limit of real time.
// done is asked at first and after each change. Only it lets virtual time pass, for it may wait.
func (w *World) Linger(limit time.Duration, done func() bool) bool {
	if met := done(); met || w.server == nil {
		return met
	}
	for s, end := w.server, w.server.after(limit); ; {
		before := w.loop.Changes()
		if !s.answerUnless(end) {
			return false
		}
		if w.Advance(0); w.loop.Changes() != before && done() {
			return true
		}
	}
}

// stirs reports whether a served operator was only slow, and changes a world that seemed at rest.
func (w *World) stirs() bool {
	if w.server == nil || w.server.quiet == 0 || w.operator.held > 0 {
		return false
	}
	before := w.loop.Changes()
	return w.Linger(restQuiets*w.server.quiet, func() bool { return w.loop.Changes() != before })
}
