package variants

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/props"
)

func TestRefusalMustEndWithItsOwnEdit(t *testing.T) {
	refuses := Correct[slices.IndexFunc(Correct, func(v Variant) bool { return v.Name == "refuses-too-few" })]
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
			s := test.variant.Scenario()
			plan := s.Plans().Example(0)
			plan.Steps = nil
			for _, line := range test.steps {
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
			var broken []string
			for _, v := range result.Violations {
				broken = append(broken, v.Rule)
			}
			if !slices.Equal(broken, test.broken) || result.Counts["edit that was taken back"] == 0 {
				t.Errorf("broke %q, want %q, after an edit was taken back:\n%v", broken, test.broken, result)
			}
		})
	}
}
