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

// With -lockstep, the other tests try every variant so.
func TestLockstepGivesTheSameVerdicts(t *testing.T) {
	if testing.Short() {
		t.Skip("the first build takes minutes")
	}
	for _, name := range []string{"plain", "stale-size-deletes-claims", "termination-missed", "job-run-twice", "counter-loop"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			verdict := func(s props.Scenario) string {
				summary, err := props.Hunt(t.Context(), s, props.Campaign{Seed: 1, Runs: 16, StopAtFirst: true, Workers: 1})
				switch {
				case err != nil || len(summary.Inconclusive) > 0:
					t.Fatal(err, summary)
				case len(summary.Findings) > 0:
					return summary.Findings[0].Violations[0].Rule
				}
				return "a pass"
			}
			linked, stepped := verdict(named(name).Scenario()), verdict(inLockstep(t, named(name)))
			if linked != stepped || (linked == "a pass") != (name == "plain") {
				t.Errorf("linked it gets %s, and in lockstep %s", linked, stepped)
			}
		})
	}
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
