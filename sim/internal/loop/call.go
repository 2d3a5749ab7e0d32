package loop

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
)

// ErrEnded answers a call that outlives its world.
var ErrEnded = errors.New("the simulated world has ended")

// The inbox takes work from goroutines, which may run side by side when their
// timers fall on one instant. Sorting it hides who came first.
type inbox struct {
	mu           sync.Mutex
	posts, spare []post
}

type post struct {
	key, tiebreak string
	run           func()
}

// Post runs f, holding the lock, once every goroutine is parked. Posts run in
// the order of their keys, and must not wake a goroutine. Any goroutine may call it.
func (l *Loop) Post(key string, f func()) { l.post(post{key: key, run: f}) }

func (l *Loop) post(p post) {
	l.inbox.mu.Lock()
	l.inbox.posts = append(l.inbox.posts, p)
	l.inbox.mu.Unlock()
	l.interrupt()
}

func (in *inbox) drain(l *Loop) {
	in.mu.Lock()
	posts := in.posts
	in.posts = in.spare[:0]
	in.mu.Unlock()
	slices.SortStableFunc(posts, func(a, b post) int {
		return cmp.Or(strings.Compare(a.key, b.key), strings.Compare(a.tiebreak, b.tiebreak))
	})
	for _, p := range posts {
		l.current = nil
		p.run()
	}
	clear(posts)
	in.spare = posts
}

// Call parks the calling goroutine, runs serve as an event of the named actor,
// and returns what serve passes to reply, then or in a later event. If ctx ends
// first, so does the call. The key orders the calls of one actor.
//
// A reply due at the instant of ctx's deadline always loses, because the loop
// lets goroutines run after each move of the clock.
func (l *Loop) Call(ctx context.Context, actor, key string, serve func(reply func(error))) error {
	replied := make(chan error, 1)
	l.post(post{actor, key, func() {
		l.Actor(actor).After(0, func() {
			if ctx.Err() == nil {
				serve(func(err error) { replied <- err })
			}
		})
	}})
	select {
	case err := <-replied:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-l.ended:
		return ErrEnded
	}
}
