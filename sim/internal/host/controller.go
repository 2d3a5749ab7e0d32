package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"runtime/debug"
	"slices"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// The verbs that the host adds to the trace.
const (
	VerbError = "error" // a reconcile returned an error
	VerbPanic = "panic" // a reconcile panicked
)

type newQueueFunc = func(string, workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request]

// adopt gives a controller our queue and wraps its reconciler. The controller's
// type is internal to controller-runtime, but these fields of it are exported.
func (o *Operator) adopt(r manager.Runnable) error {
	controller := reflect.Indirect(reflect.ValueOf(r))
	if controller.Kind() != reflect.Struct || !controller.FieldByName("NewQueue").IsValid() || !controller.FieldByName("Do").IsValid() {
		return nil
	}
	newQueue, isPlain := controller.FieldByName("NewQueue").Addr().Interface().(*newQueueFunc)
	if !isPlain {
		return store.Unsupported("controllers whose request type is not reconcile.Request")
	}
	name := Actor + "/" + controller.FieldByName("Name").String()
	*newQueue = func(_ string, limiter workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
		return o.newQueue(name, limiter)
	}
	do := controller.FieldByName("Do").Addr().Interface().(*reconcile.Reconciler)
	*do = traced{o, name, *do}
	return nil
}

// traced names the actor behind a reconcile's calls, and records how it failed.
type traced struct {
	operator *Operator
	name     string
	inner    reconcile.Reconciler
}

func (t traced) Reconcile(ctx context.Context, req reconcile.Request) (result reconcile.Result, err error) {
	actor := t.name + "/" + req.Name
	defer func() {
		entry := loop.Entry{Actor: actor, Verb: VerbError, Subject: req.Name}
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v [recovered]", value)
			entry.Verb, entry.Stack = VerbPanic, string(debug.Stack())
		}
		if ctx.Err() == nil {
			t.operator.Loop.Post(actor, func() { t.operator.ended(entry, err) })
		}
	}()
	return t.inner.Reconcile(context.WithValue(ctx, actorKey{}, actor), req)
}

// ended notes the outcome of a reconcile. The operator's logs are discarded, so nothing else would tell.
func (o *Operator) ended(entry loop.Entry, err error) {
	if delete(o.failing, entry.Actor); err == nil {
		return
	}
	entry.Detail = err.Error()
	o.Loop.Record(entry)
	err = fmt.Errorf("%s: %w", entry.Actor, err)
	if !errors.Is(err, reconcile.TerminalError(nil)) {
		o.failing[entry.Actor] = err
	}
	if entry.Verb == VerbPanic && o.Panic == nil {
		o.Panic = fmt.Errorf("%w\n\n%s", err, entry.Stack)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		o.Loop.Fail(err) // no retry will mend it
	}
}

// Failing returns the errors of the reconciles that are being retried.
func (o *Operator) Failing() (err error) {
	for _, actor := range slices.Sorted(maps.Keys(o.failing)) {
		err = errors.Join(err, o.failing[actor])
	}
	return err
}
