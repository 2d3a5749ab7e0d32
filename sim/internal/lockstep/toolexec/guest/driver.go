//go:build ignore

package net

import (
	"context"
	"runtime"
	"syscall"
	"time"
	_ "unsafe"
)

//go:linkname lockstepAwaitIdle runtime.lockstepAwaitIdle
func lockstepAwaitIdle() (nextTimer int64)

//go:linkname lockstepSetClock runtime.lockstepSetClock
func lockstepSetClock(now, horizon int64)

//go:linkname lockstepLastTimer runtime.lockstepLastTimer
func lockstepLastTimer(limit time.Duration) int64

//go:linkname lockstepGoroutine runtime.lockstepGoroutine
func lockstepGoroutine() int64

//go:linkname lockstepHeap runtime.lockstepHeap
func lockstepHeap() uint64

//go:linkname lockstepTransfer runtime.lockstepTransfer
func lockstepTransfer(b []byte, out bool)

const (
	// lockstepFarthest is the longest back-off of a controller. A timer that is farther off is not waited for.
	lockstepFarthest = 1000 * time.Second
	// lockstepGarbage is how much may pile up. A collection between turns leaves the order of goroutines alone.
	lockstepGarbage = 64 << 20
	// lockstepCPUSeconds ends a program that spins on after its world was killed.
	lockstepCPUSeconds = 30 * 60
)

// With one thread and no pre-emption, these need no lock.
var lockstep = struct {
	outbox   messageBatch
	calls    map[int64]*LockstepCall
	lastCall int64
}{calls: map[int64]*LockstepCall{}}

func init() {
	syscall.LockstepGap = func(what string) { lockstepSend(message{kind: msgGap, text: []string{what}}) }
	_ = syscall.Setrlimit(syscall.RLIMIT_CPU, &syscall.Rlimit{Cur: lockstepCPUSeconds, Max: lockstepCPUSeconds}) // it may be lower already
	go lockstepDrive()
}

func lockstepDrive() {
	var kept uint64
	for {
		next := lockstepAwaitIdle()
		lockstepSend(message{kind: msgTimers, n: lockstepLastTimer(lockstepFarthest)})
		lockstepSend(message{kind: msgIdle, id: next, n: time.Now().UnixNano()})
		lockstepTransfer(lockstep.outbox, true)
		lockstep.outbox = lockstep.outbox[:0]
		if lockstepHeap() > 2*kept+lockstepGarbage {
			runtime.GC()
			kept = lockstepHeap()
		}
		turn, _ := readBatch(func(b []byte) error {
			lockstepTransfer(b, false)
			return nil
		})
		if len(lockstep.outbox) > 0 { // from a finalizer
			turn[0].id = 0
		}
		lockstepSetClock(turn[0].n, turn[0].id)
		for _, m := range turn[1:] {
			if m.kind == msgConnect {
				lockstepConnected(m)
			} else if call := lockstep.calls[m.id]; call != nil {
				call.deliver(m)
			}
		}
	}
}

// lockstepSend also stops the clock, since the world must hear of it at this very time.
func lockstepSend(m message) {
	lockstep.outbox = lockstep.outbox.add(m)
	lockstepSetClock(0, 0)
}

// A LockstepCall is a question to the world, and its answers so far.
type LockstepCall struct {
	ctx     context.Context
	id      int64
	answers []message
	arrived chan struct{}
}

func lockstepAsk(ctx context.Context, m message) *LockstepCall {
	lockstep.lastCall++
	m.id = lockstep.lastCall
	lockstepSend(m)
	return lockstepOpen(ctx, m.id)
}

func lockstepOpen(ctx context.Context, id int64) *LockstepCall {
	lockstep.calls[id] = &LockstepCall{ctx: ctx, id: id, arrived: make(chan struct{}, 1)}
	return lockstep.calls[id]
}

func (c *LockstepCall) deliver(m message) {
	c.answers = append(c.answers, m)
	if m.kind != msgStream && m.kind != msgData {
		delete(lockstep.calls, c.id)
	}
	select {
	case c.arrived <- struct{}{}:
	default:
	}
}

// await returns the next answer, and leaves it there.
func (c *LockstepCall) await() (*message, error) {
	for len(c.answers) == 0 {
		select {
		case <-c.arrived:
		case <-c.ctx.Done():
			c.Close()
			return nil, context.Cause(c.ctx)
		}
	}
	if m := &c.answers[0]; m.kind == msgFailure {
		return nil, lockstepError(m)
	}
	return &c.answers[0], nil
}

// Close wakes whoever waits for an answer.
func (c *LockstepCall) Close() error {
	if lockstep.calls[c.id] != nil {
		lockstepSend(message{kind: msgHangUp, id: c.id})
		c.deliver(message{kind: msgFailure, text: []string{"read on closed response body"}})
	}
	return nil
}
