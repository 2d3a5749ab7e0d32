//go:build unix

package main

import (
	"database/sql"
	"fmt"
	"runtime"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/examples/internal/flaws"
	"github.com/driftsim/driftsim/examples/manifests"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

var wholeRun = runs("starrocks-ha", 10)

func runRows() []row {
	return []row{
		{work: wholeRun, baseline: roomy(updatePod.stock(1)), atMost: 7},
		{work: runs("starrocks-shared-data", 10)},
		{work: runs("mysql-consensus", 10)},
		{work: runs("mysql-replication", 10)},
		{work: work{"An idle day, with the operator stopped and no checks", idleDay}, baseline: wholeRun, atMost: 1},
		{work: onCores(2), baseline: onCores(1), faster: 1.7},
	}
}

// roomy gives a baseline the ballast that a campaign has.
func roomy(w work) work {
	return work{w.name + ", with a ballast", func(t *timer) {
		defer runtime.KeepAlive(make([]byte, 64<<20))
		w.do(t)
	}}
}

func onCores(n int) work {
	return work{fmt.Sprintf("A run in a campaign with -workers %d, in real time", n), func(t *timer) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(n))
		began := time.Now()
		t.clock = func() time.Duration { return time.Since(began) }
		for c := (props.Campaign{Runs: t.batches(500), Workers: n}); t.next(); {
			mustHold(get(props.Hunt(ctx, sound("starrocks-ha"), c)))
		}
	}}
}

func searchRows() (rows []row) {
	for _, flaw := range flaws.Incidents {
		rows = append(rows, row{under: 2 * time.Second, work: work{"Find and shrink " + flaw.Name + ", median of 20 seeds", func(t *timer) {
			var times []time.Duration
			for s, seed := flaw.Scenario(manifests.Cluster(flaw.Manifest)), uint64(1); seed <= 20; seed++ {
				began := t.clock()
				if get(props.Hunt(ctx, s, props.Campaign{Seed: seed, Runs: 2000, StopAtFirst: true})).Findings == nil {
					panic(fmt.Sprint("seed ", seed, " does not find ", flaw.Name))
				}
				times = append(times, t.clock()-began)
			}
			slices.Sort(times)
			t.spent = (times[9] + times[10]) / 2
		}}})
	}
	return rows
}

func growthRows() []row {
	return []row{
		{work: runs("starrocks-ha", 100), baseline: wholeRun, atMost: 12},
		{work: rolls(1000, 100), baseline: rolls(100, 10), atMost: 12},
		{work: backends(1000, 100), baseline: backends(100, 10), atMost: 12},
		{work: tablets(10_000), baseline: tablets(1000), atMost: 12},
	}
}

func sound(manifest string) props.Scenario {
	return flaws.Flaw{}.Scenario(manifests.Cluster(manifest + ".yaml"))
}

func runs(manifest string, steps int) work {
	return work{fmt.Sprintf("A run of %d steps on %s", steps, manifest), func(t *timer) {
		s := sound(manifest)
		s.Steps = steps
		for c := (props.Campaign{Runs: t.batches(2000 / steps)}); t.next(); c.Seed++ {
			mustHold(get(props.Hunt(ctx, s, c)))
		}
	}}
}

// running calls drive once the core has made the scenario's cluster, and data is in it.
func running(s props.Scenario, drive func(*sim.World)) {
	s.World.Scheme, s.World.CRDs = clusterScheme, model.CRDs()
	inWorld(s.World, func(w *sim.World) {
		must(w.Client().Create(ctx, s.Cluster.DeepCopy()))
		must(w.Settle())
		must(w.Write(s.Cluster.Namespace, s.Cluster.Name))
		drive(w)
	})
}

var clusterScheme = newScheme(model.AddToScheme)

func idleDay(t *timer) {
	running(sound("starrocks-ha"), func(w *sim.World) {
		must(w.Inject(sim.StopOperator(), 0))
		// One round, or the centuries would overflow the clock.
		for t.batch, t.budget = 1000, 0; t.next(); {
			for range t.batch {
				w.Advance(24 * time.Hour)
			}
		}
	})
}

func backends(replicas int32, nodes int) work {
	return work{fmt.Sprintf("The core creates %d backends on %d nodes, and one is killed", replicas, nodes), func(t *timer) {
		s := sound("starrocks-ha")
		s.World.Nodes, s.Cluster.Spec.Component("be").Replicas = newNodes(nodes), replicas
		for plan := (props.Plan{Cluster: s.Cluster, Steps: []props.Step{get(props.ParseStep("kill be[0]"))}}); t.next(); {
			mustPass(get(props.Run(s, plan)))
		}
	}}
}

func tablets(n int) work {
	return work{fmt.Sprintf("Scale in and restart with %d tablets", n), func(t *timer) {
		s := sound("starrocks-ha")
		s.Cluster.Spec.Component("be").Replicas = 4
		s.Actions = []props.Action{props.Do("fill", func(w *sim.World) error {
			var secret corev1.Secret
			must(w.Client().Get(ctx, client.ObjectKey{Namespace: "default", Name: "reports-account-root"}, &secret))
			db := sql.OpenDB(get(w.Connector()("root:" + string(secret.Data["password"]) + "@tcp(reports-fe.default:9030)/")))
			defer db.Close()
			_, err := db.Exec(fmt.Sprintf(`CREATE TABLE demo.wide (k BIGINT) DISTRIBUTED BY HASH(k) BUCKETS %d PROPERTIES ("replication_num" = "3")`, n))
			return err
		})}
		plan := props.Plan{Cluster: s.Cluster}
		for _, line := range []string{"do fill", "scale-in be 1", "restart be"} {
			plan.Steps = append(plan.Steps, get(props.ParseStep(line)))
		}
		for t.next() {
			mustPass(get(props.Run(s, plan)))
		}
	}}
}

func mustPass(r *props.Result) {
	if !r.Passed() {
		panic(r.String())
	}
}

func mustHold(s *props.Summary) {
	for _, f := range slices.Concat(s.Findings, s.Inconclusive) {
		mustPass(f.Result)
	}
}
