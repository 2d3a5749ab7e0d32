package loop

import (
	"encoding/binary"
	"hash"
	"hash/fnv"
	"runtime"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/uid"
)

// An Entry is one thing that happened. Package sim documents it as Entry.
type Entry struct {
	At        time.Duration
	Actor     string
	Verb      string
	Subject   string
	Detail    string
	Kind      schema.GroupKind
	Old, New  client.Object
	Heartbeat bool
	Stack     string
	Callers   []runtime.Frame
}

// VerbFault is the verb of a fault that begins, strikes or heals.
const VerbFault = "fault"

type trace struct {
	digest    hash.Hash64
	scratch   []byte
	observers []func(Entry)
	unseen    []unseen
	changed   bool
	changes   int
	callers   []runtime.Frame
	writes    int
	showing   *unseen // to the observers
}

// An unseen entry waits for the observers, with the count of writes when it was made.
type unseen struct {
	Entry
	writes int
}

// CountWrite counts a write by the operator, before it is served.
func (l *Loop) CountWrite() { l.writes++ }

// Writes returns that count. An observer gets it as of its entry, since one event may hold several writes.
func (l *Loop) Writes() int {
	if l.showing != nil {
		return l.showing.writes
	}
	return l.writes
}

// Acting returns the name of the actor whose event is running, if there is one.
func (l *Loop) Acting() string {
	if l.current == nil {
		return ""
	}
	return l.current.name
}

// From runs f, and gives each entry that it records these callers.
func (l *Loop) From(callers []runtime.Frame, f func()) {
	l.callers = callers
	f()
	l.callers = nil
}

// Record adds e to the trace, by default as the doing of the actor whose event
// is running. It does not disturb a world's rest.
func (l *Loop) Record(e Entry) { l.record(e) }

// RecordChange is Record for a change of state, which does.
func (l *Loop) RecordChange(e Entry) { l.lastChange, l.changes = l.record(e), l.changes+1 }

// Changes counts the calls of RecordChange.
func (l *Loop) Changes() int { return l.changes }

func (l *Loop) record(e Entry) Entry {
	e.At, e.Callers = l.Now(), l.callers
	if e.Actor == "" {
		e.Actor = l.Acting()
	}
	e.Actor, e.Subject, e.Detail = uid.Canonical(e.Actor), uid.Canonical(e.Subject), uid.Canonical(e.Detail)
	if l.digest == nil {
		l.digest = fnv.New64a()
	}
	l.scratch = binary.BigEndian.AppendUint64(l.scratch[:0], uint64(e.At))
	for _, s := range [...]string{e.Actor, e.Verb, e.Subject, e.Detail} {
		l.scratch = append(append(l.scratch, s...), 0)
	}
	l.digest.Write(l.scratch)
	l.changed = true
	if len(l.observers) > 0 {
		l.unseen = append(l.unseen, unseen{e, l.writes})
	}
	return e
}

// Digest returns a hash of the trace so far.
func (l *Loop) Digest() uint64 {
	if l.digest == nil {
		return 0
	}
	return l.digest.Sum64()
}

// Observe calls f with each later entry, after the event that made it and
// before the next, without the lock.
func (l *Loop) Observe(f func(Entry)) { l.observers = append(l.observers, f) }

// notify serves the observers, and reports whether anything was recorded since it last ran.
func (l *Loop) notify() bool {
	// An observer may itself add entries.
	for i := 0; i < len(l.unseen); i++ {
		l.showing = &l.unseen[i]
		for _, f := range l.observers {
			f(l.showing.Entry)
		}
	}
	l.showing = nil
	clear(l.unseen)
	changed := l.changed
	l.unseen, l.changed = l.unseen[:0], false
	return changed
}
