package fidelity

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/examples/internal/controlplane"
	"github.com/driftsim/driftsim/sim"
)

type scenario struct {
	name string
	play func(*stage)
	// alone gives it a control plane of its own. slow leaves it out of a live run with -short.
	alone, slow bool
}

func (sc scenario) path() string { return "testdata/controllers/" + sc.name + ".txt" }

func (sc scenario) namespace() string { return "the-" + sc.name }

// A rehearsal is what the simulator made of a step, and how long that took.
type rehearsal struct {
	report string
	took   time.Duration
}

func addClasses(ctx context.Context, c client.Client) {
	immediate := sim.StorageClass("immediate")
	immediate.VolumeBindingMode = new(storagev1.VolumeBindingImmediate)
	check(c.Create(ctx, immediate))
	check(c.Create(ctx, sim.StorageClass("zonal")))
}

func (sc scenario) simulate(seed uint64) (text string, steps []rehearsal) {
	check(sim.Run(sim.Config{Seed: seed, Nodes: []sim.Node{}}, func(w *sim.World) error {
		s := &stage{ctx: w.Context(), client: w.Client(), namespace: sc.namespace()}
		s.silence = func(node string) func() {
			check(w.Inject(sim.PartitionNode(node), 0))
			return w.Heal
		}
		s.rest = func(brief bool, report func() string) {
			began := w.Elapsed()
			if brief {
				w.Advance(20 * time.Second)
			} else {
				check(w.Settle())
			}
			steps = append(steps, rehearsal{report(), w.Elapsed() - began})
		}
		addClasses(s.ctx, s.client)
		s.open()
		sc.play(s)
		text = strings.Join(s.reports, "")
		return nil
	}))
	return text, steps
}

// quiet is how long a real control plane must leave a report unchanged for a step to be over.
const quiet = 3 * time.Second

// perform plays a scenario for real. A real cluster never says that it has
// finished, so a step lasts until it has been quiet with the simulator's report,
// or else for five minutes more than the simulator took. Either way the report is its own.
func (sc scenario) perform(t *testing.T, plane *controlplane.Plane, nodes *controlplane.Nodes) string {
	_, steps := sc.simulate(0)
	s := &stage{ctx: t.Context(), client: connect(plane.Config), namespace: sc.namespace(), silence: nodes.Silence}
	s.rest = func(_ bool, report func() string) {
		deadline, last, changed := time.Now().Add(steps[0].took+5*time.Minute), "", time.Now()
		for time.Now().Before(deadline) && (last != steps[0].report || time.Since(changed) < quiet) {
			time.Sleep(200 * time.Millisecond)
			if now := report(); now != last {
				last, changed = now, time.Now()
			}
		}
		steps = steps[1:]
	}
	s.open()
	sc.play(s)
	return strings.Join(s.reports, "")
}

// startCluster starts a control plane whose pods take a moment to start and to stop, as the simulator's do.
func startCluster(t *testing.T) (*controlplane.Plane, *controlplane.Nodes) {
	plane := controlplane.Start(t)
	plane.StartControllers(t)
	addClasses(t.Context(), connect(plane.Config))
	return plane, plane.StartNodes(t, func(ctx context.Context, pod *controlplane.Pod) {
		time.Sleep(300 * time.Millisecond)
		pod.SetReady(true)
		<-ctx.Done()
		time.Sleep(300 * time.Millisecond)
	})
}

func performAll(t *testing.T, alone bool) {
	plane, nodes := startCluster(t)
	var all sync.WaitGroup // they mostly wait, so -parallel should not limit them
	for _, sc := range scenarios {
		if sc.alone == alone && (!sc.slow || !testing.Short()) {
			all.Go(func() { t.Run(sc.name, func(t *testing.T) { recorded(t, sc.path(), sc.perform(t, plane, nodes)) }) })
		}
	}
	all.Wait()
}

func TestControllers(t *testing.T) {
	t.Parallel()
	if *record || controlplane.Live() {
		var planes sync.WaitGroup
		planes.Go(func() { t.Run("live", func(t *testing.T) { performAll(t, false) }) })
		planes.Go(func() { t.Run("live-alone", func(t *testing.T) { performAll(t, true) }) })
		planes.Wait()
	}
	t.Run("simulated", func(t *testing.T) {
		for _, sc := range scenarios {
			t.Run(sc.name, func(t *testing.T) {
				for seed := uint64(0); seed < 10 && !t.Failed(); seed++ {
					text, _ := sc.simulate(seed)
					compare(t, sc.path(), text)
				}
			})
		}
	})
}
