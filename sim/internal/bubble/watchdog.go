package bubble

import (
	"context"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

// watch waits for done on the real clock. A goroutine that waits for a mutex, a socket
// or a channel made outside, never counts as parked and so stops the
// virtual clock for good. watch then abandons the bubble and names it.
func (b *Bubble) watch(ctx context.Context, done <-chan error, patience time.Duration) error {
	tick := time.NewTicker(patience)
	defer tick.Stop()
	var waits uint64
	for {
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return b.cancel(done, context.Cause(ctx))
		case errand := <-b.door.errands:
			b.door.started <- b.Go(errand)
			continue
		case <-tick.C:
		}
		if now := b.waits.Load(); now != waits || b.excuses.Load() > 0 {
			waits = now
		} else if blocked := b.blocked(); len(blocked) > 0 && b.excuses.Load() == 0 && b.waits.Load() == waits {
			why := "for a mutex that is held across a call or a sleep, or for a channel made outside the world. If it is a call, set sim.Config.NoParking"
			if slices.ContainsFunc(blocked, func(stack string) bool { return strings.Contains(firstLine(stack), "[IO wait") }) {
				why = "on a real socket or pipe. Reach pods through sim.Transport, sim.Connector or sim.Exec, and stand in for anything else"
			}
			return fmt.Errorf("%w: a goroutine waits %s:\n\n%s", ErrStuck, why, strings.Join(blocked, "\n\n"))
		}
	}
}

var (
	bubbleID = regexp.MustCompile(`synctest bubble \d+\b`)
	blocking = regexp.MustCompile(`\[(sync\.|chan |select|IO wait)`)
)

// blocked returns the goroutines that wait without being parked, unless some
// goroutine is still working and may yet release them.
func (b *Bubble) blocked() (stacks []string) {
	all := allGoroutines()
	for _, stack := range b.among(all) {
		switch header := firstLine(stack); {
		case strings.Contains(header, "(durable)"):
		case blocking.MatchString(header) && !contended(stack, all):
			stacks = append(stacks, stack)
		default:
			return nil
		}
	}
	return stacks
}

// locker matches the function that asked for a lock: the first that is not package sync's.
var locker = regexp.MustCompile(`\A.*\[sync\..*\n(?:(?:internal/)?sync\..*\n\t.*\n)*(.+)\(`)

// contended reports whether a goroutine waits for a lock in a function where another is at
// work. That one may be of another world, loading something once for the whole process.
func contended(stack string, all []string) bool {
	match := locker.FindStringSubmatch(stack)
	return match != nil && slices.ContainsFunc(all, func(other string) bool {
		return computing.MatchString(other) && strings.Contains(other, "\n"+match[1]+"(")
	})
}

// goroutines returns the stack of each goroutine in the bubble.
func (b *Bubble) goroutines() []string { return b.among(allGoroutines()) }

func (b *Bubble) among(all []string) (stacks []string) {
	for _, stack := range all {
		if id := b.id.Load(); id != nil && bubbleID.FindString(firstLine(stack)) == *id {
			stacks = append(stacks, stack)
		}
	}
	return stacks
}

func allGoroutines() []string {
	dump := make([]byte, 16<<20)
	return strings.Split(string(dump[:runtime.Stack(dump, true)]), "\n\n")
}

func currentID() string {
	header := make([]byte, 128)
	return bubbleID.FindString(string(header[:runtime.Stack(header, false)]))
}

func firstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}
