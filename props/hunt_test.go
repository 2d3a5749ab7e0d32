package props_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

// twoBugs is cheap to run, and fails for two causes: one of them with several numbers in its message.
func twoBugs() props.Scenario {
	s := web(props.Set("spec.replicas", 1, 2, 3, 4, 5), props.Set("spec.minReadySeconds", 0, 0, 0, 7))
	s.Steps, s.Invariants = 3, []props.Invariant{small, props.AtRest("prompt", func(_ *sim.World, set *appsv1.StatefulSet) error {
		if set.Spec.MinReadySeconds > 0 {
			return errors.New("it waits")
		}
		return nil
	})}
	return s
}

func describe(s *props.Summary) string {
	var text strings.Builder
	fmt.Fprintln(&text, s.Runs, s.Steps, s.Elapsed, s.Digest, s.Counts, len(s.Inconclusive))
	for _, f := range s.Findings {
		fmt.Fprintln(&text, f.Run, f.Runs, f.Invariants(), f.Plan, f)
	}
	return text.String()
}

func TestFindingsAreGroupedByCauseAndSavedAsTheyAreFound(t *testing.T) {
	dir := t.TempDir()
	summary := campaign(t, twoBugs(), props.Campaign{Runs: 40, Dir: dir, Progress: func(s *props.Summary) {
		if files, _ := filepath.Glob(filepath.Join(dir, "web-*")); len(files) != 2*len(s.Findings) { // a plan and a page
			t.Errorf("after run %d there are %d findings and %d files", s.Runs, len(s.Findings), len(files))
		}
	}})
	if len(summary.Findings) != 2 || summary.Runs != 40 {
		t.Fatal(describe(summary))
	}
	for _, f := range summary.Findings {
		if saved, err := os.ReadFile(f.Path); err != nil || string(saved) != f.Plan.String() || f.Runs < 2 || len(f.Plan.Steps) != 1 {
			t.Errorf("%v: %d runs, saved as %s", err, f.Runs, saved)
		}
	}
}

func TestWorkersChangeNothing(t *testing.T) {
	for _, first := range []bool{false, true} {
		want := describe(campaign(t, twoBugs(), props.Campaign{Runs: 30, StopAtFirst: first, Workers: 1}))
		if diff := cmp.Diff(want, describe(campaign(t, twoBugs(), props.Campaign{Runs: 30, StopAtFirst: first, Workers: 5}))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestMerge(t *testing.T) {
	shard := func(seed uint64, i int) (carried *props.Summary) {
		data, err := json.Marshal(campaign(t, twoBugs(), props.Campaign{Seed: seed, Runs: 31, Shard: i, Shards: 3}))
		if err = errors.Join(err, json.Unmarshal(data, &carried)); err != nil {
			t.Fatal(err)
		}
		return carried
	}
	a, b, c := shard(1, 0), shard(1, 1), shard(1, 2)
	merged, err := props.Merge(c, a, b)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(describe(campaign(t, twoBugs(), props.Campaign{Seed: 1, Runs: 31})), describe(merged)); diff != "" {
		t.Error(diff)
	}

	cut := *c
	cut.Interrupted = true
	if retried, err := props.Merge(a, &cut, b, c); err != nil || retried.Digest != merged.Digest {
		t.Errorf("a shard that was run again: %v", err)
	}
	for want, shards := range map[string][]*props.Summary{
		"shard 1/3 is missing":                  {a, c},
		"shard 0/3 is repeated":                 {a, b, c, a},
		"shard 2/3 was interrupted":             {a, b, &cut},
		"shard 2/3 is not of the same campaign": {a, b, shard(2, 2)},
		"no shards":                             nil,
	} {
		if _, err := props.Merge(shards...); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCampaignEndsWithItsContextOrItsTime(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	summary, err := props.Hunt(ctx, web(), props.Campaign{For: time.Hour, Workers: 4, Progress: func(s *props.Summary) {
		if s.Runs == 3 {
			cancel()
		}
	}})
	if err != nil || !summary.Interrupted || summary.Runs != 3 {
		t.Fatal(err, describe(summary))
	}
	if summary := campaign(t, web(), props.Campaign{For: time.Nanosecond}); summary.Interrupted || summary.Runs != 1 {
		t.Fatal(describe(summary))
	}
}

func TestAnActionThatEndsItsWorkerIsReported(t *testing.T) {
	_, err := props.Hunt(t.Context(), web(props.Do("fatal", func(*sim.World) error { runtime.Goexit(); return nil })), props.Campaign{Workers: 2})
	contains(t, fmt.Sprint(err), "return an error instead")

	defer func() { contains(t, fmt.Sprint(recover()), "out of order", "hunt_test.go") }()
	campaign(t, web(props.Do("panic", func(*sim.World) error { panic("out of order") })), props.Campaign{Workers: 2})
}

func FuzzCore(f *testing.F) { props.Fuzz(f, scenario(nil)) }

// FuzzTwoBugs fails, so it runs only for the test below.
func FuzzTwoBugs(f *testing.F) {
	if os.Getenv("FUZZ_TWO_BUGS") == "" {
		f.Skip()
	}
	s := twoBugs()
	s.Steps = 10
	props.Fuzz(f, s)
}

func TestFuzzPrintsAShrunkPlan(t *testing.T) {
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "FuzzTwoBugs")
	command.Env = append(os.Environ(), "FUZZ_TWO_BUGS=1")
	output, err := command.CombinedOutput()
	if err == nil {
		t.Error("it passed")
	}
	contains(t, string(output), "small broke", "driftsimPlan: 1", "put this in testdata")
}
