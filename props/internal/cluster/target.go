// Package cluster is the target for a model.Cluster: a resource whose spec and
// status are known field by field, and that users change by requests.
package cluster

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/resource"
	"github.com/driftsim/driftsim/props/internal/run"
	"github.com/driftsim/driftsim/props/internal/state"
)

// A Target implements [run.Target].
type Target struct {
	*resource.Target
	// cluster is the latest. previous has the spec before the last change.
	cluster, previous *model.Cluster
	// justReplaced has the specs that went in the second before the last change, and with it.
	justReplaced []replacedSpec
	upgraded     bool // a version in the spec has changed
	requests     []*request
	submitted    []*model.OpsRequest
	// services are those that the spec has ever asked for, nil while they do not exist.
	services map[string]*corev1.Service
}

// New returns the target of one run.
func New(s *state.State, settings resource.Settings) *Target {
	cluster := s.Resource.(*model.Cluster)
	return &Target{Target: resource.New(s, settings), cluster: cluster, previous: cluster, services: map[string]*corev1.Service{}}
}

func (t *Target) Expected() bool       { return false } // its status says if nothing happens
func (t *Target) DatabaseName() string { return t.cluster.Name }
func (t *Target) Terminating() bool    { return t.Gone || t.cluster.Terminating() }
func (t *Target) Running() bool        { return t.cluster.Status.Phase == model.Running && !t.Stopped("") }

func (t *Target) KeepsData() bool {
	return !t.Terminating() || t.cluster.Spec.TerminationPolicy == model.Halt
}

func (t *Target) Component(pod string) string {
	if spec, _ := t.cluster.ParseInstance(pod); spec != nil {
		return spec.Name
	}
	return ""
}

func (t *Target) Wanted() (instances []string, known bool) {
	for i := range t.cluster.Spec.Components {
		instances = append(instances, t.cluster.Instances(&t.cluster.Spec.Components[i])...)
	}
	return instances, true
}

func (t *Target) Stopped(component string) bool {
	return slices.ContainsFunc(t.cluster.Spec.Components, func(c model.ComponentSpec) bool { return c.Stop && (component == "" || c.Name == component) })
}

type replacedSpec struct {
	cluster *model.Cluster
	at      time.Duration
}

func (t *Target) longGone(spec replacedSpec) bool { return t.Now()-spec.at >= time.Second }

// Tolerant allows for an act that was decided under an earlier spec, and lands just after this one.
func (t *Target) Tolerant(g model.Group) (tolerant, known bool) {
	under := func(c *model.Cluster) bool {
		spec, _ := c.ParseInstance(g.Members[0])
		return spec != nil && !spec.Stop && spec.Replicas >= 3 && (g.Copies == 0 || g.Copies >= 3)
	}
	return under(t.cluster) && !slices.ContainsFunc(t.justReplaced, func(was replacedSpec) bool { return !t.longGone(was) && !under(was.cluster) }), true
}

func (t *Target) Outdated(pod *corev1.Pod) bool {
	spec, _ := t.cluster.ParseInstance(pod.Name)
	return !sizedAs(pod, spec.Resources)
}

func (t *Target) Requests() (all []client.Object) {
	for _, r := range t.requests {
		all = append(all, r.OpsRequest)
	}
	return all
}

func (t *Target) Pending() string {
	if r := t.openRequest(); r != nil {
		return "request " + r.Name + " is still " + string(r.Status.Phase)
	}
	return ""
}

func (t *Target) Says(obj client.Object) (said state.Saying, ok bool) {
	switch obj := obj.(type) {
	case *model.Cluster:
		said.Phase, said.Well = string(obj.Status.Phase), obj.Status.Phase == model.Running
		said.Text, said.News = strings.TrimSuffix(said.Phase+": "+obj.Status.Message(), ": "), "cluster "+obj.Name+" is "+said.Phase
	case *model.OpsRequest:
		status := obj.Status
		said.Phase, said.Well, said.Open = string(status.Phase), status.Phase == model.OpsSucceed, !status.Phase.Ended()
		said.Text = strings.TrimSpace(said.Phase + " " + status.Progress)
		if status.Message != "" && status.Phase != model.OpsRunning {
			said.Text += ": " + status.Message
		}
		if status.Phase != model.OpsCreating {
			said.News = "request " + obj.Name + " is " + said.Text
		}
	default:
		return said, false
	}
	return said, true
}

// Checkers returns new ones.
func (t *Target) Checkers() []check.Checker {
	return []check.Checker{
		check.Always(t.observe), check.Always(check.Panics), new(check.Loops), check.In(check.FaultsHeld, check.Settled),
		check.Always(check.Database), new(check.Quorums), check.In(check.FaultsHeld, check.Drains), new(check.Failovers),
		check.In(check.FaultsHeld, t.checkAtRest), check.In(check.FaultsHeld, check.Reachable), check.In(check.Healed, t.checkConverged),
	}
}

// Remedies take back what no operator should carry out, and make room.
func (t *Target) Remedies() []run.Remedy { return []run.Remedy{t.raiseReplicas, t.addRoom} }

// claims returns those of the instances, by name.
func (t *Target) claims() []*corev1.PersistentVolumeClaim {
	all := slices.SortedFunc(maps.Values(t.Claims), func(a, b *corev1.PersistentVolumeClaim) int { return strings.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(all, func(claim *corev1.PersistentVolumeClaim) bool {
		return t.Component(claim.Labels[model.LabelInstance]) == ""
	})
}

var _ run.Target = (*Target)(nil)
