package host

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/driftsim/driftsim/sim/internal/clients"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// An Operator that is never started stands in for a real process, so that faults and failures are the same for both.

// Context ends with the process.
func (o *Operator) Context() context.Context { return o.ctx }

// As returns the context of an actor's call. The tiebreak orders it among that actor's, and stack returns where it was made.
func (o *Operator) As(actor, tiebreak string, stack func() []runtime.Frame) context.Context {
	return context.WithValue(o.ctx, callerKey{}, caller{actor, tiebreak, stack})
}

// Serve answers a request that has no context or stack of its own. It parks.
func (o *Operator) Serve(actor string, call clients.Call, serve func() error) error {
	return o.Gate(o.As(actor, "", nil), call, serve)
}

// Missed returns the writes to a kind that the process's first list lacks, if it is to have a stale view.
func (o *Operator) Missed(k *store.Kind) []store.Change {
	if k.LastWrite() > o.missedAt {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(o.missed), func(c store.Change) bool { return c.Kind != k })
}

// CatchUp calls f when the API server that gave a stale view has the present.
func CatchUp(actor *loop.Actor, f func()) *loop.Timer {
	return actor.After(actor.Between(time.Second, 10*time.Second), f)
}

// maxReconcilesAtOnce is how often one object may be reconciled at one instant
// before that counts as a loop. Calls take no virtual time, so a reconcile
// that always triggers another would otherwise stop the clock.
const maxReconcilesAtOnce = 2000

// Passes counts the reconciles of one object.
type Passes struct {
	// Began is when the last did.
	Began  time.Duration
	atOnce int
}

// Lasting describes the last of some passes, which has yet to end, if it has run for longer than limit.
func (o *Operator) Lasting(p Passes, controller string, request any, limit time.Duration) []string {
	if age := o.Loop.Now() - p.Began; age > limit {
		return []string{fmt.Sprintf("%s has been reconciling %v for %v", controller, request, age)}
	}
	return nil
}

// Begin counts a reconcile. If that is one too many, it ends the world and returns false. It belongs to the loop.
func (o *Operator) Begin(p *Passes, controller string, request any) bool {
	if now := o.Loop.Now(); p.Began != now {
		p.Began, p.atOnce = now, 0
	}
	if p.atOnce++; p.atOnce > maxReconcilesAtOnce {
		o.Loop.Fail(fmt.Errorf("%w: %s reconciled %v %d times without the clock moving; each pass triggers the next, most likely by a write that always changes something",
			loop.ErrSpin, controller, request, maxReconcilesAtOnce))
		return false
	}
	o.calls.reset()
	return true
}
