package bubble

// A door lets goroutines in a bubble start others outside it. Its channels were made outside.
type door struct {
	errands chan func()
	started chan (<-chan struct{})
}

// Outside is [Bubble.Go] for a goroutine outside the bubble, which has the real
// clock and may use sockets. f must not touch a channel or a timer made inside.
// Whoever waits for it stops the virtual clock, and should call [Bubble.Excuse].
func (b *Bubble) Outside(f func()) <-chan struct{} {
	b.door.errands <- f
	return <-b.door.started
}

// Excuse keeps the bubble from being called stuck until end is called.
func (b *Bubble) Excuse() (end func()) {
	b.excuses.Add(1)
	return func() {
		b.waits.Add(1)
		b.excuses.Add(-1)
	}
}
