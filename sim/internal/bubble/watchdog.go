package bubble

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"time"
)

// watch waits for done on the real clock. A goroutine that waits for a mutex,
// or for a channel made outside, never counts as parked and so stops the
// virtual clock for good. watch then abandons the bubble and names it.
func (b *Bubble) watch(done <-chan error, patience time.Duration) error {
	tick := time.NewTicker(patience)
	defer tick.Stop()
	var waits uint64
	for {
		select {
		case err := <-done:
			return err
		case errand := <-b.door.errands:
			b.door.started <- b.Go(errand)
			continue
		case <-tick.C:
		}
		if now := b.waits.Load(); now != waits || b.excuses.Load() > 0 {
			waits = now
		} else if blocked := b.blocked(); len(blocked) > 0 && b.excuses.Load() == 0 && b.waits.Load() == waits {
			return fmt.Errorf("%w: a goroutine waits for a mutex that is held across a call, or for a channel made outside the world. For a mutex, set sim.Config.NoParking:\n\n%s",
				ErrStuck, strings.Join(blocked, "\n\n"))
		}
	}
}

var (
	bubbleID = regexp.MustCompile(`synctest bubble \d+\b`)
	blocking = regexp.MustCompile(`\[(sync\.|chan |select)`)
)

// blocked returns the goroutines that wait without being parked, unless some
// goroutine is still working and may yet release them.
func (b *Bubble) blocked() (stacks []string) {
	for _, stack := range b.goroutines() {
		switch header := firstLine(stack); {
		case strings.Contains(header, "(durable)"):
		case blocking.MatchString(header):
			stacks = append(stacks, stack)
		default:
			return nil
		}
	}
	return stacks
}

// goroutines returns the stack of each goroutine in the bubble.
func (b *Bubble) goroutines() (stacks []string) {
	id := b.id.Load()
	if id == nil {
		return nil
	}
	dump := make([]byte, 16<<20)
	for stack := range strings.SplitSeq(string(dump[:runtime.Stack(dump, true)]), "\n\n") {
		if bubbleID.FindString(firstLine(stack)) == *id {
			stacks = append(stacks, stack)
		}
	}
	return stacks
}

func currentID() string {
	header := make([]byte, 128)
	return bubbleID.FindString(string(header[:runtime.Stack(header, false)]))
}

func firstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}
