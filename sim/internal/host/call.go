package host

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftsim/driftsim/sim/internal/clients"
	"github.com/driftsim/driftsim/sim/internal/kube"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// A caller is the part of the operator that a context was given to. The
// tiebreak orders the calls of goroutines that share an actor.
type caller struct {
	actor, tiebreak string
	// stack is set if the call was made in another process.
	stack func() []runtime.Frame
}

type callerKey struct{}

func callerOf(ctx context.Context) caller {
	if who, ok := ctx.Value(callerKey{}).(caller); ok {
		return who
	}
	return caller{actor: Actor}
}

var errReplyLost = fmt.Errorf("read: %w", syscall.ECONNRESET)

// Call parks the calling goroutine until the loop has run serve and serve has
// replied. A write is any call that may change something.
func (o *Operator) Call(ctx context.Context, key string, write bool, serve func(reply func(error))) error {
	o.count(ctx)
	if err := o.ctx.Err(); err != nil {
		return err // a dead process makes no calls, whatever context it uses
	}
	who := callerOf(ctx)
	if write && o.Callers {
		serve = o.withCallers(who, serve)
	}
	err := o.enter(ctx, who.actor, key+" "+who.tiebreak, func(reply func(error)) {
		if o.ctx.Err() != nil {
			reply(o.ctx.Err())
			return
		}
		if write {
			o.Loop.CountWrite()
			o.strikes(&o.Faults.StaleView, "remember the objects before this write")
		}
		switch {
		case write && o.strikes(&o.Faults.Crash, "crash after this write"):
			serve(func(error) {})
			o.Faults.Crashed()
			if ctx.Err() == nil {
				reply(o.ctx.Err())
			}
		case write && o.strikes(&o.Faults.LostReply, "lose the reply to this write"):
			serve(func(error) { reply(errReplyLost) })
		default:
			serve(reply)
		}
	})
	return o.Gaps.Note(err)
}

// enter is the loop's Call or, with NoParking, a call that waits only if its reply takes time.
func (o *Operator) enter(ctx context.Context, actor, key string, serve func(reply func(error))) error {
	if !o.NoParking {
		return o.Loop.Call(ctx, actor, key, serve)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	replied := make(chan error, 1)
	var release func()
	o.Loop.Do(actor, func() {
		serve(func(err error) { replied <- err })
		if len(replied) == 0 {
			release = o.Turns.share() // the caller may be a runnable that holds a mutex
		}
	})
	if release != nil {
		defer o.Loop.Post(actor+" "+key, release)
	}
	select {
	case err := <-replied:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-o.ctx.Done():
		return o.ctx.Err()
	}
}

// Gate is the [clients.Gate] of its calls.
func (o *Operator) Gate(ctx context.Context, call clients.Call, serve func() error) error {
	write := !slices.Contains([]string{"get", "list", "watch", "unwatch"}, call.Verb)
	if !write {
		if err := o.demand(ctx, call.Kind); err != nil {
			return err
		}
	}
	return o.Call(ctx, call.Verb+" "+call.Kind+" "+call.Name, write, func(reply func(error)) {
		if (call.Verb == "update" || call.Verb == "patch") && o.strikes(&o.Faults.Conflict, "conflict") {
			reply(apierrors.NewConflict(schema.GroupResource{Resource: call.Kind}, call.Name, store.ErrModified))
		} else {
			reply(serve())
		}
	})
}

// demand starts the controller of a kind that is about to be read, if it waits for that.
func (o *Operator) demand(ctx context.Context, kind string) error {
	controller, ok := kube.OnDemand(kind)
	if !ok || o.ctx.Err() != nil {
		return nil
	}
	who := callerOf(ctx)
	return o.enter(ctx, controller, who.actor+" "+who.tiebreak, func(reply func(error)) {
		o.Cluster.Demand(kind)
		reply(nil)
	})
}

// maxCallsAtOnce is how many calls and cached reads may follow each other with
// no reconcile starting and no time passing, before that counts as a loop.
const maxCallsAtOnce = 200_000

// maxCallsWhenDead is the same for a goroutine that has outlived its process.
const maxCallsWhenDead = 10_000

// pace counts those calls.
type pace struct {
	mu      sync.Mutex
	instant time.Duration
	calls   int
}

func (p *pace) reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls = 0
}

func (p *pace) add(now time.Duration) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now != p.instant {
		p.instant, p.calls = now, 0
	}
	p.calls++
	return p.calls
}

// count ends the world if the caller polls without sleeping, which would stop the clock.
func (o *Operator) count(ctx context.Context) {
	switch n := o.calls.add(o.Loop.Now()); {
	case n > maxCallsWhenDead && o.ctx.Err() != nil: // they all fail, so retrying is no fault
	case n <= maxCallsAtOnce:
		return
	default:
		o.Fail(fmt.Errorf("%w: %s made %d calls without the clock moving; sleep between the turns of a poll:\n\n%s",
			loop.ErrSpin, callerOf(ctx).actor, maxCallsAtOnce, debug.Stack()))
	}
	select {} // an error would only send it round again
}
