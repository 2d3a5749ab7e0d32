package reconcile_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/apecloudmysql"
	"github.com/driftsim/driftsim/engines/apecloudmysql/apecloudmysqlmodel"
	"github.com/driftsim/driftsim/engines/mysql"
	"github.com/driftsim/driftsim/engines/mysql/mysqlmodel"
	"github.com/driftsim/driftsim/engines/starrocks"
	"github.com/driftsim/driftsim/engines/starrocks/starrocksmodel"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/reconcile"
	"github.com/driftsim/driftsim/sim"
)

var scheme = func() *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(errors.Join(clientgoscheme.AddToScheme(s), model.AddToScheme(s)))
	return s
}()

func newCluster(frontends, backends int32) *model.Cluster {
	data := []model.VolumeSpec{{Name: "data", Size: resource.MustParse("20Gi")}}
	return &model.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "db"}, Spec: model.ClusterSpec{
		Definition: "starrocks-ce", TerminationPolicy: model.Delete,
		Components: []model.ComponentSpec{{Name: "fe", Replicas: frontends, Volumes: data}, {Name: "be", Replicas: backends, Volumes: data}},
	}}
}

func newMySQL(replicas int32) *model.Cluster {
	cluster := newCluster(replicas, 1)
	cluster.Spec.Definition, cluster.Spec.Components = "apecloud-mysql", cluster.Spec.Components[:1]
	cluster.Spec.Components[0].Name = "mysql"
	return cluster
}

func newSemiSync(replicas int32) *model.Cluster {
	cluster := newMySQL(replicas)
	cluster.Spec.Definition = "mysql"
	return cluster
}

func newSharedData(frontends, computeNodes int32) *model.Cluster {
	cluster := newCluster(frontends, computeNodes)
	cluster.Spec.Components[1].Name = "cn"
	return cluster
}

// A story is some steps, and what the timeline and the report then say.
type story struct {
	cluster *model.Cluster
	steps   []string
	want    []string // in this order
	never   string
}

func tell(t *testing.T, stories map[string]story) {
	for name, s := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := play(t, s.cluster, s.steps...)
			inOrder(t, text, s.want...)
			if s.never != "" && strings.Contains(text, s.never) {
				t.Fatalf("%q is in:\n%s", s.never, text)
			}
		})
	}
}

func config() sim.Config {
	return sim.Config{Scheme: scheme, CRDs: model.CRDs(), Engines: []engines.Model{starrocksmodel.New, apecloudmysqlmodel.New, mysqlmodel.New}, Operator: func(mgr ctrl.Manager) error {
		core := &reconcile.Core{
			Engines: []engines.Definition{starrocks.Definition{}, apecloudmysql.Definition{}, mysql.Definition{}},
			Access:  engines.Access{Connector: sim.Connector(mgr), Exec: sim.Exec(mgr)},
		}
		return core.SetupWithManager(mgr)
	}}
}

// play runs the steps, which must keep every invariant, and returns the timeline and the report.
func play(t *testing.T, cluster *model.Cluster, steps ...string) string {
	t.Helper()
	return playIn(t, config(), cluster, steps...)
}

func playIn(t *testing.T, world sim.Config, cluster *model.Cluster, steps ...string) string {
	t.Helper()
	plan := props.Plan{Seed: 1, Cluster: cluster, NoClient: true} // a story says when there is a write
	for _, line := range steps {
		step, err := props.ParseStep(line)
		must(t, err)
		plan.Steps = append(plan.Steps, step)
	}
	result, err := props.Run(props.Scenario{World: world}, plan)
	must(t, err)
	_, timeline, _ := strings.Cut(result.Timeline(), "load data")
	if !result.Passed() {
		t.Fatalf("%s\n%v", timeline, result)
	}
	return timeline + result.String()
}

func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest, found := text, false
	for _, part := range parts {
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func is(t *testing.T, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}
