package simulate_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/apecloudmysql/apecloudmysqlmodel"
	"github.com/driftsim/driftsim/engines/mysql/mysqlmodel"
	"github.com/driftsim/driftsim/sim"
)

// A site has no operator and none of KubeBlocks' labels.
type site struct {
	*sim.World
	t *testing.T
}

func inSite(t *testing.T, f func(site)) {
	t.Helper()
	err := sim.Run(sim.Config{Engines: []engines.Model{mysqlmodel.New, apecloudmysqlmodel.New}}, func(w *sim.World) error {
		f(site{w, t})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }

func (s site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s site) create(obj client.Object) {
	s.t.Helper()
	s.must(s.Client().Create(s.Context(), obj))
}

func (s site) start(name string, replicas int32, args ...string) {
	labels := map[string]string{"app": "shop"}
	s.create(&appsv1.StatefulSet{ObjectMeta: named(name), Spec: appsv1.StatefulSetSpec{
		Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "mysql", Image: "mysql:8.4", Args: args, Ports: []corev1.ContainerPort{{Name: "sql", ContainerPort: 3306}},
		}}}},
	}})
	s.must(s.Settle())
}

func (s site) pod(name string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: named(name)}
	s.must(s.Client().Get(s.Context(), client.ObjectKeyFromObject(pod), pod))
	return pod
}

func (s site) run(pod string, statements ...string) {
	s.t.Helper()
	connector, err := s.Connector()("root@tcp(" + s.pod(pod).Status.PodIP + ":3306)/")
	s.must(err)
	db := sql.OpenDB(connector)
	defer db.Close()
	for _, statement := range statements {
		_, err := db.ExecContext(s.Context(), statement)
		s.must(err)
	}
}

func (s site) promote(primary, replica string) {
	s.run(primary, "STOP REPLICA", "RESET REPLICA ALL", "SET GLOBAL read_only = OFF", "SET GLOBAL server_id = 1"+primary[len(primary)-1:])
	s.run(replica, "SET GLOBAL read_only = ON", "CHANGE REPLICATION SOURCE TO SOURCE_USER = 'root', SOURCE_HOST = '"+s.pod(primary).Status.PodIP+"'", "START REPLICA")
}

func (s site) label(primary, replica string) {
	for i, name := range []string{primary, replica} {
		pod := s.pod(name)
		pod.Labels["role"], pod.Labels["active"] = []string{"primary", "replica"}[i], fmt.Sprint(i == 0)
		s.must(s.Client().Update(s.Context(), pod))
	}
}

// serve makes a Service from "NAME [headless] [KEY=VALUE]".
func (s site) serve(description string) {
	words := strings.Fields(description)
	service := &corev1.Service{ObjectMeta: named(words[0]), Spec: corev1.ServiceSpec{
		Selector: map[string]string{"app": "shop"}, Ports: []corev1.ServicePort{{Port: 6446, TargetPort: intstr.FromString("sql")}},
	}}
	for _, word := range words[1:] {
		key, value, _ := strings.Cut(word, "=")
		if word == "headless" {
			service.Spec.ClusterIP = corev1.ClusterIPNone
		} else {
			service.Spec.Selector[key] = value
		}
	}
	s.create(service)
}

// expect writes often enough for a Service that selects several pods to show.
func (s site) expect(when, want string) {
	s.t.Helper()
	for range 8 {
		got := fmt.Sprint(s.Write("default", "db"))
		if !strings.Contains(got, want) {
			s.t.Fatalf("%s: got %s, want %s", when, got, want)
		}
	}
}

func TestClientAcrossAFailover(t *testing.T) {
	const ok, refused, none = "<nil>", "--read-only", "no Service"
	const byName = " " + appsv1.StatefulSetPodNameLabel + "="
	for name, c := range map[string]struct {
		services                    []string
		before, stale, labelledAnew string
	}{
		"no Service":             {nil, none, none, none},
		"another's Service":      {[]string{"other app=other role=primary"}, none, none, none},
		"only for replicas":      {[]string{"db role=replica"}, none, none, none},
		"headless":               {[]string{"db headless"}, ok, ok, ok},
		"every member":           {[]string{"db"}, ok, ok, ok},
		"one for each member":    {[]string{"db-0" + byName + "db-0", "db-1" + byName + "db-1"}, ok, ok, ok},
		"by role":                {[]string{"all", "db headless", "ro role=replica", "x role=primary"}, ok, refused, ok},
		"by an unknown label":    {[]string{"a active=false", "all", "b active=true"}, ok, refused, ok},
		"by pod name":            {[]string{"all headless", "db" + byName + "db-0"}, ok, refused, refused},
		"unknown, only replicas": {[]string{"a active=false", "db headless"}, ok, ok, ok},
	} {
		t.Run(name, func(t *testing.T) {
			inSite(t, func(s site) {
				s.start("db", 2, "--read-only")
				for _, service := range c.services {
					s.serve(service)
				}
				s.promote("db-0", "db-1")
				s.label("db-0", "db-1")
				s.expect("at first", c.before)
				s.promote("db-1", "db-0")
				s.expect("with the old labels", c.stale)
				s.label("db-1", "db-0")
				s.expect("with the new labels", c.labelledAnew)
			})
		})
	}
}

func (s site) expectOneDatabase(members int) {
	s.t.Helper()
	all := s.Snapshot().Databases
	if len(all) != 1 || all[0].Name != "db" || len(all[0].Members) != members {
		s.t.Fatalf("got %+v, want db with %d members", all, members)
	}
}

func TestOfficialImageNeedsNoCommand(t *testing.T) {
	inSite(t, func(s site) {
		s.start("db", 3)
		s.expectOneDatabase(3)
	})
}

func TestReplicasOfAnotherWorkloadAreOneDatabase(t *testing.T) {
	inSite(t, func(s site) {
		s.start("db", 1)
		s.start("copy", 1)
		s.serve("all")
		s.promote("db-0", "copy-0")
		s.expectOneDatabase(2)
		s.expect("united", "<nil>")
	})
}

func TestLearnersOfAnotherWorkloadAreOneDatabase(t *testing.T) {
	inSite(t, func(s site) {
		s.start("db", 1, "--cluster-info=db-0:13306")
		s.start("copy", 1, "--cluster-info=copy-0:13306", "--cluster-learner-node")
		s.serve("all")
		s.run("db-0", "CALL dbms_consensus.add_learner('copy-0:13306')")
		s.expectOneDatabase(2)
		s.expect("united", "<nil>")
	})
}

func TestWriterLacksWhatItHasNotApplied(t *testing.T) {
	inSite(t, func(s site) {
		s.start("db", 2, "--read-only")
		s.serve("db")
		s.promote("db-0", "db-1")
		s.must(s.Inject(sim.Lag(client.ObjectKeyFromObject(s.pod("db-1"))), time.Hour))
		s.expect("at first", "<nil>")
		s.promote("db-1", "db-0")
		members := s.Database("default", "db").Members
		if members[0].Lacks != 0 || members[1].Lacks != 8 {
			t.Fatalf("got %+v, want only db-1 to lack 8", members)
		}
	})
}
