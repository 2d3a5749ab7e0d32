package flaws

import (
	"slices"
	"testing"

	"github.com/driftsim/driftsim/examples/manifests"
	"github.com/driftsim/driftsim/props"
)

func TestFailoverFlawsLoseWritesThatTheSoundCoreKeeps(t *testing.T) {
	plans := map[string][]string{
		// Only the operator loses sight of the primary.
		"open-receivers": {"drop-dns mysql[leader] 3m"},
		// Whichever replica is chosen has the last writes only in its relay log.
		"unapplied-relay-log": {"lag mysql[leader+1] 5m", "lag mysql[leader+2] 5m", "stop-node mysql[leader] 3m"},
		// The replica that answers is the one that missed them.
		"ignored-replica": {"isolate mysql[leader+2] 2m", "hang mysql[leader+1] 3m", "stop-node mysql[leader] 3m"},
	}
	for _, flaw := range failovers {
		t.Run(flaw.Name, func(t *testing.T) {
			plan := props.Plan{Seed: 1, Cluster: manifests.Cluster(flaw.Manifest)}
			for _, line := range plans[flaw.Name] {
				step, err := props.ParseStep(line)
				if err != nil {
					t.Fatal(err)
				}
				plan.Steps = append(plan.Steps, step)
			}
			flawed, err := props.Run(flaw.Scenario(nil), plan)
			if err != nil || !slices.Contains(flawed.Invariants(), flaw.Breaks) {
				t.Errorf("want %s to break, got %v, %v", flaw.Breaks, flawed, err)
			}
			sound, err := props.Run(Flaw{}.Scenario(nil), plan)
			if err != nil || !sound.Passed() {
				t.Errorf("want the sound core to pass, got %v, %v", sound, err)
			}
		})
	}
}
