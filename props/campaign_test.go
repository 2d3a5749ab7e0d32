package props_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props"
)

// verbs returns every kind of step that the generator should draw, as ParseStep lists them.
func verbs() []string {
	_, err := props.ParseStep("")
	_, list, _ := strings.Cut(err.Error(), "one of ")
	return slices.DeleteFunc(strings.Split(list, ", "), func(verb string) bool {
		return slices.Contains([]string{"request", "set", "try", "do", "create", "recreate", "delete-resource", "delete-child"}, verb)
	})
}

func TestCampaignIsNotVacuous(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes some hundred runs for every step to fire")
	}
	t.Parallel()
	s := scenario(nil)
	s.Cluster = newCluster(1, 2)
	summary := hunt(t, s, 300)
	if !summary.Passed() {
		t.Fatal(summary.Findings, summary.Inconclusive)
	}
	counts := summary.Counts
	for _, verb := range verbs() {
		if counts["step "+verb] == 0 {
			t.Errorf("%s never fired", verb)
		}
	}
	if others := counts["request Failed"] + counts["request Aborted"] + counts["request Cancelled"]; counts["request Succeed"] < 2*others {
		t.Errorf("%d requests succeeded, and %d did not", counts["request Succeed"], others)
	}
	if counts["run without faults"] == 0 || counts["run without faults, excused"] > 0 || 2*counts["run with faults, excused"] > counts["run with faults"] {
		t.Errorf("too much was excused: %v", counts)
	}
}

func TestCoreThatRefusesEverythingIsFound(t *testing.T) {
	summary := hunt(t, scenario(tampering(func(r *model.OpsRequest) {
		r.Status.Phase, r.Status.Message = model.OpsFailed, "it is safer not to"
	})), 5)
	contains(t, fmt.Sprint(summary.Findings), "convergence broke", "without grounds")
}

// Each fault strikes a cluster whose operator has already done wrong.
func TestNoFaultExcusesWhatItDidNotCause(t *testing.T) {
	examples := map[string]string{}
	for seed := range 400 {
		for _, step := range scenario(nil).Plans().Example(seed).Steps {
			if verb, _, _ := strings.Cut(step.String(), " "); !strings.HasSuffix(examples[verb], " held") {
				examples[verb] = step.String()
			}
		}
	}
	all := verbs()
	for _, verb := range all[slices.Index(all, "stop-node"):] {
		t.Run(verb, func(t *testing.T) {
			t.Parallel()
			if result := run(t, scenario(forgets), "scale-in fe 1", examples[verb]); !slices.Contains(result.Invariants(), "membership") {
				t.Error(result)
			}
		})
	}
}
