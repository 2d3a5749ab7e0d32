package search

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/resource"
	"github.com/driftsim/driftsim/props/internal/run"
)

func TestASweepDoesNotScoutALargeSchemaAllAtOnce(t *testing.T) {
	menu := resource.Menu{Start: map[string]any{"spec": map[string]any{}}}
	for i := range 1000 {
		menu.Choices = append(menu.Choices, steps{{Verb: "try", Path: fmt.Sprint("spec.field", i), Text: "1"}})
	}
	scouts, plans := 0, 0
	sweep := Sweep{
		Generator: &Generator{Start: plan.Plan{Resource: &unstructured.Unstructured{Object: menu.Start}}, Steps: 10, Survey: Assume(false, "Pod"), Allows: func(string) bool { return true }},
		Menu:      menu,
		Writes:    func(plan.Plan) []run.Write { scouts++; return nil },
	}
	for range sweep.Plans() {
		if plans++; plans == 20 {
			break
		}
	}
	if plans != 20 || scouts == 0 || scouts > 2*maxScouts*plans {
		t.Errorf("%d plans took %d scouts", plans, scouts)
	}
}
