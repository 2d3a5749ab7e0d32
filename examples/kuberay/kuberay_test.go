package kuberay

import (
	"flag"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ray-project/kuberay/ray-operator/controllers/ray/utils"

	"github.com/driftsim/driftsim/props"
)

var (
	runs = flag.Int("runs", 20, "how many random plans to run")
	seed = flag.Uint64("seed", 1, "which plans")
)

// calculateStatus clears the condition RayClusterSuspended only if spec.suspend
// is there and false, and reconcilePods does nothing while that condition holds.
var staysSuspended = []string{"pods: the cluster is still suspended, though spec.suspend is gone"}

// createHeadPod records its expectation in memory, and only if the reply comes. If that is lost, or the
// operator restarts, while the cache lags, a second head is made. reconcilePods then refuses to go on.
var twoHeads = []string{"2 head pods found", "pods: there are 2 heads", "status: with 2 heads"}

func TestRayCluster(t *testing.T) {
	s := scenario(t)
	s.Known = slices.Concat(staysSuspended, twoHeads)
	summary, err := props.Hunt(t.Context(), s, props.Campaign{Seed: *seed, Runs: *runs})
	must(t, err)
	for _, what := range slices.Sorted(maps.Keys(summary.Counts)) {
		t.Logf("%6d %s", summary.Counts[what], what)
	}
	for _, finding := range slices.Concat(summary.Findings, summary.Inconclusive) {
		t.Errorf("%v\n%v", finding, finding.Plan)
	}
	if summary.Counts["run with faults"] == 0 || summary.Counts["check pods"] == 0 {
		t.Error("the runs prove nothing")
	}
}

func TestStaysSuspended(t *testing.T) {
	plan := shows(t, "testdata/stays-suspended.plan.yaml", staysSuspended)
	resume, err := props.ParseStep("set spec.suspend false")
	must(t, err)
	plan.Steps = append(plan.Steps, resume)
	passes(t, plan)
}

func TestTwoHeads(t *testing.T) {
	lostReply := shows(t, "testdata/two-heads.plan.yaml", twoHeads)
	restart := shows(t, "testdata/two-heads-after-restart.plan.yaml", twoHeads)
	t.Setenv(utils.ENABLE_DETERMINISTIC_HEAD_POD_NAME, "true")
	passes(t, lostReply)
	passes(t, restart)
}

// shows replays a saved plan, which must break the invariants in just the known ways.
func shows(t *testing.T, path string, known []string) props.Plan {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	plan, err := props.ParsePlan(data)
	must(t, err)
	result, err := props.Run(scenario(t), plan)
	must(t, err)
	if !slices.EqualFunc(result.Violations, known, func(v props.Violation, want string) bool {
		return strings.Contains(v.Invariant+": "+v.Message, want)
	}) {
		t.Fatalf("want %q, got:\n%v", known, result)
	}
	return plan
}

func passes(t *testing.T, plan props.Plan) {
	t.Helper()
	result, err := props.Run(scenario(t), plan)
	if must(t, err); !result.Passed() {
		t.Fatalf("the way round does not help:\n%v", result)
	}
}
