package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"runtime/debug"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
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
	// VerbForbidden is that of a request which its RBAC does not allow.
	VerbForbidden = "forbidden"
)

// A RequestType hosts a controller if its requests are of one type, and reports
// whether they are. Reflection cannot make a queue for a type that it discovers.
type RequestType func(o *Operator, controller reflect.Value) bool

// Requests is the [RequestType] of R.
func Requests[R comparable](o *Operator, controller reflect.Value) bool {
	do, ok := controller.FieldByName("Do").Addr().Interface().(*reconcile.TypedReconciler[R])
	if !ok {
		return false
	}
	name := Actor + "/" + controller.FieldByName("Name").String()
	controller.FieldByName("NewQueue").Set(reflect.ValueOf(func(_ string, limiter workqueue.TypedRateLimiter[R]) workqueue.TypedRateLimitingInterface[R] {
		return newQueue(o, name, limiter)
	}))
	*do = traced[R]{o, name, *do}
	return true
}

var commonRequests = []RequestType{Requests[reconcile.Request], Requests[types.NamespacedName], Requests[string]}

// adopt gives a controller our queue and wraps its reconciler. The controller's
// type is internal to controller-runtime, but these fields of it are exported.
func (o *Operator) adopt(r manager.Runnable) error {
	controller := reflect.Indirect(reflect.ValueOf(r))
	if !isController(controller) {
		return refuseWrapped(r)
	}
	for _, adopt := range slices.Concat(commonRequests, o.RequestTypes) {
		if adopt(o, controller) {
			return nil
		}
	}
	method, _ := controller.FieldByName("Do").Type().MethodByName("Reconcile")
	return store.Unsupported(fmt.Sprintf("a controller with requests of type %v until sim.Config.Requests has sim.RequestsOf[%[1]v]()", method.Type.In(1)))
}

// describe names a request in the trace, and orders it among others.
func describe[R comparable](req R) (namespace, name string) {
	if plain, ok := any(req).(reconcile.Request); ok {
		return plain.Namespace, plain.Name
	}
	return "", fmt.Sprintf("%+v", req)
}

// traced names the actor behind a reconcile's calls, and records how it failed.
type traced[R comparable] struct {
	operator *Operator
	name     string
	inner    reconcile.TypedReconciler[R]
}

func (t traced[R]) Reconcile(ctx context.Context, req R) (result reconcile.Result, err error) {
	namespace, name := describe(req)
	who := caller{actor: t.name + "/" + name, tiebreak: namespace}
	defer func() {
		entry := loop.Entry{Actor: who.actor, Verb: VerbError, Subject: name}
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v [recovered]", value)
			entry.Verb, entry.Stack = VerbPanic, string(debug.Stack())
		}
		if t.operator.ctx.Err() == nil {
			id := who.actor + " " + namespace
			t.operator.Loop.Post(id, func() { t.operator.Ended(id, entry, err) })
		}
	}()
	t.operator.inTurn(who, func() { result, err = t.inner.Reconcile(context.WithValue(ctx, callerKey{}, who), req) })
	return result, err
}

// Ended notes the outcome of a reconcile. The operator's logs are discarded, so nothing else would tell.
func (o *Operator) Ended(id string, entry loop.Entry, err error) {
	delete(o.failing, id)
	if err == nil {
		return
	}
	entry.Detail = o.Gaps.Note(err).Error()
	o.Loop.Record(entry)
	if !errors.Is(err, reconcile.TerminalError(nil)) {
		o.failing[id] = Failure{entry.Actor, err, o.Loop.Now()}
	}
	err = fmt.Errorf("%s: %w", entry.Actor, err)
	if entry.Verb == VerbPanic && o.Panic == nil {
		o.Panic = fmt.Errorf("%w\n\n%s", err, entry.Stack)
	}
	if errors.Is(err, store.ErrUnsupported) {
		o.Loop.Fail(err) // no retry will mend it
	}
}

// A Failure is the last error of a reconcile.
type Failure struct {
	Actor string
	Err   error
	At    time.Duration
}

// Failures returns those of the reconciles that are being retried, in order. A dead process retries none.
func (o *Operator) Failures() (failures []Failure) {
	if o.ctx.Err() != nil {
		return nil
	}
	for _, id := range slices.Sorted(maps.Keys(o.failing)) {
		failures = append(failures, o.failing[id])
	}
	return failures
}

// Failing joins the errors of [Operator.Failures].
func (o *Operator) Failing() error {
	var errs []error
	for _, f := range o.Failures() {
		errs = append(errs, fmt.Errorf("%s: %w", f.Actor, f.Err))
	}
	return errors.Join(errs...)
}

// Overdue describes the reconciles that have run for longer than limit.
func (o *Operator) Overdue(limit time.Duration) (reconciles []string) {
	for _, overdue := range o.Busy {
		reconciles = append(reconciles, overdue(limit)...)
	}
	slices.Sort(reconciles)
	return reconciles
}
