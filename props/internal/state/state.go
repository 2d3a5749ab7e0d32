// Package state follows a world, and knows what is true of one resource in it: its
// objects, its database and the faults that have struck. It gives no verdicts.
package state

import (
	"cmp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// A Shape is what one sort of resource says about its pods. It answers for the present moment.
type Shape interface {
	// Component returns "" for a pod that is no instance of the resource.
	Component(pod string) string
	// Wanted returns the instances that the spec asks for, if it names them.
	Wanted() (instances []string, known bool)
	// Stopped reports whether the spec has stopped a component or, given "", any.
	Stopped(component string) bool
	// Tolerant reports whether a group is meant to survive one loss, if that can be told yet.
	Tolerant(model.Group) (tolerant, known bool)
	// Outdated reports whether a pod asks nodes for what the spec no longer does.
	Outdated(*corev1.Pod) bool
	// Terminating reports whether the resource is deleted, and no policy holds it.
	Terminating() bool
	// KeepsData reports whether the user has yet to give the data up.
	KeepsData() bool
	DatabaseName() string
	// Requests returns the objects by which users have asked for something.
	Requests() []client.Object
	// Says returns what the resource or a request says of itself, and false for any other object.
	Says(client.Object) (Saying, bool)
}

// A Saying is a status, for reports.
type Saying struct {
	Phase, Text string
	// News is the timeline's line for reaching the phase, if that is worth one.
	News string
	// Well means running or succeeded, and Open that a request has yet to end.
	Well, Open bool
}

// A State is a world as of its latest entry.
type State struct {
	World *sim.World
	Shape Shape
	// Entries counts them, so it is also the number of the latest.
	Entries int
	// Rests counts the times that the world has come to rest, the last at RestedAt. AtRest holds while it is being judged there.
	Rests    int
	RestedAt time.Duration
	AtRest   bool
	// Restless is why the last wait for rest failed, if it did.
	Restless error

	Subject
	Inventory
	Data

	Faults []Fault
	// Drains counts those of each node.
	Drains map[string]int
	// Warnings has the latest Warning event of each object.
	Warnings map[types.UID]*corev1.Event

	OperatorActed bool
	// OperatorWorked means that it has touched more than its resource.
	OperatorWorked bool
	// AskedStandIn means that it has had an answer from a container that runs no model.
	AskedStandIn bool
	// Heartbeats counts the writes that it has made on a timer alone.
	Heartbeats  int
	LackedRoom  bool
	stirredAt   time.Duration // when anyone but the operator last did something
	warnedAt    time.Duration // when the resource last got a Warning
	warnedAfter int           // so many of the user's updates
}

// New returns the state of a world in which subject is yet to be created. Shape is for the caller to set.
func New(w *sim.World, subject client.Object, kind string) *State {
	return &State{
		World: w, Drains: map[string]int{}, Warnings: map[types.UID]*corev1.Event{},
		Subject: newSubject(subject, kind), Inventory: newInventory(), Data: newData(),
	}
}

// Now returns the age of the world.
func (s *State) Now() time.Duration { return s.World.Elapsed() }

// Observe takes in an entry.
func (s *State) Observe(e sim.Entry) {
	s.Entries++
	s.Before, s.Refreshed = s.Database, false
	s.observeActor(e)
	switch obj := cmp.Or(e.New, e.Old).(type) {
	case nil:
		s.observeFault(e)
		s.observeDatabase(e)
	case *corev1.Event:
		s.observeEvent(obj)
	default:
		if s.Is(obj) {
			s.observeSubject(e, obj)
		} else {
			s.observeObject(e, obj)
		}
	}
}

func (s *State) observeEvent(event *corev1.Event) {
	if event.Type != corev1.EventTypeWarning {
		return
	}
	s.Warnings[event.InvolvedObject.UID] = event
	if event.InvolvedObject.UID == s.Resource.GetUID() {
		s.warnedAt, s.warnedAfter = s.Now(), len(s.Earlier)
	}
}

func (s *State) observeActor(e sim.Entry) {
	if !e.ByOperator() {
		s.stirredAt = e.At
		return
	}
	s.OperatorActed = true
	if e.Heartbeat && e.At > s.stirredAt+time.Second/2 {
		s.Heartbeats++
	}
	if e.Verb == sim.VerbSQL || e.Verb == sim.VerbExec || e.Verb == sim.VerbHTTP {
		s.OperatorWorked, s.AskedStandIn = true, s.AskedStandIn || !s.Database.Member(e.Subject).Running
	}
}

// ByUser reports whether the plan did it, or an action of the user's.
func ByUser(e sim.Entry) bool { return e.Actor == "user" }

// ForOperator reports whether the operator did it, or a controller of Kubernetes that carries out its orders.
func ForOperator(e sim.Entry) bool {
	switch e.Actor {
	case "statefulset-controller", "replicaset-controller", "deployment-controller", "daemonset-controller", "job-controller", "cronjob-controller", "garbage-collector":
		return true
	}
	return e.ByOperator()
}

// A Ref names an object, or a replication group of the database.
type Ref struct {
	Group, Kind, Namespace, Name string
}

func (r Ref) String() string { return r.Kind + "/" + r.Name }

// Compare orders refs.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(strings.Compare(r.Kind, other.Kind), strings.Compare(r.Name, other.Name),
		strings.Compare(r.Namespace, other.Namespace), strings.Compare(r.Group, other.Group))
}

// RefOf returns the object that an entry wrote.
func RefOf(e sim.Entry) Ref {
	obj := cmp.Or(e.New, e.Old)
	return Ref{e.Kind.Group, e.Kind.Kind, obj.GetNamespace(), obj.GetName()}
}

// The kinds that rules single out.
const (
	KindPod   = "Pod"
	KindClaim = "PersistentVolumeClaim"
	// KindGroup is that of a replication group.
	KindGroup = "group"
)

// PodRef returns the ref of an instance, which may have no pod.
func (s *State) PodRef(name string) Ref {
	if pod := s.Pods[name]; pod != nil {
		return Ref{Kind: KindPod, Namespace: pod.Namespace, Name: name}
	}
	return Ref{Kind: KindPod, Namespace: s.Ref.Namespace, Name: name}
}

// GroupRef returns that of a replication group.
func GroupRef(g model.Group) Ref { return Ref{Kind: KindGroup, Name: g.Name} }
