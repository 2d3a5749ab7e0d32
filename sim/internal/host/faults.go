package host

import (
	"cmp"
	"slices"

	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// Faults are those aimed at the operator. They outlive its process, and belong to the loop.
type Faults struct {
	Crash, LostReply, Conflict, StaleView Countdowns
	// Crashed is told of a crash, and must end the process.
	Crashed func()
	// Frozen counts the faults that keep each kind's watch from delivering.
	Frozen map[string]int
	// Missed, if set, returns the writes that the next process's cache starts without.
	Missed func() []store.Change
}

// Countdowns each count the operator's writes, and strike the one that takes them to zero.
type Countdowns []*countdown

type countdown struct {
	left   int
	struck func()
}

// Add starts one from n. It calls struck just before the write that it strikes.
func (c *Countdowns) Add(n int, struck func()) (cancel func()) {
	added := &countdown{n, struck}
	*c = append(*c, added)
	return func() { added.left = 0 }
}

func (o *Operator) strikes(countdowns *Countdowns, fault string) (struck bool) {
	for _, c := range *countdowns {
		c.left--
		if c.left == 0 {
			struck = true
			c.struck()
		}
	}
	*countdowns = slices.DeleteFunc(*countdowns, func(c *countdown) bool { return c.left <= 0 })
	if struck {
		o.Struck = true
		o.Loop.Record(loop.Entry{Verb: loop.VerbFault, Subject: Actor, Detail: fault})
	}
	return struck
}

// Kill ends the process without waiting for it.
func (o *Operator) Kill() {
	o.diedAt = cmp.Or(o.diedAt, new(o.Loop.Now()))
	o.calls.reset()
	o.cancel()
}
