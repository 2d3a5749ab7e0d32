package host

import (
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/driftsim/driftsim/sim/internal/loop"
)

// A queue is client-go's work queue with the loop choosing when an item is
// handed out: an item is queued once, is never worked on twice at a time, and
// comes back if it was added meanwhile. Its state belongs to the loop.
type queue[R comparable] struct {
	operator *Operator
	name     string
	limiter  workqueue.TypedRateLimiter[R]
	handoff  chan R
	length   atomic.Int64

	items    map[R]*item
	ready    []R
	idle     int // workers waiting in Get
	dispatch *loop.Timer
}

type item struct {
	dirty   bool
	release func() // set while a worker has it
	later   *loop.Timer
	Passes
}

func newQueue[R comparable](o *Operator, name string, limiter workqueue.TypedRateLimiter[R]) *queue[R] {
	q := &queue[R]{operator: o, name: name, limiter: limiter, handoff: make(chan R), items: map[R]*item{}}
	o.Loop.Post(name, func() { o.Busy = append(o.Busy, q.overdue) })
	return q
}

// overdue describes the reconciles that have run for longer than limit, in no order.
func (q *queue[R]) overdue(limit time.Duration) (reconciles []string) {
	for req, it := range q.items {
		if it.release != nil {
			reconciles = append(reconciles, q.operator.Lasting(it.Passes, q.name, req, limit)...)
		}
	}
	return reconciles
}

// post runs f on the loop, with the state of req.
func (q *queue[R]) post(req R, f func(*item)) {
	namespace, name := describe(req)
	q.operator.Loop.Post(q.name+" "+namespace+"/"+name, func() {
		if q.items[req] == nil {
			q.items[req] = new(item)
		}
		f(q.items[req])
		q.schedule()
	})
}

func (q *queue[R]) add(req R, it *item) {
	if !it.dirty && it.release == nil {
		q.ready = append(q.ready, req)
	}
	it.dirty = true
}

func (q *queue[R]) schedule() {
	q.length.Store(int64(len(q.ready)))
	if len(q.ready) > 0 && q.idle > 0 && !q.dispatch.Pending() && !q.ShuttingDown() {
		q.dispatch = q.operator.Loop.Actor(q.name).After(0, q.handOut)
	}
}

func (q *queue[R]) handOut() {
	if q.ShuttingDown() {
		return
	}
	l, req := q.operator.Loop, q.ready[0]
	it := q.items[req]
	if !q.operator.Begin(&it.Passes, q.name, req) {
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

func (q *queue[R]) Get() (req R, shutdown bool) {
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

func (q *queue[R]) Add(req R) { q.AddAfter(req, 0) }

func (q *queue[R]) AddAfter(req R, d time.Duration) {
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

func (q *queue[R]) Done(req R) {
	q.post(req, func(it *item) {
		it.release()
		if it.release = nil; it.dirty {
			q.ready = append(q.ready, req)
		}
	})
}

func (q *queue[R]) AddRateLimited(req R)  { q.AddAfter(req, q.limiter.When(req)) }
func (q *queue[R]) Forget(req R)          { q.limiter.Forget(req) }
func (q *queue[R]) NumRequeues(req R) int { return q.limiter.NumRequeues(req) }
func (q *queue[R]) Len() int              { return int(q.length.Load()) }

// The queue ends with the operator's context.
func (q *queue[R]) ShuttingDown() bool { return q.operator.ctx.Err() != nil }
func (q *queue[R]) ShutDown()          {}
func (q *queue[R]) ShutDownWithDrain() {}
