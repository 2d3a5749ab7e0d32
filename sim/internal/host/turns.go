package host

import (
	"time"

	"github.com/driftsim/driftsim/sim/internal/loop"
)

// turnPatience bounds the wait for a turn, since whoever has it may be waiting for the next in line.
const turnPatience = 5 * time.Minute

// Turns let one reconcile or event handler run at a time under NoParking. One that
// blocked on a mutex, while its holder slept or waited for a reply, would stop the
// clock. They outlive a process, as a package-level mutex does, and belong to the loop.
type Turns struct {
	actor   *loop.Actor
	holders map[*int]bool
	waiting []func(release func())
	next    *loop.Timer
}

// NewTurns returns the turns of one world.
func NewTurns(l *loop.Loop) *Turns { return &Turns{actor: l.Actor("turns"), holders: map[*int]bool{}} }

// take calls begin once nobody holds the turn.
func (t *Turns) take(begin func(release func())) {
	if len(t.holders) == 0 && len(t.waiting) == 0 {
		begin(t.share())
		return
	}
	t.waiting = append(t.waiting, begin)
	if !t.next.Pending() {
		t.schedule()
	}
}

// share holds the turn without waiting for it.
func (t *Turns) share() (release func()) {
	holder := new(int)
	t.holders[holder] = true
	return func() {
		held := t.holders[holder]
		delete(t.holders, holder)
		if held && len(t.holders) == 0 {
			t.schedule()
		}
	}
}

func (t *Turns) schedule() {
	t.next.Stop()
	switch {
	case len(t.waiting) == 0:
	case len(t.holders) == 0:
		t.next = t.actor.After(0, t.pass)
	default:
		t.next = t.actor.After(turnPatience, func() {
			clear(t.holders)
			t.pass()
		})
	}
}

func (t *Turns) pass() {
	if len(t.holders) == 0 {
		begin := t.waiting[0]
		t.waiting = t.waiting[1:]
		begin(t.share())
	}
	t.schedule()
}

// inTurn runs f, under NoParking when its turn has come. It does not if the process ends first.
func (o *Operator) inTurn(who caller, f func()) {
	if !o.NoParking {
		f()
		return
	}
	granted := make(chan func(), 1)
	_ = o.Loop.Call(o.ctx, who.actor, "turn "+who.tiebreak, func(reply func(error)) {
		o.Turns.take(func(release func()) {
			if o.ctx.Err() != nil {
				release()
				return
			}
			granted <- release
			reply(nil)
		})
	})
	select {
	case release := <-granted:
		defer o.Loop.Post(who.actor+" "+who.tiebreak, release)
		f()
	default:
	}
}
