package bubble

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

func TestTimeIsVirtual(t *testing.T) {
	var slept time.Duration
	err := Run(t.Context(), func(*Bubble) {
		start := time.Now()
		time.Sleep(1000 * time.Hour)
		slept = time.Since(start)
	})
	if err != nil || slept != 1000*time.Hour {
		t.Fatalf("slept %v, error %v", slept, err)
	}
}

func TestPanicIsRaisedOutsideWithItsStack(t *testing.T) {
	defer func() {
		p, _ := recover().(*Panic)
		if p == nil || p.Value != "boom" || !strings.Contains(p.Stack, "bubble_test.go") {
			t.Fatalf("recovered %v", p)
		}
	}()
	_ = Run(t.Context(), func(b *Bubble) { <-b.Go(func() { panic("boom") }) })
}

func TestSkipAndFatalEndTheCaller(t *testing.T) {
	var inner *testing.T
	t.Run("inner", func(t *testing.T) {
		inner = t
		_ = Run(t.Context(), func(*Bubble) { t.SkipNow() }) // a Goexit, as in FailNow
		t.Error("Run returned")
	})
	if !inner.Skipped() {
		t.Fatal("the inner test was not skipped")
	}
}

func TestAbortEndsOnlyItsGoroutine(t *testing.T) {
	if err := Run(t.Context(), func(b *Bubble) { <-b.Go(b.Abort) }); err != nil {
		t.Fatal(err)
	}
}

func TestLeakIsNamed(t *testing.T) {
	err := Run(t.Context(), func(*Bubble) { go func() { <-make(chan int) }() })
	if !errors.Is(err, ErrLeak) || !strings.Contains(err.Error(), "TestLeakIsNamed") {
		t.Fatalf("got %v", err)
	}
}

func TestUnparkableWaitIsNamed(t *testing.T) {
	var held sync.Mutex
	held.Lock()
	defer held.Unlock()
	outside := make(chan struct{})
	defer close(outside)
	pipe, end, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = end.Close() }()
	for state, block := range map[string]func(){
		"sim.Transport":   func() { _, _ = pipe.Read(make([]byte, 1)) },
		"sync.Mutex.Lock": held.Lock,
		"chan receive":    func() { <-outside },
	} {
		err := run(t.Context(), func(b *Bubble) {
			go block()
			b.Wait()
		}, 20*time.Millisecond)
		if !errors.Is(err, ErrStuck) || !strings.Contains(err.Error(), state) {
			t.Errorf("%s: got %v", state, err)
		}
	}
}

func TestWaitingForWorkInAnotherWorldIsNotStuck(t *testing.T) {
	var once sync.Once
	began := make(chan struct{})
	load := func() {
		once.Do(func() {
			close(began)
			for start := time.Now(); time.Since(start) < 200*time.Millisecond; {
				runtime.Gosched()
			}
		})
	}
	go load()
	<-began
	if err := run(t.Context(), func(b *Bubble) {
		go load()
		b.Wait()
	}, 20*time.Millisecond); err != nil {
		t.Fatal(err)
	}
}

func TestHandleErrorDoesNotSleep(t *testing.T) {
	var slept time.Duration
	err := Run(t.Context(), func(*Bubble) {
		start := time.Now()
		utilruntime.HandleError(errors.New("an error that this test expects"))
		slept = time.Since(start)
	})
	if err != nil || slept != 0 {
		t.Fatalf("slept %v, error %v", slept, err)
	}
}

func TestWaitingForTheOutsideIsExcused(t *testing.T) {
	var inside, outside time.Time
	err := run(t.Context(), func(b *Bubble) {
		defer b.Excuse()()
		<-b.Outside(func() {
			time.Sleep(200 * time.Millisecond)
			outside = time.Now()
		})
		inside = time.Now()
	}, 10*time.Millisecond)
	if err != nil || !outside.After(inside.AddDate(1, 0, 0)) {
		t.Fatalf("got %v, with the clocks at %v inside and %v outside", err, inside, outside)
	}
}

func TestQueuingForALockWithOtherWorldsIsNotStuck(t *testing.T) {
	var mu sync.Mutex
	var worlds sync.WaitGroup
	ticks := make(chan struct{})
	go func() {
		for range 6 {
			time.Sleep(100 * time.Millisecond)
			ticks <- struct{}{}
		}
	}()
	compute := func() {
		defer mu.Unlock()
		for {
			select {
			case <-ticks:
				return
			default:
				runtime.Gosched()
			}
		}
	}
	for range 6 {
		worlds.Go(func() {
			err := Run(t.Context(), func(b *Bubble) {
				b.Go(func() {
					mu.Lock()
					go compute()
				})
				b.Wait()
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	worlds.Wait()
}
