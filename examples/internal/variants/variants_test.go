package variants

import (
	"flag"
	"slices"
	"testing"

	"github.com/driftsim/driftsim/props"
)

var (
	first     = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", 0, "try every variant on this many seeds; by default a quarter of them get one")
	noActions = flag.Bool("no-actions", false, "draw the edits from the CRD")
	lockstep  = flag.Bool("lockstep", false, "run the operator's main, not its set-up function")
)

// search runs the default number of plans on each seed.
func search(t *testing.T, variants []Variant, judge func(*testing.T, uint64, *props.Summary)) {
	for i, v := range variants {
		t.Run(v.Name, func(t *testing.T) {
			if *seeds == 0 && i%4 != 0 {
				t.Skip("give -seeds to try them all, as CI does")
			}
			t.Parallel()
			s := v.Scenario()
			if *lockstep {
				s = inLockstep(t, v)
			}
			if *noActions {
				s.Actions = nil
			}
			for seed := *first; seed < *first+max(*seeds, 1); seed++ {
				summary, err := props.Hunt(t.Context(), s, props.Campaign{Seed: seed, StopAtFirst: true, Workers: 1})
				if err != nil {
					t.Fatal(err)
				}
				judge(t, seed, summary)
			}
		})
	}
}

func TestEveryBugIsCaught(t *testing.T) {
	search(t, Buggy, func(t *testing.T, seed uint64, summary *props.Summary) {
		if len(summary.Findings) == 0 {
			t.Fatalf("seed %d: no finding in %d plans %v", seed, summary.Runs, summary.Inconclusive)
		}
		f := summary.Findings[0]
		t.Logf("seed %d, run %d: %s %v: %s", seed, f.Run, f.Violations[0].Rule, f.Plan.Steps, f.Violations[0].Headline)
		// The bug must be what the plan shows.
		if result, err := props.Run(plain.Scenario(), f.Plan); err != nil || len(result.Violations) > 0 {
			t.Fatalf("seed %d: the plain operator fails the same plan: %v\n%v", seed, err, result)
		}
	})
}

func TestNoCorrectVariantFails(t *testing.T) {
	search(t, Correct, func(t *testing.T, seed uint64, summary *props.Summary) {
		if !summary.Passed() {
			t.Fatalf("seed %d: %v", seed, slices.Concat(summary.Findings, summary.Inconclusive))
		}
	})
}
