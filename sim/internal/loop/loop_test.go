package loop

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/driftsim/driftsim/sim/internal/bubble"
)

func drive(t *testing.T, seed uint64, driver func(*Loop)) (err error) {
	t.Helper()
	if leak := bubble.Run(t.Context(), func(b *bubble.Bubble) {
		l := New(b, seed)
		err = l.Run(func() { driver(l) })
	}); leak != nil {
		t.Fatal(leak)
	}
	return err
}

func TestTimersAtOneInstantRunInSeededOrder(t *testing.T) {
	order := func(seed uint64) (names []string) {
		_ = drive(t, seed, func(l *Loop) {
			var calls sync.WaitGroup
			for _, name := range []string{"a", "b", "c", "d", "e", "f"} {
				calls.Go(func() {
					time.Sleep(time.Second)
					_ = l.Call(context.Background(), "shared", name, func(reply func(error)) {
						names = append(names, name)
						reply(nil)
					})
				})
			}
			calls.Wait()
		})
		return names
	}
	first := order(1)
	for range 100 {
		if again := order(1); !slices.Equal(again, first) {
			t.Fatalf("one seed gave %v and %v", first, again)
		}
	}
	if other := order(2); len(first) != 6 || slices.Equal(other, first) {
		t.Fatalf("two seeds gave %v and %v", first, other)
	}
}

func TestReplyAtTheDeadlineLoses(t *testing.T) {
	for seed := range uint64(100) {
		_ = drive(t, seed, func(l *Loop) {
			ctx, cancel := context.WithTimeout(context.Background(), time.Second)
			defer cancel()
			err := l.Call(ctx, "caller", "", func(reply func(error)) { l.Actor("server").After(time.Second, func() { reply(nil) }) })
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("seed %d: got %v", seed, err)
			}
		})
	}
}

func TestActorsDoNotShareRandomness(t *testing.T) {
	var alone, accompanied uint64
	_ = drive(t, 1, func(l *Loop) { alone = l.Actor("a").Uint64() })
	_ = drive(t, 1, func(l *Loop) { l.Actor("b").Uint64(); accompanied = l.Actor("a").Uint64() })
	if alone != accompanied {
		t.Fatal("a draw by one actor changed another's")
	}
}

func TestRestWaitsForWorkAndOutlastsPolls(t *testing.T) {
	_ = drive(t, 1, func(l *Loop) {
		l.Do("test", func() {
			a := l.Actor("a")
			a.After(time.Hour, func() { l.RecordChange(Entry{}) })
			var poll func()
			poll = func() { a.Poll(10*time.Minute, poll) }
			poll()
		})
		met, _ := l.Wait(Wait{Limit: 24 * time.Hour, Quiet: time.Minute})
		if want := 70*time.Minute + time.Second; !met || l.Now() != want {
			t.Errorf("at rest: %v, after %v; want %v", met, l.Now(), want)
		}
	})
}

func TestDriverThatBlocksForEverFails(t *testing.T) {
	if err := drive(t, 1, func(l *Loop) { <-l.ended }); err == nil {
		t.Fatal("no error")
	}
}
