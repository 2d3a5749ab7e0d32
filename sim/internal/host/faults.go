package host

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftsim/driftsim/sim/internal/clients"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// Faults are those aimed at the operator. They outlive its process, and belong to the loop.
type Faults struct {
	Crash, LostReply, Conflict Countdowns
	// Crashed is told of a crash, and must end the process.
	Crashed func()
	// Frozen counts the faults that keep each kind's watch from delivering.
	Frozen map[string]int
	// Missed, if set, returns the writes that the next process's cache starts without.
	Missed func() []store.Change
}

// Countdowns each count the operator's writes, and strike the one that takes them to zero.
type Countdowns []*int

// Add starts one from n.
func (c *Countdowns) Add(n int) (cancel func()) {
	*c = append(*c, &n)
	return func() { n = 0 }
}

func (o *Operator) strikes(countdowns *Countdowns, fault string) (struck bool) {
	for _, n := range *countdowns {
		*n--
		struck = struck || *n == 0
	}
	if *countdowns = slices.DeleteFunc(*countdowns, func(n *int) bool { return *n <= 0 }); struck {
		o.Loop.Record(loop.Entry{Verb: loop.VerbFault, Subject: Actor, Detail: fault})
	}
	return struck
}

type actorKey struct{}

// Call parks the calling goroutine until the loop has run serve and serve has
// replied. A write is any call that may change something.
func (o *Operator) Call(ctx context.Context, key string, write bool, serve func(reply func(error))) error {
	if err := o.ctx.Err(); err != nil {
		return err // a dead process makes no calls, whatever context it uses
	}
	actor, ok := ctx.Value(actorKey{}).(string)
	if !ok {
		actor = Actor
	}
	return o.Loop.Call(ctx, actor, key, func(reply func(error)) {
		switch {
		case o.ctx.Err() != nil:
			reply(o.ctx.Err())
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
}

var errReplyLost = errors.New("read: connection reset by peer")

func (o *Operator) gate(ctx context.Context, call clients.Call, serve func() error) error {
	write := !slices.Contains([]string{"get", "list", "watch", "unwatch"}, call.Verb)
	return o.Call(ctx, call.Verb+" "+call.Kind+" "+call.Name, write, func(reply func(error)) {
		if (call.Verb == "update" || call.Verb == "patch") && o.strikes(&o.Faults.Conflict, "conflict") {
			reply(apierrors.NewConflict(schema.GroupResource{Resource: call.Kind}, call.Name, store.ErrModified))
		} else {
			reply(serve())
		}
	})
}

// Kill ends the process without waiting for it.
func (o *Operator) Kill() { o.cancel() }

// Thaw delivers what a frozen watch has held back. Like a reflector that lists
// again, it tells only of each object's latest state.
func (o *Operator) Thaw(kind string) {
	for k, inf := range o.cache.informers {
		if k.Kind == kind && inf.actor != nil && o.Faults.Frozen[kind] == 0 {
			inf.coalesce()
		}
	}
}
