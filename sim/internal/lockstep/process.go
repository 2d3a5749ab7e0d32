package lockstep

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/sim/internal/admission"
	"github.com/driftsim/driftsim/sim/internal/bubble"
	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/process"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// A Process is the world's side of a child. It belongs to the loop.
type Process struct {
	*host.Operator
	runner    *Runner
	child     *child
	actor     *loop.Actor
	api, pods http.RoundTripper
	askedAt   time.Duration // when it last sent a request

	outbox []message
	// sending gives the child a turn. hearing is pending while the child is ahead, and the world has yet to reach what it said.
	sending, hearing *loop.Timer
	// nextTimer is the child's, or zero. lastTimer keeps the world from resting before the child has acted on any.
	nextTimer time.Time
	lastTimer *loop.Timer

	calls map[int64]context.CancelFunc
	// conns has what the child writes to each of the world's connections, whose ids count down.
	conns    map[int64]chan []byte
	lastConn int64
	routes   map[route]*http.Transport
	reconciles
	watches
}

func newProcess(r *Runner, o *host.Operator, c *child) *Process {
	p := &Process{Operator: o, runner: r, child: c, actor: o.Loop.Actor(host.Actor + "/turns"), pods: r.pods(o), calls: map[int64]context.CancelFunc{}}
	p.api, p.conns, p.routes = p.newAPI(), map[int64]chan []byte{}, map[route]*http.Transport{}
	o.Webhooks.Route(admission.NewRemote(o.Context(), p.callWebhook, o.WebhookPanicked))
	p.reconciles, p.watches = newReconciles(), newWatches()
	o.Busy, o.Thawed = append(o.Busy, p.overdue), p.thaw
	return p
}

// send has the child told at this instant, perhaps together with more.
func (p *Process) send(m message) {
	p.outbox = append(p.outbox, m)
	p.scheduleTurn()
}

func (p *Process) scheduleTurn() {
	if len(p.outbox) > 0 && p.runner.current == p && !p.sending.Pending() && !p.hearing.Pending() {
		p.sending = p.actor.After(0, func() { p.runUntil(time.Now()) })
	}
}

// lead lets the child run through its timers for as long as the world would be idle, or until it has something to say.
func (p *Process) lead(idle time.Duration, certain bool) time.Duration {
	wait := time.Until(p.nextTimer)
	switch {
	case p.nextTimer.IsZero() || wait >= idle || p.hearing.Pending():
		return idle
	case certain:
		p.runUntil(time.Now().Add(idle - 1)) // at a tie, the world goes first
	case wait > 0:
		return wait
	default:
		p.runUntil(time.Now())
	}
	return 0
}

func (p *Process) runUntil(horizon time.Time) {
	batch := messageBatch(nil).add(message{kind: msgTurn, n: time.Now().UnixNano(), id: horizon.UnixNano()})
	for _, m := range p.outbox {
		batch = batch.add(m)
	}
	p.outbox = p.outbox[:0]
	p.turn(batch)
}

func (p *Process) turn(batch messageBatch) {
	said, err := p.child.turn(batch)
	if err != nil {
		p.exited()
		return
	}
	idle := said[len(said)-1]
	if p.nextTimer = time.Unix(0, idle.id); idle.id == 0 {
		p.nextTimer = time.Time{}
	}
	hear := func() {
		for _, m := range said {
			p.hear(m)
		}
		p.scheduleTurn()
	}
	if ahead := time.Until(time.Unix(0, idle.n)); ahead > 0 {
		p.hearing = p.actor.After(ahead, hear)
	} else {
		hear()
	}
}

func (p *Process) hear(m message) {
	switch m.kind {
	case msgTimers:
		p.awaitTimer(time.Duration(m.n))
	case msgRequest:
		p.request(m)
	case msgLookup:
		p.lookup(m)
	case msgDial:
		p.dial(m)
	case msgWrite:
		p.written(m)
	case msgHangUp:
		p.hangUp(m.id)
	case msgReconcile:
		p.began(m)
	case msgResult:
		p.ended(m)
	case msgPanic:
		p.panicked(m)
	case msgGap:
		p.Gaps.Refused(m.text[0])
	}
}

// awaitTimer counts the child's timers as polls, since any may be a resync or a back-off.
func (p *Process) awaitTimer(d time.Duration) {
	if !p.lastTimer.Pending() || p.Loop.Now()+d > p.lastTimer.At() {
		p.lastTimer.Stop()
		p.lastTimer = p.actor.Poll(d, func() {})
	}
}

// outwaitLeases keeps the world from resting while a new process only asks again and again for the lease of the last.
func (p *Process) outwaitLeases() {
	for _, lease := range store.All[*coordinationv1.Lease](p.Store, "") {
		if d := 2 * time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second; d > 0 {
			p.awaitTimer(min(d, time.Hour))
		}
	}
}

// exited names the cause of an end that was not the world's doing.
func (p *Process) exited() {
	output := p.runner.end()
	words := process.LastWords(output)
	switch {
	case p.child.stuck.Load() && bytes.Contains(output, []byte(" [syscall")):
		p.Loop.Fail(fmt.Errorf("%w: the operator has waited in a system call for %v of real time:\n\n%s", bubble.ErrStuck, p.runner.program.Patience, words))
	case p.child.stuck.Load():
		p.Loop.Fail(fmt.Errorf("%w: the operator has computed for %v of real time without waiting, most likely in an endless loop:\n\n%s", bubble.ErrStuck, p.runner.program.Patience, words))
	case p.inPanic: // which is on record, and which its controller-runtime does not recover from
		p.Faults.Crashed()
	case process.Panicked(words):
		p.Loop.Fail(fmt.Errorf("%w: %s", host.ErrPanic, words))
	case p.Struck: // to give up on a failed write is fair, where a Deployment starts it again
		p.Faults.Crashed()
	case !p.runner.up && p.runner.Forbidden != nil:
		p.Loop.Fail(fmt.Errorf("%w: %s", host.ErrForbidden, p.runner.Forbidden[0].Detail))
	case !p.runner.up: // one that never ran is bad input
		p.Loop.Fail(fmt.Errorf("the operator did not start: %v\n\n%s", p.child.cmd.ProcessState, words))
	default:
		p.Loop.Fail(fmt.Errorf("%w: %v\n\n%s", host.ErrExited, p.child.cmd.ProcessState, words))
	}
}

// drop forgets all that a process had under way.
func (p *Process) drop() {
	for _, timer := range [...]*loop.Timer{p.sending, p.hearing, p.lastTimer} {
		timer.Stop()
	}
	for id := range p.calls {
		p.hangUp(id)
	}
	p.dropReconciles()
}
