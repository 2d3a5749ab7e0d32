package main

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/examples/internal/flaws"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata")

// symptoms are what each report saw, so that a rewritten transcript cannot lose them.
var symptoms = map[string][]string{
	"stale-backend":   {"cluster sales: Running", "rebuildinstance-1: Succeed", "Backend node not found", "local alive: false inBlacklist: false]", "The call that did the harm:", "delete PersistentVolumeClaim/data-sales-be-0\n      at reconcile/"},
	"wiped-backend":   {"cluster sales: Running", "rebuildinstance-1: Succeed", "Build Exec OlapScanNode fail, scan info is invalid"},
	"hung-hook":       {"cluster metrics: Updating", "verticalscaling-6: Running 1/2", "metrics-fe-0   0/3     PodInitializing", "metrics-fe-1   3/3     Running", "5 earlier requests: Succeed"},
	"queued-scale":    {"verticalscaling-2: Succeed", "Failed -/-: OpsRequest.spec.type=HorizontalScaling is forbidden when Cluster.status.phase=Updating"},
	"two-leaders":     {"! orders-mysql-0   0/1     ContainerCreating", "is labelled leader, which is not its role", "| Follower | NO "},
	"phantom-running": {"cluster orders: Running", "0/1     ContainerCreating"},
	"blocked-drain":   {"cannot be evicted", "minAvailable N/A and maxUnavailable N/A, and allows 0 disruptions"},
	"stuck-volume":    {"At 1:00:", "cluster billing: Updating", "0/1     ContainerCreating", "volume attachment is being deleted"},
}

// stacks are left out of the transcripts, or each edit of the operator would change them.
var stacks = regexp.MustCompile(`(?m)(^      at \w+/\w+\.go:\d+ .*\n)+`)

func TestIncidentsPlayAsReported(t *testing.T) {
	for _, flaw := range flaws.Incidents {
		t.Run(flaw.Name, func(t *testing.T) {
			t.Parallel()
			plan, golden := "../plans/"+flaw.Name+".plan.yaml", "testdata/"+flaw.Name+".txt"
			var sound, flawed strings.Builder
			if code := cli.Run("play", usage, play, []string{plan}, &sound, &sound); code != cli.Held {
				t.Errorf("the sound operator exits %d:\n%s", code, &sound)
			}
			code := cli.Run("play", usage, play, []string{"-flaw", flaw.Name, plan}, &flawed, &flawed)
			for _, symptom := range append(symptoms[flaw.Name], flaw.Breaks+" broke") {
				if code != cli.Found || !strings.Contains(flawed.String(), symptom) {
					t.Fatalf("exit code %d; want 1, and %q in:\n%s", code, symptom, &flawed)
				}
			}
			transcript := stacks.ReplaceAllString(flawed.String(), "      at FILE:LINE\n")
			if *update {
				if err := os.WriteFile(golden, []byte(transcript), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(golden)
			if diff := cmp.Diff(string(want), transcript); err != nil || diff != "" {
				t.Errorf("%v; if the change is meant, run go test -update\n%s", err, diff)
			}
		})
	}
}
