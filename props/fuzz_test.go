package props_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/props"
)

func FuzzParseStep(f *testing.F) {
	data, err := os.ReadFile(format1)
	if err != nil {
		f.Fatal(err)
	}
	plan, err := props.ParsePlan(data)
	if err != nil {
		f.Fatal(err)
	}
	for _, step := range plan.Steps {
		f.Add(step.String())
	}
	f.Add(`set spec.a[0].b {"c":[1.5,null]} next=1.5s`)
	f.Add("do a'b")
	f.Fuzz(func(t *testing.T, line string) {
		step, err := props.ParseStep(line)
		if err != nil {
			return
		}
		if again, err := props.ParseStep(step.String()); err != nil || again != step {
			t.Fatalf("%q became %q: %v", step, again, err)
		}
	})
}

func FuzzParsePlan(f *testing.F) {
	f.Add(props.Plan{Seed: 1, Cluster: newCluster(1, 1)}.String())
	f.Add(`{driftsimPlan: 1, steps: ["kill a[0]"], cluster: {metadata: {name: b, annotations: {"<<": "0o7", "on": "\x85"}}, spec: {terminationPolicy: Halt,
		components: [{name: a, replicas: 1, env: [{name: A, value: " '\n"}], resources: {limits: {cpu: 0.5}}}]}}}`)
	f.Add(`{driftsimPlan: 1, steps: [set a 1, do b], resource: {apiVersion: a/v1, kind: A, metadata: {name: a}, spec: {a: &a [1.0, "y", ~, 1e3], b: *a}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		plan, err := props.ParsePlan([]byte(text))
		if err != nil {
			return
		}
		again, err := props.ParsePlan([]byte(plan.String()))
		if err != nil {
			t.Fatalf("%v\n%v", err, plan)
		}
		// Of a Cluster's metadata and status, only what a user would write is saved.
		if plan.Cluster != nil {
			plan.Cluster.TypeMeta, plan.Cluster.Status = again.Cluster.TypeMeta, again.Cluster.Status
			plan.Cluster.ObjectMeta = metav1.ObjectMeta{Name: plan.Cluster.Name, Namespace: plan.Cluster.Namespace, Labels: plan.Cluster.Labels, Annotations: plan.Cluster.Annotations}
		}
		// Semantic equality takes an empty list for none, and 0.5 for 500m. JSON takes 1.0 for 1.
		was, _ := json.Marshal(plan.Resource)
		is, _ := json.Marshal(again.Resource)
		if !equality.Semantic.DeepEqual(plan.Cluster, again.Cluster) || !bytes.Equal(was, is) || plan.Seed != again.Seed || !slices.Equal(plan.Steps, again.Steps) {
			t.Fatal(cmp.Diff(plan, again, cmp.AllowUnexported(props.Step{})))
		}
	})
}
