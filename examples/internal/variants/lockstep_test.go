package variants

import (
	"context"
	"flag"
	"os/exec"
	"path/filepath"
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

// served is the same main, built as usual and run in real time.
func served(t testing.TB, v Variant) props.Scenario {
	t.Helper()
	path := filepath.Join(t.TempDir(), "manager")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", path, "./manager").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	s := v.Scenario()
	s.World.Operator, s.World.Command = nil, &sim.Command{Args: []string{path, "-variant", v.Name}, Sealed: true}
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

func TestAPackageLevelChannelPassesInLockstep(t *testing.T) {
	if t.Parallel(); testing.Short() {
		t.Skip("the first build takes minutes")
	}
	c := props.Campaign{Seed: *first, Runs: 4, Workers: 1}
	if *lockstep {
		c.Runs = 100
	}
	if summary, err := props.Hunt(t.Context(), inLockstep(t, sharedChannel), c); err != nil || !summary.Passed() {
		t.Fatal(err, summary.Findings, summary.Inconclusive)
	}
}

var repeats = flag.Int("repeats", 3, "how often to play one plan in lockstep")

func TestLockstepGivesOneDigest(t *testing.T) {
	if t.Parallel(); testing.Short() {
		t.Skip("the first build takes minutes")
	}
	s, digests := inLockstep(t, plain, "-leader-elect"), map[uint64]int{}
	plan := plain.Scenario().Plans().Example(0)
	crash, _ := props.ParseStep("crash-operator 2")
	plan.Steps = append([]props.Step{crash}, plan.Steps...)
	for range *repeats {
		result, err := props.Run(s, plan)
		if err != nil {
			t.Fatal(err)
		}
		digests[result.Digest]++
	}
	if t.Log(plan.Steps, digests); len(digests) != 1 {
		t.Error("the runs differ")
	}
}

// BenchmarkRun plays the same plans each way, with their twins and fresh creations. They have only the faults that can strike a served operator.
func BenchmarkRun(b *testing.B) {
	linked := plain.Scenario()
	linked.Without = append(linked.Without, "freeze-cache", "rewind-cache", "stale-view")
	plans := make([]props.Plan, 10)
	for i := range plans {
		plans[i] = linked.Plans().Example(i)
	}
	for _, way := range []struct {
		name     string
		scenario func(*testing.B) props.Scenario
	}{
		{"linked", func(*testing.B) props.Scenario { return linked }},
		{"lockstep", func(b *testing.B) props.Scenario { return inLockstep(b, plain) }},
		{"lease", func(b *testing.B) props.Scenario { return inLockstep(b, plain, "-leader-elect") }},
		{"served", func(b *testing.B) props.Scenario { return served(b, plain) }},
	} {
		b.Run(way.name, func(b *testing.B) {
			s := way.scenario(b)
			for i := 0; b.Loop(); i++ {
				if result, err := props.Run(s, plans[i%len(plans)]); err != nil || len(result.Violations) > 0 {
					b.Fatal(result, err)
				}
			}
		})
	}
}
