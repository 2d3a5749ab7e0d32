package props

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

const (
	membership     = "membership"
	oneWriter      = "one-writer"
	durability     = "durability"
	availability   = "availability"
	truthfulStatus = "truthful-status"
	convergence    = "convergence"
)

// A Violation is the breach of one invariant.
type Violation struct {
	Invariant string
	At        time.Duration
	Message   string

	view  view
	blame blame
}

func (r *Result) add(v Violation) {
	if !slices.Contains(r.Invariants(), v.Invariant) {
		r.Violations = append(r.Violations, v)
	}
}

// A judge follows a world event by event. Each invariant has a file of its own.
type judge struct {
	world    *sim.World
	result   *Result
	scenario Scenario
	history  *history // nil in a lean run

	// subject is the latest of the plan's resource. If that is a Cluster, so is cluster; otherwise it is nil.
	subject client.Object
	cluster *model.Cluster
	deleted bool // the subject has been, though it may have been made again
	// previous has the spec before the last change, made at changedAt.
	previous  *model.Cluster
	changedAt time.Duration
	requests  []*request
	pods      map[string]*corev1.Pod
	claims    map[string]*corev1.PersistentVolumeClaim
	// warnings has the latest Warning event of each pod.
	warnings map[types.UID]string
	// services are those that the spec has ever asked for, nil while they do not exist.
	services map[string]*corev1.Service
	// doomed are the pods that have been told to go, and not replaced. Their processes no longer count.
	doomed     map[string]bool
	database   model.Database
	asOf       uint64 // the digest at which database was read
	lastLeader string
	// leaderless has the times in which no member took writes, but for one that has yet to end.
	leaderless   []spell
	leaderlessAt time.Duration
	faults       []fault
	drains       map[string]int // counts those of each node
	// wounds has the fault that took a disk from each group that has not been whole since.
	wounds    map[string]string
	upgraded  bool            // a version in the spec has changed
	journaled map[string]bool // the instances that have ever kept the journal
	crowded   bool            // a pod has found no node with room
	gone      bool            // the subject is
	heard     bool            // the operator has done something
	panicked  bool
	finished  bool
	// doubt, if set, is asked about each breach, and reports whether it is not to count.
	doubt func(invariant, message string) bool
}

// A request is an OpsRequest, and what the world was like when it was made and started.
type request struct {
	*model.OpsRequest
	createdAt, startedAt, endedAt time.Duration
	existed                       map[types.UID]bool // the pods and claims
	before                        *model.Cluster     // nil until it starts
	led                           map[string]bool    // the members that have led while it was open
	leaderThen                    string             // the last to lead before it was made
	edited                        bool               // it got as far as Running
	overlapped                    []*request         // those that ran at the same time
	disturbedAt                   time.Duration      // when the user last edited the Cluster while it was open; zero if never
}

func newJudge(s Scenario, plan Plan) *judge {
	return &judge{
		result:    &Result{Plan: plan, Counts: map[string]int{}, served: s.served()},
		scenario:  s,
		subject:   plan.subject(),
		cluster:   plan.Cluster,
		pods:      map[string]*corev1.Pod{},
		claims:    map[string]*corev1.PersistentVolumeClaim{},
		doomed:    map[string]bool{},
		services:  map[string]*corev1.Service{},
		warnings:  map[types.UID]string{},
		journaled: map[string]bool{},
		drains:    map[string]int{},
		wounds:    map[string]string{},
	}
}

func (j *judge) watch(w *sim.World) {
	j.world = w
	w.Observe(j.observe)
}

func (j *judge) finish() {
	if j.finished {
		return
	}
	j.finished = true
	j.countRun()
	j.keepScene()
	j.result.Elapsed, j.result.Digest, j.result.end = j.world.Elapsed(), j.world.Digest(), j.view()
}

func (j *judge) checkAtRest() {
	if j.terminating() {
		return
	}
	j.checkNodeDrains()
	j.checkFailover()
	if j.cluster == nil {
		j.checkPods()
		return
	}
	j.checkMembership()
	j.checkRoleLabels()
	j.checkStatusAtRest()
}

func (j *judge) count(what string) { j.result.Counts[what]++ }

// violate reports whether the breach counts, which a known one does not.
func (j *judge) violate(invariant, format string, args ...any) bool {
	message := fmt.Sprintf(format, args...)
	if j.known(invariant, message) || j.doubt != nil && j.doubt(invariant, message) {
		return false
	}
	if !slices.Contains(j.result.Invariants(), invariant) {
		j.result.add(Violation{Invariant: invariant, At: j.world.Elapsed(), Message: message, view: j.view(), blame: j.blame(invariant, message)})
		j.tell("driftsim", "%s is broken", invariant)
	}
	return true
}

func (j *judge) request(name string) *request {
	for _, r := range j.requests {
		if r.Name == name {
			return r
		}
	}
	return nil
}

func (j *judge) openRequest() *request {
	for _, r := range j.requests {
		if !r.Status.Phase.Ended() {
			return r
		}
	}
	return nil
}

// sorted returns instance names by component and ordinal, each once.
func (j *judge) sorted(names []string) []string {
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(j.componentOf(a), j.componentOf(b)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
	return slices.Compact(names)
}

func (j *judge) podsOf(component string) []string {
	return j.sorted(slices.DeleteFunc(slices.Collect(maps.Keys(j.pods)), func(name string) bool { return j.componentOf(name) != component }))
}
