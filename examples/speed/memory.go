//go:build unix

package main

import (
	"fmt"
	"io"
	"runtime"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/driftsim/driftsim/examples/ownoperator"
	cachev1 "github.com/driftsim/driftsim/examples/ownoperator/api/v1"
	"github.com/driftsim/driftsim/props"
)

// leftovers are what a process keeps between runs.
type leftovers struct{ heapKB, goroutines, series int }

// afterRuns runs short plans, so that many fit in a few minutes.
func afterRuns(seed uint64, runs int) (l leftovers) {
	s := props.Scenario{World: counting(true), Resource: newCache(), Actions: []props.Action{props.Set("spec.image", "cache:2")}, Steps: 1}
	s.World.Operator = func(mgr ctrl.Manager) error {
		return (&ownoperator.CacheReconciler{Client: mgr.GetClient(), Scheme: mgr.GetScheme()}).SetupWithManager(mgr)
	}
	get(props.Hunt(ctx, s, props.Campaign{Seed: seed, Runs: runs}))

	for _, family := range get(metrics.Registry.Gather()) {
		l.series += len(family.Metric)
	}
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // pools take two
	runtime.ReadMemStats(&stats)
	l.heapKB, l.goroutines = int(stats.HeapAlloc/1000), runtime.NumGoroutine()
	return l
}

func newCache() *cachev1.Cache {
	return &cachev1.Cache{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}, Spec: cachev1.CacheSpec{Replicas: 1, Image: "cache:1"}}
}

func writeLeftovers(out io.Writer) {
	fmt.Fprint(out, "\n| After runs | Live heap | Goroutines | Metric series |\n|---|---|---|---|\n")
	done := 0
	for _, total := range []int{1000, 10_000, 100_000} {
		l := afterRuns(uint64(total), total-done)
		fmt.Fprintf(out, "| %d | %d kB | %d | %d |\n", total, l.heapKB, l.goroutines, l.series)
		done = total
	}
}
