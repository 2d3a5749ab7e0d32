package props_test

import (
	"context"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/starrocks"
	"github.com/driftsim/driftsim/engines/starrocks/starrocksmodel"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/reconcile"
	"github.com/driftsim/driftsim/sim"
)

func newCluster(frontends, backends int32) *model.Cluster {
	data := []model.VolumeSpec{{Name: "data", Size: resource.MustParse("20Gi")}}
	return &model.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "db"}, Spec: model.ClusterSpec{
		Definition: "starrocks-ce", TerminationPolicy: model.Delete,
		Components: []model.ComponentSpec{{Name: "fe", Replicas: frontends, Volumes: data}, {Name: "be", Replicas: backends, Volumes: data}},
	}}
}

// A flaw spoils the core. nil leaves it sound.
type flaw func(*reconcile.Core)

func scenario(spoil flaw) props.Scenario {
	return props.Scenario{Cluster: newCluster(3, 3), World: sim.Config{
		Engines: []engines.Model{starrocksmodel.New},
		Operator: func(mgr ctrl.Manager) error {
			core := &reconcile.Core{
				Client:  mgr.GetClient(),
				Engines: []engines.Definition{starrocks.Definition{}},
				Access:  engines.Access{Connector: sim.Connector(mgr), Exec: sim.Exec(mgr)},
			}
			if spoil != nil {
				spoil(core)
			}
			return core.SetupWithManager(mgr)
		},
	}}
}

func steps(t *testing.T, lines ...string) (parsed []props.Step) {
	t.Helper()
	for _, line := range lines {
		step, err := props.ParseStep(line)
		if err != nil {
			t.Fatal(err)
		}
		parsed = append(parsed, step)
	}
	return parsed
}

func run(t *testing.T, s props.Scenario, lines ...string) *props.Result {
	t.Helper()
	result, err := props.Run(s, props.Plan{Seed: 1, Cluster: s.Cluster, Steps: steps(t, lines...)})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// hunt stops at the first finding.
func hunt(t *testing.T, s props.Scenario, runs int) *props.Summary {
	t.Helper()
	return campaign(t, s, props.Campaign{Seed: 1, Runs: runs, StopAtFirst: true})
}

func campaign(t *testing.T, s props.Scenario, c props.Campaign) *props.Summary {
	t.Helper()
	summary, err := props.Hunt(t.Context(), s, c)
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

type wrappedEngine struct {
	engines.Definition
	wrap func(engines.Admin) engines.Admin
}

func (e wrappedEngine) Admin(access engines.Access) engines.Admin {
	return e.wrap(e.Definition.Admin(access))
}

func withAdmin(wrap func(engines.Admin) engines.Admin) flaw {
	return func(core *reconcile.Core) { core.Engines[0] = wrappedEngine{core.Engines[0], wrap} }
}

// forgetful takes a member that is no longer wanted to have left.
type forgetful struct{ engines.Admin }

func (a forgetful) Observe(ctx context.Context, site *engines.Site) (engines.View, error) {
	view, err := a.Admin.Observe(ctx, site)
	view.Members = slices.DeleteFunc(view.Members, func(m engines.Member) bool {
		spec, _ := site.Cluster.ParseInstance(m.Instance)
		return !slices.Contains(site.Cluster.Instances(spec), m.Instance)
	})
	return view, err
}

var forgets = withAdmin(func(a engines.Admin) engines.Admin { return forgetful{a} })
