package variants

import (
	"context"
	"sync"
	"testing"

	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

var manager = sync.OnceValues(func() (*sim.Program, error) { return sim.Build(context.Background(), "manager", nil) })

// inLockstep is the variant's scenario, with its main in place of its set-up function.
func inLockstep(t testing.TB, v Variant, args ...string) props.Scenario {
	t.Helper()
	built, err := manager()
	if err != nil {
		t.Fatal(err)
	}
	s := v.Scenario()
	s.World.Operator, s.World.Program = nil, &sim.Program{Path: built.Path, Args: append(args, "-variant", v.Name)}
	return s
}

// BenchmarkRun plays the same plans each way, with their twins and fresh creations.
func BenchmarkRun(b *testing.B) {
	linked := plain.Scenario()
	plans := make([]props.Plan, 20)
	for i := range plans {
		plans[i] = linked.Plans().Example(i)
	}
	for _, way := range []struct {
		name     string
		scenario props.Scenario
	}{{"linked", linked}, {"lockstep", inLockstep(b, plain)}, {"lockstep with a lease", inLockstep(b, plain, "-leader-elect")}} {
		b.Run(way.name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				if result, err := props.Run(way.scenario, plans[i%len(plans)]); err != nil || len(result.Violations) > 0 {
					b.Fatal(result, err)
				}
			}
		})
	}
}
