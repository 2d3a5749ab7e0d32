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
	runs = flag.Int("runs", 20, "how many plans to run")
	seed = flag.Uint64("seed", 1, "which plans")
)

// calculateStatus clears the condition RayClusterSuspended only if spec.suspend
// is there and false, and reconcilePods does nothing while that condition holds.
var staysSuspended = []string{"pods: the cluster is still suspended, though spec.suspend is gone"}

// createHeadPod records its expectation in memory, and only if the reply comes. If that is lost, or the
// operator restarts, while the cache lags, a second head is made. reconcilePods then refuses to go on.
var twoHeads = []string{"head pods found", "pods: there are 2 heads", "status: with 2 heads"}

// The same can happen again, and the failing reconciles leave the counts in the status behind.
var moreHeads = []string{"pods: there are 3 heads", "status: with 3 heads", "pods: there are 4 heads", "status: with 4 heads", "WorkerReplicas of demo is"}

// reconcilePods does not look for pods while RayClusterSuspended holds, so those made from a stale view stay.
var podsWhileSuspended = []string{"heads, want 0", "workers, want 0"}

// The built-in rules find these.
var (
	// calculateStatus sets the state to ready, and only a suspension ever sets it again.
	staysReady = []string{"yet the RayCluster says ready"}
	// InconsistentRayClusterStatus does not count a new observedGeneration as a reason to write the status.
	generationFallsBehind = []string{"yet its observedGeneration is"}
	// reconcileHeadlessService creates it for a group of several hosts, and never deletes it.
	headlessServiceStays = []string{"Service demo-headless is left over"}
	// reconcilePods never replaces a pod for a change in what it should be.
	podsKeepTheirSettings = []string{".env[RAY_", "convergence/recovery"}
)

func TestRayCluster(t *testing.T) {
	s := scenario(t)
	s.Known = slices.Concat(staysSuspended, twoHeads, moreHeads, podsWhileSuspended, staysReady, generationFallsBehind, headlessServiceStays, podsKeepTheirSettings)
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
	result := replay(t, plan)
	if !slices.EqualFunc(result.Violations, known, func(v props.Violation, want string) bool {
		return strings.Contains(v.Invariant+": "+v.Message, want)
	}) {
		t.Fatalf("want %q, got:\n%v", known, result)
	}
	return plan
}

func passes(t *testing.T, plan props.Plan) {
	t.Helper()
	if result := replay(t, plan); !result.Passed() {
		t.Fatalf("the way round does not help:\n%v", result)
	}
}

func replay(t *testing.T, plan props.Plan) *props.Result {
	t.Helper()
	s := scenario(t)
	s.Known = generationFallsBehind
	result, err := props.Run(s, plan)
	must(t, err)
	return result
}
