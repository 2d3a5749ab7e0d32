// Package gap counts what an operator asks of a world that is not modelled.
package gap

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A Gap is one thing that is not modelled. Package sim documents it as Gap.
type Gap struct {
	What    string
	Count   int
	Refused bool
}

// A refusal is an error that a real cluster would not have given.
type refusal struct {
	error
	what    string
	counted atomic.Bool // it may pass several places that count
}

func (r *refusal) Unwrap() error { return r.error }

// Refusal returns err, marked as owed to the lack of what.
func Refusal(what string, err error) error { return &refusal{error: err, what: what} }

// A Log holds the gaps of one world. Any goroutine may use it. A nil Log counts nothing.
type Log struct {
	mu   sync.Mutex
	gaps map[string]Gap
}

// Note counts err if it wraps a [Refusal], and returns it.
func (l *Log) Note(err error) error {
	r, ok := errors.AsType[*refusal](err)
	if ok && !r.counted.Swap(true) {
		l.add(r.what, true)
	}
	return err
}

// Refused counts a call that failed for the lack of what.
func (l *Log) Refused(what string) { l.add(what, true) }

// StoodIn counts something that seemed to work.
func (l *Log) StoodIn(what string) { l.add(what, false) }

func (l *Log) add(what string, refused bool) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.gaps == nil {
		l.gaps = map[string]Gap{}
	}
	l.gaps[what] = Gap{what, l.gaps[what].Count + 1, refused}
}

// All returns the gaps in order.
func (l *Log) All() []Gap {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.SortedFunc(maps.Values(l.gaps), func(a, b Gap) int { return strings.Compare(a.What, b.What) })
}
