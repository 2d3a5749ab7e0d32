package bubble

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/driftsim/driftsim/sim/internal/brief"
)

// watch waits for done on the real clock. A goroutine that waits for a mutex, a socket
// or a channel made outside, never counts as parked and so stops the
// virtual clock for good. watch then gives the bubble up and names it.
func (b *Bubble) watch(ctx context.Context, done <-chan error, patience time.Duration) error {
	slow, quick := time.NewTicker(patience), time.NewTicker(mutexTick)
	defer slow.Stop()
	defer quick.Stop()
	var waits uint64
	mutexes := mutexWatch{bubble: b}
	for {
		var blocked []goroutine
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return b.cancel(done, context.Cause(ctx))
		case errand := <-b.door.errands:
			b.door.started <- b.Go(errand)
		case <-quick.C:
			blocked = mutexes.tick()
		case <-slow.C:
			if b.stalledAt(waits) {
				blocked = b.blocked(dump())
			}
			if !b.stalledAt(waits) {
				waits, blocked = b.waits.Load(), nil
			}
		}
		if len(blocked) > 0 {
			return b.giveUp(done, blocked)
		}
	}
}

// stalledAt reports whether the bubble has stood still, with no excuse, since its count of waits was that.
func (b *Bubble) stalledAt(waits uint64) bool {
	return b.excuses.Load() == 0 && b.waits.Load() == waits
}

const mutexAdvice = "Set sim.Config.NoParking. If that is set, the waiter is no reconcile or handler, " +
	"or an earlier world left a package-level mutex locked in a sleep"

func (b *Bubble) giveUp(done <-chan error, blocked []goroutine) error {
	b.interrupt()
	stacks := strings.Join(brief.Stacks(texts(blocked[:min(len(blocked), 3)])), "\n\n")
	switch {
	case slices.ContainsFunc(blocked, func(g goroutine) bool { return g.state() == "IO wait" }):
		return fmt.Errorf("%w: a goroutine waits on a real socket or pipe. Reach pods through sim.Transport, sim.Connector or sim.Exec, and stand in for anything else:\n\n%s", ErrStuck, stacks)
	case slices.ContainsFunc(blocked, goroutine.locks):
		b.rescue()
		b.ends(done, 2*mutexTick) // it will not if the holder sleeps
		return fmt.Errorf("%w: %w. %s:\n\n%s", ErrStuck, ErrMutex, mutexAdvice, stacks)
	}
	return fmt.Errorf("%w: a goroutine waits for a channel or a WaitGroup made outside the world:\n\n%s", ErrStuck, stacks)
}

var blocking = regexp.MustCompile(`^(sync\.|chan |select|IO wait)`)

// blocked returns the goroutines that wait without being parked, unless some
// goroutine is still working and may yet release them.
func (b *Bubble) blocked(all []goroutine) (blocked []goroutine) {
	for _, g := range b.among(all) {
		switch {
		case g.parked():
		case blocking.MatchString(g.state()) && !contended(g, all):
			blocked = append(blocked, g)
		default:
			return nil
		}
	}
	return blocked
}

// contended reports whether a goroutine waits for a lock in a function where another is at
// work. That one may be of another world, loading something once for the whole process.
func contended(g goroutine, all []goroutine) bool {
	locker := g.locker()
	return locker != "" && slices.ContainsFunc(all, func(other goroutine) bool {
		return other.has("\n"+locker+"(") && other.computes()
	})
}
