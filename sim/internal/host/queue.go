package host

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/driftsim/driftsim/sim/internal/loop"
)

// maxReconcilesAtOnce is how often one object may be reconciled at one instant
// before that counts as a loop. Calls take no virtual time, so a reconcile
// that always triggers another would otherwise stop the clock.
const maxReconcilesAtOnce = 2000

// A queue is client-go's work queue with the loop choosing when an item is
// handed out: an item is queued once, is never worked on twice at a time, and
// comes back if it was added meanwhile. Its state belongs to the loop.
type queue struct {
	operator *Operator
	name     string
	limiter  workqueue.TypedRateLimiter[reconcile.Request]
	handoff  chan reconcile.Request
	length   atomic.Int64

	items    map[reconcile.Request]*item
	ready    []reconcile.Request
	idle     int // workers waiting in Get
	dispatch *loop.Timer
}

type item struct {
	dirty   bool
	release func() // set while a worker has it
	later   *loop.Timer
	instant time.Duration
	atOnce  int
}

func (o *Operator) newQueue(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) *queue {
	return &queue{operator: o, name: name, limiter: limiter, handoff: make(chan reconcile.Request), items: map[reconcile.Request]*item{}}
}

// post runs f on the loop, with the state of req.
func (q *queue) post(req reconcile.Request, f func(*item)) {
	q.operator.Loop.Post(q.name+" "+req.Namespace+"/"+req.Name, func() {
		if q.items[req] == nil {
			q.items[req] = new(item)
		}
		f(q.items[req])
		q.schedule()
	})
}

func (q *queue) add(req reconcile.Request, it *item) {
	if !it.dirty && it.release == nil {
		q.ready = append(q.ready, req)
	}
	it.dirty = true
}

func (q *queue) schedule() {
	q.length.Store(int64(len(q.ready)))
	if len(q.ready) > 0 && q.idle > 0 && !q.dispatch.Pending() && !q.ShuttingDown() {
		q.dispatch = q.operator.Loop.Actor(q.name).After(0, q.handOut)
	}
}

func (q *queue) handOut() {
	if q.ShuttingDown() {
		return
	}
	l, req := q.operator.Loop, q.ready[0]
	it := q.items[req]
	if now := l.Now(); it.instant != now {
		it.instant, it.atOnce = now, 0
	}
	if it.atOnce++; it.atOnce > maxReconcilesAtOnce {
		l.Fail(fmt.Errorf("%w: %s reconciled %s %d times without the clock moving; each pass triggers the next, most likely by a write that always changes something",
			loop.ErrSpin, q.name, req, maxReconcilesAtOnce))
		return
	}
	// As in controller-runtime's priority queue, an item has one place: running
	// now stands for the delayed run too.
	it.later.Stop()
	it.dirty, it.release = false, l.Hold()
	q.ready = slices.Delete(q.ready, 0, 1)
	q.idle--
	q.schedule()
	q.handoff <- req
}

func (q *queue) Get() (req reconcile.Request, shutdown bool) {
	q.operator.Loop.Post(q.name, func() {
		q.idle++
		q.schedule()
	})
	select {
	case req = <-q.handoff:
		return req, false
	case <-q.operator.ctx.Done():
		return req, true
	}
}

func (q *queue) Add(req reconcile.Request) { q.AddAfter(req, 0) }

func (q *queue) AddAfter(req reconcile.Request, d time.Duration) {
	q.post(req, func(it *item) {
		l := q.operator.Loop
		switch {
		case q.ShuttingDown():
		case d <= 0:
			q.add(req, it)
		case !it.later.Pending() || l.Now()+d < it.later.At():
			it.later.Stop()
			it.later = l.Actor(q.name).Poll(d, func() {
				q.add(req, it)
				q.schedule()
			})
		}
	})
}

func (q *queue) Done(req reconcile.Request) {
	q.post(req, func(it *item) {
		it.release()
		if it.release = nil; it.dirty {
			q.ready = append(q.ready, req)
		}
	})
}

func (q *queue) AddRateLimited(req reconcile.Request)  { q.AddAfter(req, q.limiter.When(req)) }
func (q *queue) Forget(req reconcile.Request)          { q.limiter.Forget(req) }
func (q *queue) NumRequeues(req reconcile.Request) int { return q.limiter.NumRequeues(req) }
func (q *queue) Len() int                              { return int(q.length.Load()) }

// The queue ends with the operator's context.
func (q *queue) ShuttingDown() bool { return q.operator.ctx.Err() != nil }
func (q *queue) ShutDown()          {}
func (q *queue) ShutDownWithDrain() {}
