package props

import (
	"errors"
	"iter"
	"sync"
	"sync/atomic"
)

type attempt[T any] struct {
	input  T
	result *Result
	err    error
	panic  any
}

// inOrder runs the inputs on several goroutines, and yields what came of them in the order of the
// inputs. So the number of workers changes nothing but the time. No goroutine outlives the loop.
// The caller promises to stop at a result that is final, so nothing is started after one.
func inOrder[T any](workers int, inputs iter.Seq[T], run func(T) (*Result, error), final func(*Result) bool) iter.Seq[attempt[T]] {
	return func(yield func(attempt[T]) bool) {
		if workers == 1 { // on the caller's goroutine, where t.Fatal works, and never ahead of it
			for input := range inputs {
				if result, err := run(input); !yield(attempt[T]{input: input, result: result, err: err}) {
					return
				}
			}
			return
		}
		// Some runs take ten times as long as most. The queue lets the other workers go on meanwhile.
		queue, slots, stop := make(chan chan attempt[T], 16*workers), make(chan struct{}, workers), make(chan struct{})
		var running sync.WaitGroup
		var ended atomic.Bool
		defer running.Wait()
		defer close(stop)
		running.Go(func() {
			defer close(queue)
			for input := range inputs {
				done := make(chan attempt[T], 1)
				if !sendUnless(stop, slots, struct{}{}) || ended.Load() || !sendUnless(stop, queue, done) {
					return
				}
				running.Go(func() {
					a := attempt[T]{input: input, err: errGoexit}
					defer func() {
						a.panic = recover()
						done <- a
						<-slots
					}()
					if a.result, a.err = run(input); a.err == nil && final(a.result) {
						ended.Store(true)
					}
				})
			}
		})
		for done := range queue {
			if a := <-done; a.panic != nil {
				panic(a.panic) // it carries the world's stack
			} else if !yield(a) {
				return
			}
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
