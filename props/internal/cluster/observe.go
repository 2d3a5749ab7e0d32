package cluster

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// A request is an OpsRequest, and what the world was like when it was made and started.
type request struct {
	*model.OpsRequest
	createdAt, startedAt, endedAt time.Duration

	existed     map[types.UID]bool // the pods and claims
	before      *model.Cluster     // nil until it starts
	led         map[string]bool    // the members that have led while it was open
	leaderThen  string             // the last to lead before it was made
	edited      bool               // it got as far as Running
	overlapped  []*request         // those that ran at the same time
	disturbedAt time.Duration      // when the user last edited the Cluster while it was open; zero if never
}

func (r *request) ref() state.Ref {
	return state.Ref{Group: model.GroupVersion.Group, Kind: "OpsRequest", Namespace: r.Namespace, Name: r.Name}
}

func (t *Target) request(name string) *request {
	return t.findRequest(func(r *request) bool { return r.Name == name })
}

func (t *Target) openRequest() *request {
	return t.findRequest(func(r *request) bool { return !r.Status.Phase.Ended() })
}

func (t *Target) findRequest(matches func(*request) bool) *request {
	if i := slices.IndexFunc(t.requests, matches); i >= 0 {
		return t.requests[i]
	}
	return nil
}

// observe follows the Cluster and its requests, and judges each status as it is written.
func (t *Target) observe(_ *state.State, e sim.Entry, sheet *check.Sheet) {
	switch obj := cmp.Or(e.New, e.Old).(type) {
	case *model.Cluster:
		if t.Is(obj) {
			t.observeCluster(e, obj, sheet)
		}
	case *model.OpsRequest:
		t.observeRequest(obj, sheet)
	case *corev1.Service:
		if _, asked := t.services[obj.Name]; asked {
			t.services[obj.Name], _ = e.New.(*corev1.Service)
		}
	case nil:
		if t.Refreshed {
			t.noteLeaders()
		}
	}
}

func (t *Target) observeCluster(e sim.Entry, c *model.Cluster, sheet *check.Sheet) {
	was := t.cluster
	if c.Generation != was.Generation {
		t.previous, t.justReplaced = was, append(slices.DeleteFunc(t.justReplaced, t.longGone), replacedSpec{was, e.At})
		for _, spec := range c.Spec.Components {
			before := was.Spec.Component(spec.Name)
			t.upgraded = t.upgraded || before != nil && before.Version != spec.Version
			if !e.ByOperator() && !equality.Semantic.DeepEqual(before, &spec) {
				t.disturb(spec.Name)
			}
		}
	}
	for _, spec := range c.Spec.Components {
		for _, service := range spec.Services {
			if name := c.ServiceName(spec.Name, service.Name); t.services[name] == nil {
				t.services[name] = nil
			}
		}
	}
	t.cluster = c
	runs := func(status model.ClusterStatus) bool {
		return status.Phase == model.Running && status.ObservedGeneration == c.Generation
	}
	if !t.Terminating() && runs(c.Status) && !runs(was.Status) {
		t.checkRunning(sheet)
	}
}

// disturb notes that the user has edited a component under its open requests.
func (t *Target) disturb(component string) {
	for _, r := range t.requests {
		if !r.Status.Phase.Ended() && slices.ContainsFunc(r.Spec.Targets(t.cluster), func(ops model.ComponentOps) bool { return ops.Name == component }) {
			r.disturbedAt = t.Now()
		}
	}
}

func (t *Target) newRequest(first *model.OpsRequest) *request {
	r := &request{OpsRequest: first, createdAt: t.Now(), leaderThen: t.LastLeader, existed: map[types.UID]bool{}, led: map[string]bool{}}
	for _, pod := range t.Pods {
		r.existed[pod.UID] = true
	}
	for _, claim := range t.Claims {
		r.existed[claim.UID] = true
	}
	t.requests = append(t.requests, r)
	t.noteLeaders()
	return r
}

func (t *Target) observeRequest(latest *model.OpsRequest, sheet *check.Sheet) {
	r := t.request(latest.Name)
	if r == nil {
		r = t.newRequest(latest)
	}
	was, is := r.Status.Phase, latest.Status.Phase
	r.OpsRequest, r.edited = latest, r.edited || is == model.OpsRunning || is == model.OpsCancelling
	if r.before == nil && (is == model.OpsCreating || is == model.OpsRunning) {
		r.before, r.startedAt = t.cluster, t.Now()
		for _, other := range t.requests {
			if other != r && other.before != nil && !other.Status.Phase.Ended() {
				r.overlapped, other.overlapped = append(r.overlapped, other), append(other.overlapped, r)
			}
		}
	}
	if was.Ended() || !is.Ended() {
		return
	}
	sheet.Counts = append(sheet.Counts, "request "+string(is))
	switch is {
	case model.OpsSucceed:
		t.checkSucceed(sheet, r)
	case model.OpsCancelled:
		t.checkCancelled(sheet, r)
	default:
		t.checkGrounds(sheet, r)
	}
	r.endedAt = t.Now()
}

func (t *Target) noteLeaders() {
	for _, r := range t.requests {
		for i := 0; i < len(t.Database.Members) && !r.Status.Phase.Ended(); i++ {
			if m := t.Database.Members[i]; m.Writable {
				r.led[m.Pod] = true
			}
		}
	}
}
