package main

import (
	"encoding/json"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/driftsim/driftsim/examples/internal/campaign"
	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/examples/internal/flaws"
	"github.com/driftsim/driftsim/props"
)

// TestMain lets a test start this binary as the program.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_AS_HUNT") != "" {
		main()
	}
	m.Run()
}

func decode(t *testing.T, output []byte) (summary campaign.JSON) {
	t.Helper()
	if err := json.Unmarshal(output, &summary); err != nil {
		t.Fatalf("%v in %s", err, output)
	}
	return summary
}

func TestFindsTheBackendFlawsFromEachSeed(t *testing.T) {
	for _, name := range []string{"stale-backend", "wiped-backend"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			flaw, _ := flaws.Named(name)
			most, seeds := 0, 20
			if testing.Short() {
				seeds = 2
			}
			for seed := 1; seed <= seeds; seed++ {
				var out strings.Builder
				code := cli.Run("hunt", usage, hunt, []string{"-flaw", flaw.Name, "-seed", strconv.Itoa(seed), "-runs", "200", "-first", "-workers", "1", "-json", "-out", t.TempDir()}, &out, io.Discard)
				summary := decode(t, []byte(out.String()))
				if code != cli.Found || len(summary.Findings) != 1 || summary.Findings[0].Steps > 3 {
					t.Fatalf("seed %d: exit code %d and %s", seed, code, &out)
				}
				most = max(most, summary.Runs)

				in, err := cli.Load([]string{summary.Findings[0].Plan})
				if err != nil {
					t.Fatal(err)
				}
				replayed, err := props.Run(flaw.Scenario(nil), *in.Plan)
				if err != nil || !slices.Equal(replayed.Invariants(), summary.Findings[0].Invariants) {
					t.Fatalf("seed %d: the saved plan gives %v, %v", seed, replayed, err)
				}
			}
			t.Logf("found within %d runs", most)
		})
	}
}

func TestSameSeedSameDigestInAnyProcess(t *testing.T) {
	digest := func(procs, seed string) string {
		command := process(t, "-json", "-runs", "10", "-seed", seed)
		command.Env = append(command.Env, "GOMAXPROCS="+procs)
		output, err := command.Output()
		if summary := decode(t, output); err != nil || summary.Runs != 10 || summary.Steps != 100 || summary.VirtualSeconds == 0 || summary.Findings == nil {
			t.Fatalf("%v: %s", err, output)
		}
		return decode(t, output).Digest
	}
	want := digest("1", "5")
	for _, procs := range []string{"2", "8"} {
		if got := digest(procs, "5"); got != want {
			t.Errorf("GOMAXPROCS=%s gives %s, and 1 gives %s", procs, got, want)
		}
	}
	if digest("1", "6") == want {
		t.Error("another seed gives the same digest")
	}
}

func TestBadInput(t *testing.T) {
	for want, args := range map[string][]string{
		"-runs and -steps":         {"-runs", "0"},
		"no shard 2 of 2":          {"-shard", "2/2"},
		"is not set, so give I/N":  {"-shard", "2"},
		"must not be negative":     {"-workers", "-1"},
		"takes no -runs":           {"-merge", "-runs", "5", "shard.json"},
		"hunt draws its own":       {"../manifests/starrocks.yaml", "../manifests/rebuild.yaml"},
		"a second Cluster":         {"../manifests/starrocks.yaml", "../manifests/starrocks-ha.yaml"},
		"-out: mkdir main.go":      {"-out", "main.go/plans"},
		"that is a saved plan":     {"../plans/stale-backend.plan.yaml"},
		"cannot stop at the first": {"-first", "-shard", "0/2"},
		"over the limit of 4096":   {"-workers", "1000000000000"},
	} {
		var out strings.Builder
		if code := cli.Run("hunt", usage, hunt, args, &out, &out); code != cli.BadInput || !strings.Contains(out.String(), want) {
			t.Errorf("%v: exit code %d and %s", args, code, &out)
		}
	}
}
