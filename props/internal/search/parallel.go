package search

import (
	"errors"
	"iter"
	"sync"
	"sync/atomic"
)

// An Attempt is what came of one input.
type Attempt[In, Out any] struct {
	Input  In
	Output Out
	Err    error
	panic  any
}

// InOrder runs the inputs on several goroutines, and yields what came of them in the order of the
// inputs. So the number of workers changes nothing but the time. No goroutine outlives the loop.
// The caller promises to stop at an output that is final, so nothing is started after one.
func InOrder[In, Out any](workers int, inputs iter.Seq[In], run func(In) (Out, error), final func(Out) bool) iter.Seq[Attempt[In, Out]] {
	return func(yield func(Attempt[In, Out]) bool) {
		if workers == 1 { // on the caller's goroutine, where t.Fatal works, and never ahead of it
			for input := range inputs {
				output, err := run(input)
				if !yield(Attempt[In, Out]{Input: input, Output: output, Err: err}) {
					return
				}
			}
			return
		}
		// Some runs take ten times as long as most. The queue lets the other workers go on meanwhile.
		queue, slots, stop := make(chan chan Attempt[In, Out], 16*workers), make(chan struct{}, workers), make(chan struct{})
		var running sync.WaitGroup
		var ended atomic.Bool
		defer running.Wait()
		defer close(stop)
		work := func(input In, done chan<- Attempt[In, Out]) {
			a := Attempt[In, Out]{Input: input, Err: errGoexit}
			defer func() {
				a.panic = recover()
				done <- a
				<-slots
			}()
			a.Output, a.Err = run(input)
			if a.Err == nil && final(a.Output) {
				ended.Store(true)
			}
		}
		// Making an input may run the user's code too.
		feeding := Attempt[In, Out]{Err: errGoexit}
		running.Go(func() {
			defer close(queue)
			defer func() { feeding.panic = recover() }()
			for input := range inputs {
				done := make(chan Attempt[In, Out], 1)
				if !sendUnless(stop, slots, struct{}{}) || ended.Load() || !sendUnless(stop, queue, done) {
					break
				}
				running.Go(func() { work(input, done) })
			}
			feeding.Err = nil
		})
		deliver := func(a Attempt[In, Out]) bool {
			if a.panic != nil {
				panic(a.panic) // it carries the world's stack
			}
			return yield(a)
		}
		for done := range queue {
			if !deliver(<-done) {
				return
			}
		}
		if feeding.Err != nil {
			deliver(feeding)
		}
	}
}

var errGoexit = errors.New("an action or an invariant called t.Fatal or runtime.Goexit; return an error instead")

func sendUnless[T any](stop <-chan struct{}, to chan<- T, value T) bool {
	select {
	case <-stop:
		return false
	case to <- value:
		return true
	}
}
