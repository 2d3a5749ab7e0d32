package props

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

func (j *judge) observe(e sim.Entry) {
	if j.finished {
		return
	}
	j.heard = j.heard || e.ByOperator()
	if j.history != nil {
		j.remember(e)
		defer j.history.leave()
	}
	j.chronicle(e)
	defer j.checkOwn(false)
	obj := cmp.Or(e.New, e.Old)
	if obj != nil && obj.GetUID() == j.subject.GetUID() {
		j.subject, j.gone, j.deleted = obj, e.New == nil, j.deleted || e.Verb == sim.VerbDelete
	}
	switch obj := obj.(type) {
	case *model.Cluster:
		if j.cluster != nil && obj == j.subject {
			j.observeCluster(e, obj)
		}
	case *model.OpsRequest:
		if j.cluster != nil {
			j.observeRequest(obj)
		}
	case *corev1.Pod:
		j.observePod(e, obj)
	case *corev1.PersistentVolumeClaim:
		if j.componentOf(obj.Labels[model.LabelInstance]) != "" && obj.Namespace == j.subject.GetNamespace() {
			if j.claims[obj.Name] = obj; e.New == nil {
				delete(j.claims, obj.Name)
			}
		}
	case *corev1.Event:
		if obj.Type == corev1.EventTypeWarning {
			j.warnings[obj.InvolvedObject.UID] = obj.Message
		}
	case *corev1.Service:
		if _, asked := j.services[obj.Name]; asked {
			j.services[obj.Name], _ = e.New.(*corev1.Service)
		}
	case nil:
		switch e.Verb {
		case sim.VerbPanic:
			j.panicked = true
			j.violate(convergence, "%s panicked: %s\n%s", e.Actor, e.Detail, e.Stack)
		case sim.VerbFault:
			j.observeFault(e)
			j.observeDatabase(e) // a partition changes who could commit
		case sim.VerbDatabase, sim.VerbDestroy:
			j.observeDatabase(e)
		}
	}
}

func (j *judge) observeFault(e sim.Entry) {
	switch node := strings.TrimPrefix(e.Subject, "Node/"); {
	case e.ByOperator():
		j.count("struck: " + e.Detail)
	case e.Detail == "drain":
		j.drains[node]++
	case e.Detail == "end of drain":
		if j.drains[node]--; j.drains[node] == 0 {
			delete(j.drains, node)
		}
	}
}

func (j *judge) observeCluster(e sim.Entry, c *model.Cluster) {
	if c.Generation != j.cluster.Generation {
		j.previous, j.changedAt = j.cluster, e.At
		for _, spec := range c.Spec.Components {
			was := j.previous.Spec.Component(spec.Name)
			j.upgraded = j.upgraded || was != nil && was.Version != spec.Version
			if !e.ByOperator() && !equality.Semantic.DeepEqual(was, &spec) {
				j.disturb(spec.Name)
			}
		}
	}
	for _, spec := range c.Spec.Components {
		for _, service := range spec.Services {
			if name := c.ServiceName(spec.Name, service.Name); j.services[name] == nil {
				j.services[name] = nil
			}
		}
	}
	was := j.cluster
	if j.cluster = c; !j.terminating() && c.Status.Phase == model.Running && c.Status.ObservedGeneration == c.Generation &&
		(was.Status.Phase != model.Running || was.Status.ObservedGeneration != c.Generation) {
		j.checkRunning()
	}
}

// disturb notes that the user has edited a component under its open requests.
func (j *judge) disturb(component string) {
	for _, r := range j.requests {
		if !r.Status.Phase.Ended() && slices.ContainsFunc(r.Spec.Targets(j.cluster), func(ops model.ComponentOps) bool { return ops.Name == component }) {
			r.disturbedAt = j.world.Elapsed()
		}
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
	r.OpsRequest, r.edited = latest, r.edited || is == model.OpsRunning || is == model.OpsCancelling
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
	switch is {
	case model.OpsSucceed:
		j.checkSucceed(r)
	case model.OpsCancelled:
		j.checkCancelled(r)
	default:
		j.checkGrounds(r)
	}
	r.endedAt = j.world.Elapsed()
}

func (j *judge) observePod(e sim.Entry, pod *corev1.Pod) {
	if j.componentOf(pod.Name) == "" || pod.Namespace != j.subject.GetNamespace() {
		return
	}
	if j.pods[pod.Name] = pod; e.New == nil {
		delete(j.pods, pod.Name)
	}
	j.crowded = j.crowded || strings.Contains(whyUnschedulable(pod), "Insufficient")
	switch e.Verb {
	case sim.VerbCreate:
		delete(j.doomed, pod.Name)
	case sim.VerbDelete:
		quorate := j.quorate()
		if j.doomed[pod.Name] = true; e.ByOperator() || e.Actor == "statefulset-controller" { // which acts for the operator
			j.checkAvailability(quorate, "deleting pod "+pod.Name)
		} else { // by the plan, a drain or the taint manager
			j.faults = append(j.faults, fault{verb: verbNamed("kill"), pods: []string{pod.Name}, spell: spell{e.At, e.At}})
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
	j.database, j.asOf = j.groundTruth(), j.world.Digest()
	j.chronicleMembers(before)
	j.rememberAnswers()
	if was, is := led(before), led(j.database); was && !is {
		j.leaderlessAt = e.At
	} else if is && !was {
		j.leaderless = append(j.leaderless, spell{j.leaderlessAt, e.At})
	}
	j.noteLeaders()
	for _, name := range j.journalGroup().Members {
		j.journaled[name] = true
	}
	j.checkOneWriter()
	j.checkDurability(e)
	j.checkUpgradeOrder()
	if e.ByOperator() {
		j.checkAvailability(quorate, "the command after which "+e.Subject+" "+e.Detail)
	}
}

func led(d model.Database) bool {
	return slices.ContainsFunc(d.Members, func(m model.Member) bool { return m.Writable })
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
