package props_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/mysql/mysqlmodel"
	"github.com/driftsim/driftsim/props"
)

func onlyStatus(p pass) error {
	p.thing.Object["status"] = map[string]any{"seen": true}
	return p.Status().Update(p.ctx, p.thing)
}

func optionalMonitor(p pass) error {
	monitor := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "monitoring.example.com/v1", "kind": "Monitor"}}
	_ = p.put(monitor, func() {}) // the operator carries on without it
	return nil
}

func countPasses(p pass) error {
	passes, _, _ := unstructured.NestedInt64(p.thing.Object, "status", "passes")
	p.thing.Object["status"] = map[string]any{"passes": passes + 1}
	return p.Status().Update(p.ctx, p.thing)
}

type diskFull struct{ engines.Simulation }

func (diskFull) Write(_, _ string) error { return errors.New("the disk is full") }

func with(s props.Scenario, edit func(*props.Scenario)) props.Scenario {
	edit(&s)
	return s
}

func TestAnEmptyRunDoesNotPass(t *testing.T) {
	sets := func(values ...any) func(*props.Scenario) {
		return func(s *props.Scenario) { s.Actions = []props.Action{props.Set("spec.replicas", values...)} }
	}
	for name, tc := range map[string]struct {
		scenario   props.Scenario
		step       string
		rule, want string
	}{
		"only its status":                {things(onlyStatus), "idle 1s", "children", "no pod was ever made"},
		"no pod, but for a size of zero": {with(things(mysqlService), sets(0, 1)), "set spec.replicas 0", "children", "no pod was ever made"},
		"a loop that is known": {
			with(things(statefulSet(), countPasses), func(s *props.Scenario) { s.Known = []string{"convergence/loop"} }),
			"idle 1s", "end", "a loop cut the run short",
		},
		"no container is a database": {
			with(things(statefulSet()), func(s *props.Scenario) { s.World.Engines = []engines.Model{mysqlmodel.New} }),
			"write", "database", "no container was recognised",
		},
		"every write fails": {
			with(mysqlThing(mysqlService), func(s *props.Scenario) {
				s.World.Engines[0] = func(w engines.World) engines.Simulation { return diskFull{mysqlmodel.New(w)} }
			}),
			"write", "writes", "never took a write, so no data was at stake: the disk is full",
		},
		"a kind that is not served": {things(statefulSet(), optionalMonitor), "idle 1s", "api", "Monitor"},
		"every edit is refused":     {with(things(statefulSet()), sets(6, 7)), "set spec.replicas 6", "edits", "every edit was refused"},
		"no edit changes anything":  {with(things(statefulSet()), sets(3)), "set spec.replicas 3", "edits", "or changed nothing"},
		"a selector that no node has": {
			things(statefulSet(func(_ pass, pod *corev1.PodSpec) { pod.NodeSelector = map[string]string{"disk": "fast"} })),
			"idle 1s", "nodes", "does not fit the nodes",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := runThing(t, tc.scenario, tc.step)
			contains(t, result.String(), "Inconclusive: ", tc.want, "see evidence/"+tc.rule+" in ")

			summary := campaign(t, tc.scenario, props.Campaign{Runs: 16})
			contains(t, fmt.Sprint(summary.Inconclusive), tc.want)
			if summary.Passed() {
				t.Error("the campaign passed")
			}
		})
	}
}

func TestOneRunGivesTheEvidenceForACampaign(t *testing.T) {
	s := things(statefulSet())
	s.Actions, s.Without, s.Steps = []props.Action{props.Set("spec.replicas", 6, 4)}, []string{"faults", "try"}, 1
	summary := campaign(t, s, props.Campaign{Runs: 12})
	if !summary.Passed() || summary.Counts["refused by the API"] == 0 {
		t.Fatal(summary.Inconclusive, summary.Counts)
	}
	contains(t, summary.Tried(), "How often each rule had something to judge:\n  convergence: ", "Not modelled:\n")
}

// FuzzNothing is run by the next test.
func FuzzNothing(f *testing.F) {
	if os.Getenv("DRIFTSIM_TEST_FUZZ_NOTHING") == "" {
		f.Skip("it is meant to fail")
	}
	props.Fuzz(f, things(onlyStatus))
}

func TestFuzzFailsIfNoPlanProvesAnything(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=FuzzNothing")
	cmd.Env = append(os.Environ(), "DRIFTSIM_TEST_FUZZ_NOTHING=1")
	out, err := cmd.CombinedOutput()
	if contains(t, string(out), "None of the 50 plans", "no pod was ever made"); err == nil {
		t.Error("it passed")
	}
}

func TestCheckFailsIfNoPlanProvedAnything(t *testing.T) {
	s := things(statefulSet())
	s.World.Engines = []engines.Model{mysqlmodel.New}
	t.Chdir(t.TempDir())
	r, _ := check(t, s, "checks=5")
	contains(t, r.output, "no container was recognised")
	if !r.failed {
		t.Error("it passed")
	}
}
