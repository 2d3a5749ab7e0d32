package model_test

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/model"
)

func sales() *model.Cluster {
	return &model.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "sales"}, Spec: model.ClusterSpec{
		TerminationPolicy: model.Delete,
		Components:        []model.ComponentSpec{{Name: "be", Replicas: 2}, {Name: "be-1", Replicas: 1}},
	}}
}

func ExampleCluster_Instances() {
	cluster := sales()
	be := cluster.Spec.Component("be")
	be.OfflineInstances = []string{"sales-be-0"}
	fmt.Println(cluster.Instances(be))
	// Output: [sales-be-1 sales-be-2]
}

func TestParseInstance(t *testing.T) {
	for name, want := range map[string]string{
		"sales-be-10": "be 10", "sales-be-1-2": "be-1 2",
		"sales-be-01": "", "sales-be-+1": "", "sales-fe-0": "", "other-be-0": "", "sales-be": "", "sales-0": "",
	} {
		got := ""
		if component, ordinal := sales().ParseInstance(name); component != nil {
			got = fmt.Sprint(component.Name, " ", ordinal)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestValidateNamesTheField(t *testing.T) {
	if err := sales().Validate(); err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(*model.Cluster){
		"metadata.name":                     func(c *model.Cluster) { c.Name = "Sales" },
		"would be over 63":                  func(c *model.Cluster) { c.Name = strings.Repeat("a", 55) },
		"spec.terminationPolicy":            func(c *model.Cluster) { c.Spec.TerminationPolicy = "" },
		"spec.components[1].name: Dup":      func(c *model.Cluster) { c.Spec.Components[1].Name = "be" },
		"spec.components[0].replicas":       func(c *model.Cluster) { c.Spec.Components[0].Replicas = 0 },
		"spec.components[0].volumes[0].siz": func(c *model.Cluster) { c.Spec.Components[0].Volumes = []model.VolumeSpec{{Name: "data"}} },
	} {
		c := sales()
		spoil(c)
		if err := c.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
