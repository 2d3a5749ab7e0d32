package bubble

import (
	"fmt"
	"slices"
	"time"
)

// busyTicks is generous, since the code may only be slow.
const busyTicks = 12

// watchBusy abandons, through done, a bubble in which a goroutine computes for
// busyTicks on end without ever waiting. Nothing can stop that goroutine.
func (b *Bubble) watchBusy(done chan<- error, tick time.Duration) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		var waits uint64
		var busy []goroutine
		for streak := 0; streak < busyTicks; {
			select {
			case <-stopped:
				return
			case <-time.After(tick):
			}
			if now := b.waits.Load(); now != waits {
				waits, streak = now, 0
				continue
			}
			busy = slices.DeleteFunc(b.among(dump()), func(g goroutine) bool { return !g.computes() })
			streak++
			if len(busy) == 0 {
				streak = 0
			}
		}
		select {
		case done <- fmt.Errorf("%w: a goroutine has computed for %v of real time without waiting, most likely in an endless loop:\n\n%s", ErrStuck, busyTicks*tick, busy[0]):
		case <-stopped:
		}
	}()
	return func() { close(stopped) }
}
