package props

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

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

	view view
}

func (r *Result) add(v Violation) {
	if !slices.Contains(r.Invariants(), v.Invariant) {
		r.Violations = append(r.Violations, v)
	}
}

// A judge follows a world event by event. Each invariant has a file of its own.
type judge struct {
	world  *sim.World
	result *Result

	cluster *model.Cluster
	// previous has the spec before the last change, made at changedAt.
	previous  *model.Cluster
	changedAt time.Duration
	requests  []*request
	pods      map[string]*corev1.Pod
	claims    map[string]*corev1.PersistentVolumeClaim
	// doomed are the pods that have been told to go, and not replaced. Their processes no longer count.
	doomed     map[string]bool
	database   model.Database
	asOf       uint64 // the digest at which database was read
	lastLeader string
	faults     []fault
	gone       bool // the Cluster object is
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
}

func newJudge(plan Plan) *judge {
	return &judge{
		result:  &Result{Plan: plan, Counts: map[string]int{}},
		cluster: plan.Cluster,
		pods:    map[string]*corev1.Pod{},
		claims:  map[string]*corev1.PersistentVolumeClaim{},
		doomed:  map[string]bool{},
	}
}

func (j *judge) watch(w *sim.World) {
	j.world = w
	w.Observe(j.observe)
}

func (j *judge) finish() {
	j.result.Elapsed, j.result.Digest, j.result.end = j.world.Elapsed(), j.world.Digest(), j.view()
}

func (j *judge) observe(e sim.Entry) {
	j.chronicle(e)
	switch obj := cmp.Or(e.New, e.Old).(type) {
	case *model.Cluster:
		j.observeCluster(e, obj)
	case *model.OpsRequest:
		j.observeRequest(obj)
	case *corev1.Pod:
		j.observePod(e, obj)
	case *corev1.PersistentVolumeClaim:
		if spec, _ := j.cluster.ParseInstance(obj.Labels[model.LabelInstance]); spec != nil {
			if j.claims[obj.Name] = obj; e.New == nil {
				delete(j.claims, obj.Name)
			}
		}
	case nil:
		switch e.Verb {
		case sim.VerbPanic:
			j.violate(convergence, "%s panicked: %s\n%s", e.Actor, e.Detail, e.Stack)
		case sim.VerbFault:
			if e.ByOperator() {
				j.count("struck: " + e.Detail)
			}
		case sim.VerbDatabase, sim.VerbDestroy:
			j.observeDatabase(e)
		}
	}
}

func (j *judge) observeCluster(e sim.Entry, c *model.Cluster) {
	if c.UID != j.cluster.UID {
		return
	}
	if c.Generation != j.cluster.Generation {
		j.previous, j.changedAt = j.cluster, e.At
	}
	was := j.cluster
	j.gone = e.New == nil
	if j.cluster = c; !j.terminating() && c.Status.Phase == model.Running && c.Status.ObservedGeneration == c.Generation &&
		(was.Status.Phase != model.Running || was.Status.ObservedGeneration != c.Generation) {
		j.checkRunning()
	}
}

func (j *judge) observeRequest(latest *model.OpsRequest) {
	r := j.request(latest.Name)
	if r == nil {
		r = &request{OpsRequest: latest, createdAt: j.world.Elapsed(), leaderThen: j.lastLeader, existed: map[types.UID]bool{}, led: map[string]bool{}}
		for _, pod := range j.pods {
			r.existed[pod.UID] = true
		}
		for _, claim := range j.claims {
			r.existed[claim.UID] = true
		}
		j.requests = append(j.requests, r)
		j.noteLeaders()
	}
	was, is := r.Status.Phase, latest.Status.Phase
	r.OpsRequest, r.edited = latest, r.edited || is == model.OpsRunning
	if r.before == nil && (is == model.OpsCreating || is == model.OpsRunning) {
		r.before, r.startedAt = j.cluster, j.world.Elapsed()
		for _, other := range j.requests {
			if other != r && other.before != nil && !other.Status.Phase.Ended() {
				r.overlapped, other.overlapped = append(r.overlapped, other), append(other.overlapped, r)
			}
		}
	}
	if was.Ended() || !is.Ended() {
		return
	}
	j.count("request " + string(is))
	if is == model.OpsSucceed {
		j.checkSucceed(r)
	} else {
		j.checkGrounds(r)
	}
	r.endedAt = j.world.Elapsed()
}

func (j *judge) observePod(e sim.Entry, pod *corev1.Pod) {
	if spec, _ := j.cluster.ParseInstance(pod.Name); spec == nil || pod.Namespace != j.cluster.Namespace {
		return
	}
	if j.pods[pod.Name] = pod; e.New == nil {
		delete(j.pods, pod.Name)
	}
	switch e.Verb {
	case sim.VerbCreate:
		delete(j.doomed, pod.Name)
	case sim.VerbDelete:
		quorate := j.quorate()
		if j.doomed[pod.Name] = true; e.ByOperator() {
			j.checkAvailability(quorate, "deleting pod "+pod.Name)
		} else { // by the plan, a drain or the taint manager
			j.faults = append(j.faults, fault{verb: verbNamed("kill"), pods: []string{pod.Name}, from: e.At, until: e.At})
		}
	}
}

func (j *judge) observeDatabase(e sim.Entry) {
	// One event may make many entries, and all see the world as it left it.
	if j.asOf == j.world.Digest() {
		return
	}
	var quorate map[string]bool
	if e.ByOperator() {
		quorate = j.quorate()
	}
	j.noteHidden()
	before := j.database
	j.database, j.asOf = j.world.Database(j.cluster.Namespace, j.cluster.Name), j.world.Digest()
	j.chronicleMembers(before)
	j.noteLeaders()
	j.checkOneWriter()
	j.checkDurability(e)
	if e.ByOperator() {
		j.checkAvailability(quorate, "the command after which "+e.Subject+" "+e.Detail)
	}
}

func (j *judge) noteLeaders() {
	for _, m := range j.database.Members {
		if !m.Writable {
			continue
		}
		j.lastLeader = m.Pod
		for _, r := range j.requests {
			if !r.Status.Phase.Ended() {
				r.led[m.Pod] = true
			}
		}
	}
}

// terminating reports whether the cluster is deleted, and its policy lets it go.
func (j *judge) terminating() bool {
	return j.gone || j.cluster.DeletionTimestamp != nil && j.cluster.Spec.TerminationPolicy != model.DoNotTerminate
}

func (j *judge) checkAtRest() {
	if j.terminating() {
		return
	}
	j.checkNodeDrains()
	j.checkMembership()
	j.checkRoleLabels()
	j.checkStatusAtRest()
}

func (j *judge) count(what string) { j.result.Counts[what]++ }

func (j *judge) violate(invariant, format string, args ...any) {
	if !slices.Contains(j.result.Invariants(), invariant) {
		j.result.add(Violation{Invariant: invariant, At: j.world.Elapsed(), Message: fmt.Sprintf(format, args...), view: j.view()})
		j.tell("driftsim", "%s is broken", invariant)
	}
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

// componentOf returns the name of an instance's component.
func (j *judge) componentOf(instance string) string {
	if spec, _ := j.cluster.ParseInstance(instance); spec != nil {
		return spec.Name
	}
	return ""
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

func (j *judge) anyStopped() bool {
	return slices.ContainsFunc(j.cluster.Spec.Components, func(c model.ComponentSpec) bool { return c.Stop })
}
