// Package bubble runs code under testing/synctest, in or out of a test binary,
// and holds every workaround that this needs.
package bubble

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/driftsim/driftsim/sim/internal/brief"
)

// The ways in which code can break a bubble.
var (
	ErrLeak  = errors.New("goroutines were left behind")
	ErrStuck = errors.New("the world is stuck")
	ErrMutex = errors.New("a goroutine waits for a mutex that is held across a call or a sleep")
)

// A Bubble is a set of goroutines with a virtual clock.
type Bubble struct {
	id    atomic.Pointer[string] // as goroutine dumps print it
	waits atomic.Uint64
	// raise repeats, outside the bubble, the first panic or Goexit inside it.
	raise   atomic.Pointer[func()]
	aborted atomic.Bool
	excuses atomic.Int32
	door    door

	interrupted  atomic.Bool
	interruption chan struct{}
	cleanups     cleanups
	rescuer      atomic.Pointer[func()]
	tolerance    atomic.Pointer[Tolerance]
	driver       atomic.Pointer[string] // its goroutine's number
}

// The second stock handler rate-limits against a timestamp from the real
// clock, and so sleeps for decades on the virtual one.
var dropErrorRateLimit = sync.OnceFunc(func() {
	utilruntime.ErrorHandlers = utilruntime.ErrorHandlers[:min(1, len(utilruntime.ErrorHandlers))]
})

// Run calls root in a new bubble and waits for the bubble to empty. A panic or
// Goexit in root, or in a function given to [Bubble.Go], is raised again in the caller.
// If ctx ends first, Run interrupts the bubble and returns the cause.
func Run(ctx context.Context, root func(*Bubble)) error { return run(ctx, root, 5*time.Second) }

func run(ctx context.Context, root func(*Bubble), patience time.Duration) error {
	dropErrorRateLimit()
	b := &Bubble{door: door{make(chan func()), make(chan (<-chan struct{}))}, interruption: make(chan struct{})}
	defer b.cleanups.run()
	live.Store(b, nil)
	defer live.Delete(b)
	done := make(chan error, 1)
	// synctest may call Goexit on the goroutine that enters, so that one is disposable.
	go func() {
		defer func() { done <- b.exitError(recover()) }()
		synctest.Test(new(testing.T), func(*testing.T) {
			b.id.Store(new(current().bubble()))
			<-b.Go(func() { root(b) })
		})
	}()
	defer b.watchBusy(done, patience)()
	err := b.watch(ctx, done, patience)
	if raise := b.raise.Load(); raise != nil {
		(*raise)()
	}
	return err
}

// Go runs f on a goroutine of its own, where t.Fatal and panics cannot reach
// the zero testing.T. The channel is closed when f has ended, however it did.
func (b *Bubble) Go(f func()) <-chan struct{} {
	ended := make(chan struct{})
	go func() {
		returned := false
		defer func() {
			if value := recover(); value != nil {
				p := &Panic{Value: value, Stack: string(debug.Stack())}
				b.raise.CompareAndSwap(nil, new(func() { panic(p) }))
			} else if !returned && !b.aborted.Load() {
				b.raise.CompareAndSwap(nil, new(runtime.Goexit))
			}
			close(ended)
		}()
		f()
		returned = true
	}()
	return ended
}

// Abort ends the calling goroutine with a Goexit that is not raised again outside.
func (b *Bubble) Abort() {
	b.aborted.Store(true)
	runtime.Goexit()
}

// A Panic is a panic carried out of a bubble, with the stack that it would otherwise lose.
type Panic struct {
	Value any
	Stack string
}

func (p *Panic) Error() string { return brief.Text(fmt.Sprintf("%v\n\n%s", p.Value, p.Stack)) }

// Wait returns once every other goroutine in the bubble is parked.
func (b *Bubble) Wait() {
	synctest.Wait()
	b.waits.Add(1)
}

func (b *Bubble) exitError(recovered any) error {
	switch {
	case recovered == nil:
		return nil
	case strings.HasPrefix(fmt.Sprint(recovered), "deadlock:"):
		return b.leaks()
	default:
		return fmt.Errorf("enter a synctest bubble: %v", recovered)
	}
}
