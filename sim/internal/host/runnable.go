package host

import (
	"context"
	"fmt"
	"runtime/debug"
	"strconv"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// launch starts the runnables that have been added. The caller holds o.mu.
func (o *Operator) launch() {
	for _, r := range o.runnables {
		id := strconv.Itoa(len(o.running))
		o.running = append(o.running, o.Go(func() { o.run(id, r) }))
	}
	o.runnables = nil
}

func (o *Operator) run(id string, r manager.Runnable) {
	defer func() {
		// Nothing recovers this in a real process, so the world does not go on.
		if value := recover(); value != nil {
			o.Fail(fmt.Errorf("%w in a runnable or an event handler: %v\n\n%s", ErrPanic, value, debug.Stack()))
		}
	}()
	// With no parked call to order them, runnables must start one at a time.
	if o.NoParking && o.Loop.Call(o.ctx, Actor, "start "+id, func(reply func(error)) { reply(nil) }) != nil {
		return
	}
	// Tickers that fall on one instant may make the same call.
	ctx := context.WithValue(o.ctx, callerKey{}, caller{actor: Actor, tiebreak: id})
	if o.values != nil {
		ctx = withValues{ctx, o.values}
	}
	if err := r.Start(ctx); err != nil && o.ctx.Err() == nil {
		o.Fail(fmt.Errorf("the operator's manager stopped: %w", err))
	}
}

// withValues takes values from a second context but not its end, which may lie outside the world.
type withValues struct {
	context.Context
	values context.Context
}

func (c withValues) Value(key any) any {
	if value := c.Context.Value(key); value != nil {
		return value
	}
	return c.values.Value(key)
}

// WebhookPanicked records a panic that a handler has recovered from. Any goroutine may call it.
func (o *Operator) WebhookPanicked(err error) {
	entry := loop.Entry{Actor: Actor + "/webhook", Verb: VerbPanic, Detail: err.Error()}
	o.Loop.Post(entry.Actor, func() {
		if o.Loop.Record(entry); o.Panic == nil {
			o.Panic = err
		}
	})
}

// Stop ends the operator and waits for it, so that the clock still moves for a
// reconcile that sleeps. What outlasts the wait is left behind.
func (o *Operator) Stop() {
	o.cancel()
	o.mu.Lock()
	running := o.running
	o.mu.Unlock()
	patience := time.NewTimer(time.Hour)
	defer patience.Stop()
	for _, ended := range running {
		select {
		case <-ended:
		case <-patience.C:
			return
		}
	}
}

// Release drops what a process holds, once none of its goroutines will run again.
func (o *Operator) Release() {
	for _, inf := range o.cache.informers {
		inf.objects, inf.inFlight, inf.handlers = store.Table{}, nil, nil
	}
	o.World, o.missed, o.Busy, o.Thawed = World{}, nil, nil, nil
}
