package state

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/sim"
)

// A FaultKind is what is known of one verb's faults.
type FaultKind struct {
	Name   string
	Traits Traits
	// Blocks reports whether the fault is holding its pod back, and Cause is a word that would say so.
	Blocks func(*corev1.Pod) bool
	Cause  string
	// Lingers is how long the fault goes on acting once it has healed.
	Lingers time.Duration
}

// Traits say how a fault acts.
type Traits uint

// The traits.
const (
	Sudden          Traits = 1 << iota // it harms its pod the moment that it begins
	Latent                             // it does nothing until its pod is next stopped or started
	DownsNode                          // it takes out the pod's whole node
	Partitions                         // it parts members, none of which can tell who is cut off
	HidesMember                        // the operator cannot ask the member anything
	Wipes                              // it destroys a disk
	BlocksExpansion                    // volumes cannot grow
	HitsOperator                       // it strikes the operator, and nothing else
	StalesOperator                     // it keeps the operator from seeing the present
	HitsCache                          // it strikes the cache that the world gives a hosted operator
	Rewinds                            // it shows the operator the past, once it heals
)

// Has reports whether the kind has any of the traits.
func (k *FaultKind) Has(t Traits) bool { return k.Traits&t != 0 }

// Kill is the kind of any deletion of a pod that is not the operator's.
var Kill = &FaultKind{Name: "kill", Traits: Sudden}

// A Fault is the record of one that happened.
type Fault struct {
	*FaultKind
	Pods []string // those that it struck
	Node string
	Interval
	hidden time.Duration // the last moment at which nothing showed it
}

// Blinds reports whether its interval is one in which the operator may not see the present.
func (f Fault) Blinds() bool { return f.Has(StalesOperator) && (!f.Has(Rewinds) || f.Until != Forever) }

// An Interval is a stretch of a run.
type Interval struct{ From, Until time.Duration }

// Forever is the end of a fault that is held.
const Forever = time.Duration(math.MaxInt64)

// Window is how long a fault may go unnoticed: Kubernetes' probes and the databases' heartbeats
// call a dead member alive for up to 20 s, and the operator needs a poll after that.
const Window, poll = 30 * time.Second, 10 * time.Second

func (s *State) observeFault(e sim.Entry) {
	switch node := strings.TrimPrefix(e.Subject, "Node/"); {
	case e.Verb != sim.VerbFault:
		return
	case e.Detail == "drain":
		s.Drains[node]++
	case e.Detail == "end of drain" && s.Drains[node] > 1:
		s.Drains[node]--
	case e.Detail == "end of drain":
		delete(s.Drains, node)
	}
}

// FaultSince returns the name of a fault that has acted since then and that matches, or "".
func (s *State) FaultSince(then time.Duration, matches func(Fault) bool) string {
	for _, f := range s.Faults {
		if f.Until >= then && matches(f) {
			return f.Name
		}
	}
	return ""
}

// ActiveFault returns the name of a fault that acts now, or "".
func (s *State) ActiveFault() string {
	if len(s.Drains) > 0 {
		return "drain"
	}
	return s.FaultSince(s.Now()+1, func(f Fault) bool { return !f.Has(Rewinds) })
}

// Blinded reports whether a fault keeps the operator from seeing the present.
func (s *State) Blinded() bool {
	return s.FaultSince(s.Now()+1, func(f Fault) bool { return f.Has(StalesOperator) && !f.Has(Rewinds) }) != ""
}

// Unnoticed returns a fault that has struck one of the pods, and that the operator cannot be expected to have seen, or "".
func (s *State) Unnoticed(pods []string) string {
	s.noteHidden()
	// The window does not run while there is no leader to miss heartbeats, or while the operator is blind.
	since, pauses := s.Now()-Window, slices.Clone(s.leaderless)
	for _, f := range s.Faults {
		if f.Blinds() {
			pauses = append(pauses, f.Interval)
		}
	}
	slices.SortFunc(pauses, func(a, b Interval) int { return cmp.Compare(b.Until, a.Until) })
	for _, pause := range pauses {
		if pause.Until >= since {
			since = min(since, pause.From-Window)
		}
	}
	for _, f := range slices.Backward(s.Faults) {
		struck := slices.ContainsFunc(f.Pods, func(pod string) bool { return slices.Contains(pods, pod) })
		if f.Has(Sudden) && struck && max(f.From, f.hidden+poll-Window) >= since {
			return f.Name
		}
	}
	return ""
}

// noteHidden finds the members that are stopped or cut off, and that both Kubernetes and the
// database still call healthy. With no leader to miss heartbeats, that outlasts the window.
func (s *State) noteHidden() {
	for i, f := range s.Faults {
		if f.Has(DownsNode|Partitions) && f.Until > s.Now() && slices.ContainsFunc(f.Pods, func(name string) bool {
			return Ready(s.Pods[name]) && (f.Has(Partitions) || s.Pods[name].Spec.NodeName == f.Node) && s.Database.Member(name).Alive
		}) {
			s.Faults[i].hidden = s.Now()
		}
	}
}
