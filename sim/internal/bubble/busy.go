package bubble

import (
	"fmt"
	"regexp"
	"slices"
	"time"
)

// busyTicks is generous, since the code may only be slow.
const busyTicks = 12

var computing = regexp.MustCompile(`^goroutine \d+ \[(running|runnable)`)

// watchBusy abandons, through done, a bubble in which a goroutine computes for
// busyTicks on end without ever waiting. Nothing can stop that goroutine.
func (b *Bubble) watchBusy(done chan<- error, tick time.Duration) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		var waits uint64
		var busy []string
		for streak := 0; streak < busyTicks; {
			select {
			case <-stopped:
				return
			case <-time.After(tick):
			}
			if now := b.waits.Load(); now != waits {
				waits, streak = now, 0
			} else if busy = slices.DeleteFunc(b.goroutines(), func(stack string) bool { return !computing.MatchString(stack) }); len(busy) == 0 {
				streak = 0
			} else {
				streak++
			}
		}
		select {
		case done <- fmt.Errorf("%w: a goroutine has computed for %v of real time without waiting, most likely in an endless loop:\n\n%s", ErrStuck, busyTicks*tick, busy[0]):
		case <-stopped:
		}
	}()
	return func() { close(stopped) }
}
