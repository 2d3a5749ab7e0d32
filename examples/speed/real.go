//go:build unix

package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/examples/internal/controlplane"
	"github.com/driftsim/driftsim/sim"
)

// live returns a work that needs the real programs. They are other processes, so it counts real time.
func live(name string, do func(*timer)) work {
	return work{name, func(t *timer) {
		if !controlplane.Live() {
			return
		}
		ctrl.SetLogger(logr.Discard())
		began := time.Now()
		t.clock = func() time.Duration { return time.Since(began) }
		do(t)
	}}
}

// within calls f once, with what package controlplane needs of a test, and then cleans up.
func within(f func(*testing.B)) {
	testing.Init()
	called, returned := false, false
	testing.Benchmark(func(b *testing.B) {
		if !called {
			called = true
			f(b)
			returned = true
		}
	})
	if !returned {
		panic("the real control plane did not start; .ci/live will say why")
	}
}

var startEnvtest = live("envtest", func(t *timer) {
	for t.next() {
		within(func(b *testing.B) { controlplane.Start(b) })
	}
})

var rollForReal = live("a real control plane with an instant kubelet", func(t *timer) {
	within(func(b *testing.B) { rollOnPlane(b, t) })
})

func rollOnPlane(b *testing.B, t *timer) {
	plane := controlplane.Start(b)
	plane.StartControllers(b)
	plane.StartNodes(b, nil)
	c := get(client.New(plane.Config, client.Options{}))
	class := sim.StorageClass("standard")
	metav1.SetMetaDataAnnotation(&class.ObjectMeta, "storageclass.kubernetes.io/is-default-class", "true")
	must(c.Create(ctx, class))
	for _, node := range newNodes(6) {
		must(c.Create(ctx, node.Object()))
	}
	poll := func(done func() bool) {
		for !done() {
			time.Sleep(20 * time.Millisecond)
		}
	}
	for roll(c, "warm-up", 3, poll); t.next(); {
		roll(c, fmt.Sprint("db", t.n), 3, poll)
	}
}
