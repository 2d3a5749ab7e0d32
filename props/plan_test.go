package props_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props"
)

func TestPrintingThenParsingGivesTheSamePlan(t *testing.T) {
	plans := scenario(nil).Plans()
	rapid.Check(t, func(t *rapid.T) {
		plan := plans.Draw(t, "plan")
		plan.Seed = rapid.OneOf(rapid.Uint64(), rapid.Just[uint64](math.MaxUint64)).Draw(t, "seed")
		plan.Steps = append(plan.Steps, props.Request(model.OpsRequestSpec{Type: model.RebuildInstance, Force: true, Components: []model.ComponentOps{
			{Name: "be", Instances: []string{rapid.String().Draw(t, "instance")}},
		}}, false))
		parsed, err := props.ParsePlan([]byte(plan.String()))
		if diff := cmp.Diff(plan, parsed, cmp.AllowUnexported(props.Step{})); err != nil || diff != "" {
			t.Fatalf("%v\n%s", err, diff)
		}
	})
}

// These files stand for what users have saved. They must open whole in every release, so never edit them.
const format1, format2 = "testdata/formats/1.plan.yaml", "testdata/formats/2.plan.yaml"

func TestEachFormatOpensWhole(t *testing.T) {
	for path, s := range map[string]props.Scenario{format1: scenario(nil), format2: things(statefulSet())} {
		data := must(os.ReadFile(path))
		plan, err := props.ParsePlan(data)
		if diff := cmp.Diff(string(data), plan.String()); err != nil || diff != "" {
			t.Fatalf("%v\n%s", err, diff)
		}
		if result, err := props.Run(s, plan); err != nil || !result.Passed() {
			t.Fatal(result, err)
		}
	}
}

func TestBadPlansSayWhy(t *testing.T) {
	good := props.Plan{Cluster: newCluster(1, 1), Steps: steps(t, "kill be[0]")}.String()
	for want, edit := range map[string][2]string{
		"reads formats up to 2, not 3":                                                 {"driftsimPlan: 2", "driftsimPlan: 3"},
		"want the number of a format":                                                  {"driftsimPlan: 2", "driftsimPlan: one"},
		"reads formats up to 2, not 4":                                                 {"driftsimPlan: 2", "driftsimPlan: 4\nnews: [a]"},
		`unknown field "cluster.spec.components[0].Replicas"`:                          {"replicas", "Replicas"},
		`the key "seed" is already on line 2`:                                          {"steps:", "seed: 2\nsteps:"},
		"document 2: a saved plan must be alone":                                       {"driftsimPlan", "kind: Secret\n---\ndriftsimPlan"},
		`cluster.spec.components[0].volumes[0].size: "1e-999999999" is not a quantity`: {"20Gi", "'1e-999999999'"},
		"1e-999999999: not a quantity":                                                 {"kill be[0]", "resize be 1e-999999999 1Gi"},
		`components[0].volumes.data: "1e999999999" is not a quantity`:                  {"kill be[0]", `request {"type":"VolumeExpansion","components":[{"volumes":{"data":"1e999999999"}}]}`},
		`duplicate field "type"`:                                                       {"kill be[0]", `request {"type":"Stop","type":"Start"}`},
		"a step is one line of text":                                                   {"kill be[0]", `"do a\nb"`},
		"a path of 1001 bytes":                                                         {"kill be[0]", "set a" + strings.Repeat(".a", 500) + " 1"},
		"10001: not between 1 and 10000":                                               {"kill be[0]", "scale-to be 10001"},
		"721h: not a duration between 0s and 720h":                                     {"kill be[0]", "idle 721h"},
		"steps[1]: the durations up to here add up to 800h":                            {"kill be[0]", "idle 400h\n  - restart be next=400h"},
		"steps: 1001 of them, over the limit of 1000":                                  {"kill be[0]", "write" + strings.Repeat("\n  - write", 1000)},
		`unknown field "sed"`:                                                          {"seed", "sed"},
		`steps[0]: "kil be[0]": a step begins with one of scale-out`:                   {"kill", "kil"},
		`be: not an instance; the form is "kill COMPONENT[`:                            {"be[0]", "be"},
		"force: unexpected":                                                            {"be[0]", "be[0] force"},
		"timeout=1.5s: not a whole number":                                             {"kill be[0]", "restart be timeout=1.5s"},
		"colour: the fields are replicas":                                              {"kill be[0]", "edit be replicas=2,colour=red"},
		"may have only letters":                                                        {"kill be[0]", "reconfigure be a=$(b)"},
		"next=-1s: not a duration":                                                     {"kill be[0]", "restart be next=-1s"},
		`the cluster has no component "cn"`:                                            {"be[0]", "cn[0]"},
		`the cluster has no component "*"`:                                             {"kill be[0]", "restart *"},
		"cluster: spec.terminationPolicy":                                              {"Delete", "Erase"},
	} {
		if _, err := props.ParsePlan([]byte(strings.Replace(good, edit[0], edit[1], 1))); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := props.ParsePlan([]byte("kind: Cluster")); !errors.Is(err, props.ErrNotPlan) {
		t.Errorf("got %v", err)
	}
}

func TestGeneratedPlansKeepToTheLimit(t *testing.T) {
	s := scenario(nil)
	s.Steps = 1000
	for seed := range 3 {
		if _, err := props.ParsePlan([]byte(s.Plans().Example(seed).String())); err != nil {
			t.Error(err)
		}
	}
	s.Steps++
	if _, err := props.Hunt(t.Context(), s, props.Campaign{Runs: 1}); !strings.Contains(fmt.Sprint(err), "plans of 1001 steps are over the limit") {
		t.Errorf("got %v", err)
	}
}

func TestSaveStaysInItsDirectory(t *testing.T) {
	for name, saves := range map[string]bool{strings.Repeat("a", 253): true, "../a": false, "a/b": false, "a b": false, "a'\n": false, "": false} {
		root := t.TempDir()
		dir := filepath.Join(root, "it's \"$a\"\n*")
		plan := props.Plan{Resource: &unstructured.Unstructured{Object: map[string]any{"apiVersion": "a/v1", "kind": "A"}}}
		plan.Resource.SetName(name)
		path, err := plan.Save(dir)
		if made, _ := os.ReadDir(root); saves != (err == nil) || saves && filepath.Dir(path) != dir || !saves && len(made) > 0 {
			t.Errorf("%q: got %q and %v, and made %v", name, path, err, made)
		}
	}
}

func TestGeneratorDrawsEveryKindOfStep(t *testing.T) {
	var drawn strings.Builder
	for seed := range 200 {
		for _, step := range scenario(nil).Plans().Example(seed).Steps {
			drawn.WriteString("\n" + step.String() + " ")
		}
	}
	wanted := []string{"\nstop *", "\nstop be", "[leader]", " force", " next=0s", " held", " timeout=", " deadline=", "scale-to be 1", ",memory="}
	for _, verb := range verbs() {
		wanted = append(wanted, "\n"+verb+" ")
	}
	for _, want := range wanted {
		if !strings.Contains(drawn.String(), want) {
			t.Errorf("never drew %q", want)
		}
	}
}
