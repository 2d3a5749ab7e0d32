package bubble

import (
	"iter"
	"testing"
	"testing/synctest"
)

// Rescue has f run in the bubble if that is given up for a mutex. f should wake
// whoever may hold it: a package-level mutex would otherwise stay locked for
// every later world. Call Rescue in the bubble, and stop before that ends.
//
// The runtime forbids waking a bubble's goroutine from outside by a channel, a
// timer or a Cond, and one that waits for the outside is not parked. A coroutine
// is parked, and can be resumed from elsewhere.
func (b *Bubble) Rescue(f func()) (stop func()) {
	resume, end := iter.Pull(func(yield func(struct{}) bool) {
		if yield(struct{}{}) {
			b.Go(f)
		}
	})
	resume()
	b.rescuer.Store(new(func() { resume() }))
	return func() {
		if b.rescuer.Swap(nil) != nil {
			end()
		}
	}
}

// rescue resumes the coroutine from a bubble of its own, since only then does
// the runtime count it as running.
func (b *Bubble) rescue() {
	resume := b.rescuer.Swap(nil)
	if resume == nil {
		return
	}
	resumed := make(chan struct{}) // made outside, so that the helper never seems deadlocked
	synctest.Test(new(testing.T), func(*testing.T) {
		go func() {
			defer close(resumed)
			(*resume)()
		}()
		<-resumed
	})
}
