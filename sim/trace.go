package sim

import (
	"runtime"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/kube"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/sqlconn"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// An Entry is one thing that happened in a world.
type Entry struct {
	At time.Duration
	// Actor is "user" for the callback, "operator/CONTROLLER/NAME" for a
	// reconcile, or a part of the cluster such as "scheduler" or "kubelet/POD".
	Actor string
	Verb  string
	// Subject is "Kind/name" for an object, and a pod's name for a statement or a database's change.
	Subject string
	Detail  string
	// Kind is that of the object, if the entry is a write to one. It is no part of the digest.
	Kind schema.GroupKind
	// Old and New are the object before and after a write. They must not be changed.
	Old, New client.Object
	// Heartbeat marks an update by the operator that does not disturb rest: one of nothing but
	// times, or of fields that it has rewritten 20 times running, a second or more apart.
	Heartbeat bool
	// Stack is where a reconcile panicked.
	Stack string
	// Callers are the operator's own frames in the write, statement or command that
	// did it, innermost first. They need [Config.Callers], and are no part of the digest.
	Callers []runtime.Frame
}

// The verbs of an [Entry].
const (
	VerbCreate   = "create"
	VerbUpdate   = "update"
	VerbDelete   = "delete" // an object was told to go, and perhaps went at once
	VerbRemove   = "remove" // one that had been told earlier has now gone
	VerbDestroy  = kube.VerbDestroy
	VerbDatabase = "database" // the state of a database changed
	VerbQuery    = sqlconn.VerbQuery
	VerbSQL      = sqlconn.VerbSQL
	VerbExec     = "exec"
	VerbFault    = loop.VerbFault
	VerbError    = host.VerbError
	VerbPanic    = host.VerbPanic
	// VerbForbidden has the right that a [Program] lacked as its subject.
	VerbForbidden = host.VerbForbidden
)

// ByOperator reports whether the operator did it.
func (e Entry) ByOperator() bool { return strings.HasPrefix(e.Actor, host.Actor) }

// IsChatter reports whether it wrote an Event or a Lease, which is no work on anything.
func (e Entry) IsChatter() bool { return e.Kind.Kind == "Event" || e.Kind.Kind == "Lease" }

func (e Entry) String() string {
	s := e.Actor + ": " + e.Verb + " " + e.Subject
	if e.Detail != "" {
		s += ": " + e.Detail
	}
	return s
}

// Observe calls f with everything that happens from now on. The world stands
// still meanwhile, as it was just after that event: f may read it but not wait.
func (w *World) Observe(f func(Entry)) { w.loop.Observe(func(e loop.Entry) { f(Entry(e)) }) }

// Digest returns a hash of everything that has happened, and when.
func (w *World) Digest() uint64 { return w.loop.Digest() }

func (w *World) record(c store.Change) {
	e := loop.Entry{Actor: w.loop.Acting(), Verb: VerbUpdate, Kind: c.Kind.GroupKind(), Subject: c.Kind.Kind + "/" + c.Object().GetName(), Old: c.Old, New: c.New}
	switch {
	case c.Old == nil:
		e.Verb = VerbCreate
	case c.Old.GetDeletionTimestamp() == nil && (c.New == nil || c.New.GetDeletionTimestamp() != nil):
		e.Verb = VerbDelete
	case c.New == nil:
		e.Verb = VerbRemove
	}
	byOperator := Entry(e).ByOperator()
	w.noteGaps(c, byOperator)
	switch {
	case Entry(e).IsChatter() || w.onSchedule(c) && !byOperator && e.Actor != user:
		w.loop.Record(e)
	case byOperator && e.Verb == VerbUpdate && w.heartbeats.Is(c):
		e.Heartbeat = true
		w.loop.Record(e)
	default:
		w.loop.RecordChange(e)
	}
}

// onSchedule reports whether the object is a CronJob or descends from one. A world rests between their runs.
func (w *World) onSchedule(c store.Change) bool {
	obj := c.Object()
	if c.Old == nil && (c.Kind.Kind == "CronJob" || len(w.scheduled) > 0) {
		owner := metav1.GetControllerOfNoCopy(obj)
		if c.Kind.Kind == "CronJob" || owner != nil && w.scheduled[owner.UID] {
			w.scheduled[obj.GetUID()] = true
		}
	}
	return len(w.scheduled) > 0 && w.scheduled[obj.GetUID()]
}
