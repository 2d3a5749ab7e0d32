package props_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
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

// The file stands for what users have saved. It must open whole in every release, so never edit it.
const format1 = "testdata/formats/1.plan.yaml"

func TestFormat1OpensWhole(t *testing.T) {
	data, err := os.ReadFile(format1)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := props.ParsePlan(data)
	if diff := cmp.Diff(string(data), plan.String()); err != nil || diff != "" {
		t.Fatalf("%v\n%s", err, diff)
	}
	if result, err := props.Run(scenario(nil), plan); err != nil || !result.Passed() {
		t.Fatal(result, err)
	}
}

func TestBadPlansSayWhy(t *testing.T) {
	good := props.Plan{Cluster: newCluster(1, 1), Steps: steps(t, "kill be[0]")}.String()
	for want, edit := range map[string][2]string{
		"reads format 1, not 2": {"driftsimPlan: 1", "driftsimPlan: 2"},
		`unknown field "sed"`:   {"seed", "sed"},
		`steps[0]: "kil be[0]": a step begins with one of scale-out`: {"kill", "kil"},
		`be: not an instance; the form is "kill COMPONENT[`:          {"be[0]", "be"},
		"force: unexpected":                 {"be[0]", "be[0] force"},
		"timeout=1.5s: not a whole number":  {"kill be[0]", "restart be timeout=1.5s"},
		"colour: the fields are replicas":   {"kill be[0]", "edit be replicas=2,colour=red"},
		"may have only letters":             {"kill be[0]", "reconfigure be a=$(b)"},
		"next=-1s: not a duration":          {"kill be[0]", "restart be next=-1s"},
		`the cluster has no component "cn"`: {"be[0]", "cn[0]"},
		`the cluster has no component "*"`:  {"kill be[0]", "restart *"},
		"cluster: spec.terminationPolicy":   {"Delete", "Erase"},
	} {
		if _, err := props.ParsePlan([]byte(strings.Replace(good, edit[0], edit[1], 1))); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := props.ParsePlan([]byte("kind: Cluster")); !errors.Is(err, props.ErrNotPlan) {
		t.Errorf("got %v", err)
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
