package variants

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/props"
)

func named(name string) Variant {
	v, err := Named(name)
	if err != nil {
		panic(err)
	}
	return v
}

// play also returns the rules that broke.
func play(t *testing.T, v Variant, lines []string) (result *props.Result, broken []string) {
	t.Helper()
	s := v.Scenario()
	plan := s.Plans().Example(0)
	plan.Steps = nil
	for _, line := range lines {
		step, err := props.ParseStep(line)
		if err != nil {
			t.Fatal(err)
		}
		plan.Steps = append(plan.Steps, step)
	}
	result, err := props.Run(s, plan)
	if err != nil {
		t.Fatal(err)
	}
	for _, v := range result.Violations {
		broken = append(broken, v.Rule)
	}
	return result, broken
}

// A search is content with any rule, so one could die unnoticed.
func TestEachRuleCatchesItsBug(t *testing.T) {
	for _, test := range []struct {
		rule, variant string
		steps         []string
	}{
		{"convergence/twin", "services-unwatched", []string{"delete-child Service[0]"}},
		{"convergence/remade", "job-run-twice", []string{"stop-operator 1s"}},
		{"truthful-status/generation", "generation-falls-behind", []string{`set spec.metrics {"enabled":true}`}},
		{"truthful-status/early", "generation-observed-early", nil},
		{"truthful-status/ready", "ready-sticks", []string{`set spec.nodeSelector {"example.com/pool":"mistyped"}`}},
		{"truthful-status/not-ready", "failure-sticks", []string{"crash pod[0]"}},
		{"truthful-status/count", "members-unwatched", nil},
	} {
		if result, broken := play(t, named(test.variant), test.steps); !slices.Contains(broken, test.rule) {
			t.Errorf("%s did not break %s:\n%v", test.variant, test.rule, result)
		}
	}
}

func TestRefusalMustEndWithItsOwnEdit(t *testing.T) {
	refuses := named("refuses-too-few")
	forEver := Variant{change: func(o *operator) {
		refuses.change(o)
		summarize := o.summarize
		o.summarize = func(g *grid, c census) {
			if last := meta.FindStatusCondition(g.Status.Conditions, ready); last != nil && last.Reason == "InvalidSpec" {
				setCondition(g, ready, metav1.ConditionFalse, last.Reason, last.Message)
			} else {
				summarize(g, c)
			}
		}
	}}
	for name, test := range map[string]struct {
		variant Variant
		steps   []string
		broken  []string
	}{
		"it ends":                    {refuses, []string{"try spec.replicas 1"}, nil},
		"it outlasts its edit":       {forEver, []string{"try spec.replicas 1"}, []string{"convergence/recovery"}},
		"another edit is taken back": {refuses, []string{"set spec.replicas 1", `set spec.nodeSelector {"example.com/pool":"mistyped"}`}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			result, broken := play(t, test.variant, test.steps)
			if !slices.Equal(broken, test.broken) || result.Counts["edit that was taken back"] == 0 {
				t.Errorf("broke %q, want %q, after an edit was taken back:\n%v", broken, test.broken, result)
			}
		})
	}
}
