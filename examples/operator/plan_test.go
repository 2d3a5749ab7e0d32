package main

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// A world is the simulator, or the real programs.
type world interface {
	Client() client.WithWatch
	Context() context.Context
	Snapshot() model.Snapshot
	// await lets time pass until done holds.
	await(what string, done func() bool)
	// write adds a row by way of the primary's label, and read counts the acknowledged rows that are there.
	write() error
	read() model.Read
	kill(pod string)
}

// With one node, both schedulers make the same choices.
var node = sim.Node{Name: "node", Zone: "zone"}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }

func newCluster() *model.Cluster {
	return &model.Cluster{ObjectMeta: named("db"), Spec: model.ClusterSpec{Definition: "mysql", TerminationPolicy: model.Delete, Components: []model.ComponentSpec{
		{Name: "mysql", Replicas: 2, Volumes: []model.VolumeSpec{{Name: "data", Size: resource.MustParse("1Gi")}}},
	}}}
}

// A stage is the world at rest after one step of the plan.
type stage struct {
	After    string
	Snapshot model.Snapshot
	Read     model.Read
}

type operatorUser struct {
	world
	t *testing.T
}

// play runs the plan. It calls between after each step.
func play(t *testing.T, w world, between func()) (stages []stage) {
	u := operatorUser{w, t}
	for _, step := range []struct {
		name string
		take func()
	}{
		{"create", func() { check(t, w.Client().Create(w.Context(), newCluster())) }},
		{"scale out", func() { u.request("out", model.HorizontalScaling, model.ComponentOps{Replicas: new(int32(3))}) }},
		{"switch over", func() { u.request("move", model.Switchover, model.ComponentOps{To: "db-mysql-1"}) }},
		{"kill the primary", u.killPrimary},
		{"scale in", func() { u.request("in", model.HorizontalScaling, model.ComponentOps{Replicas: new(int32(2))}) }},
	} {
		step.take()
		u.awaitRunning()
		for range 3 {
			check(t, w.write())
		}
		read := w.read()
		if !read.OK() {
			t.Fatalf("after %s: %+v", step.name, read)
		}
		stages = append(stages, stage{step.name, w.Snapshot(), read})
		between()
	}
	return stages
}

func (u operatorUser) request(name string, kind model.OpsType, ops model.ComponentOps) {
	ops.Name = "mysql"
	r := &model.OpsRequest{ObjectMeta: named(name), Spec: model.OpsRequestSpec{Cluster: "db", Type: kind, Components: []model.ComponentOps{ops}}}
	check(u.t, u.Client().Create(u.Context(), r))
	u.await("request "+name, func() bool {
		return u.Client().Get(u.Context(), client.ObjectKeyFromObject(r), r) == nil && r.Status.Phase.Ended()
	})
	if r.Status.Phase != model.OpsSucceed {
		u.t.Fatalf("request %s: %+v", name, r.Status)
	}
}

func (u operatorUser) cluster() *model.Cluster {
	c := newCluster()
	check(u.t, u.Client().Get(u.Context(), client.ObjectKeyFromObject(c), c))
	return c
}

func (u operatorUser) primary() string {
	pods := u.Snapshot().Pods
	if i := slices.IndexFunc(pods, func(p model.Pod) bool { return p.Role == "primary" }); i >= 0 {
		return pods[i].Name
	}
	return ""
}

func (u operatorUser) killPrimary() {
	old := u.primary()
	u.kill(old)
	u.await("a successor to "+old, func() bool { return !slices.Contains([]string{"", old}, u.primary()) })
}

func (u operatorUser) awaitRunning() {
	u.await("a Running cluster", func() bool {
		c := u.cluster()
		if c.Status.Phase != model.Running || c.Status.ObservedGeneration != c.Generation {
			return false
		}
		s := u.Snapshot()
		return len(s.Volumes) == len(s.Pods) && !slices.ContainsFunc(s.Pods, func(p model.Pod) bool { return !p.Up() || p.Role == "" })
	})
}

func (u operatorUser) account() string { return fmt.Sprintf("%+v", u.cluster().Status.Components) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
