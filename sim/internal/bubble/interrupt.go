package bubble

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// grace is the real time that an interrupted bubble has to end by itself.
const grace = 300 * time.Millisecond

// Interrupted reports whether the bubble has been told to end. Any goroutine may call it.
func (b *Bubble) Interrupted() bool { return b.interrupted.Load() }

// Interruption is closed when it is. It was made outside, so waiting for it does not park.
func (b *Bubble) Interruption() <-chan struct{} { return b.interruption }

func (b *Bubble) interrupt() {
	b.interrupted.Store(true)
	close(b.interruption)
}

// ends reports whether the bubble empties within d.
func (b *Bubble) ends(done <-chan error, d time.Duration) bool {
	limit := time.NewTimer(d)
	defer limit.Stop()
	for {
		select {
		case <-done:
			return true
		case errand := <-b.door.errands:
			b.door.started <- b.Go(errand)
		case <-limit.C:
			return false
		}
	}
}

// cancel ends the bubble for cause, or else abandons it.
func (b *Bubble) cancel(done <-chan error, cause error) error {
	b.interrupt()
	if b.ends(done, grace) {
		return fmt.Errorf("the world was ended: %w", cause)
	}
	return fmt.Errorf("the world was abandoned: %w; %w in code that computes or blocks", cause, ErrStuck)
}

// cleanups free what lies outside a bubble, which an abandoned one never would.
type cleanups struct {
	mu      sync.Mutex
	pending []func()
	over    bool
}

// Cleanup has f called before [Run] returns, or at once if it has. Call it from outside the bubble.
func (b *Bubble) Cleanup(f func()) {
	c := &b.cleanups
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.over {
		f()
	} else {
		c.pending = append(c.pending, f)
	}
}

func (c *cleanups) run() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range slices.Backward(c.pending) {
		f()
	}
	c.pending, c.over = nil, true
}
