package variants

import (
	_ "embed"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"

	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

//go:embed crd.yaml
var crdYAML []byte

// Scenario returns what a new user would write for v: a sample and some actions,
// which are the same for every variant, and no invariants.
func (v Variant) Scenario() props.Scenario {
	crd := new(apiextensionsv1.CustomResourceDefinition)
	utilruntime.Must(yaml.UnmarshalStrict(crdYAML, crd))
	return props.Scenario{
		World:    sim.Config{Scheme: Scheme(), CRDs: []*apiextensionsv1.CustomResourceDefinition{crd}, Operator: v.SetUp},
		Resource: sample(),
		Actions:  actions(),
	}
}

func sample() *grid {
	return &grid{
		ObjectMeta: metav1.ObjectMeta{Name: "demo"},
		Spec: gridSpec{
			Replicas:           3,
			Image:              "grid:1",
			Settings:           map[string]string{"maxClients": "100"},
			StorageGiB:         10,
			Resources:          &resourcesSpec{MilliCPU: 500, MemoryMiB: 512},
			ServiceAnnotations: map[string]string{"example.com/team": "search"},
		},
	}
}

func actions() []props.Action {
	return []props.Action{
		props.Set("spec.replicas", 1, 3, 5),
		props.Set("spec.image", "grid:1", "grid:2"),
		props.Set("spec.settings", map[string]string{"maxClients": "200"}, map[string]string{"timeout": "5s"}, nil),
		props.Set("spec.storageGiB", 20, 30),
		props.Set("spec.resources", resourcesSpec{MilliCPU: 1000, MemoryMiB: 1024}, nil),
		props.Set("spec.nodeSelector", map[string]string{"kubernetes.io/os": "linux"}, map[string]string{"example.com/pool": "mistyped"}, nil),
		props.Set("spec.serviceAnnotations", map[string]string{"example.com/tier": "gold"}, nil),
		props.Set("spec.metrics", metricsSpec{Enabled: true}, metricsSpec{Enabled: false}),
		props.Set("spec.paused", true, nil),
		props.Recreate(),
		props.Delete(),
	}
}
