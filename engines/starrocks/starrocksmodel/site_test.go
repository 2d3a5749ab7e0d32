package starrocksmodel_test

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/starrocks/starrocksmodel"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// A site is StarRocks with no operator: bare pods that run the official entrypoints.
type site struct {
	*sim.World
	t *testing.T
}

// inSite starts fe-0 onwards and be-0 onwards, and loads data.
func inSite(t *testing.T, frontends, backends int, f func(site)) {
	t.Helper()
	err := sim.Run(sim.Config{Engines: []engines.Model{starrocksmodel.New}}, func(w *sim.World) error {
		s := site{w, t}
		s.create(&corev1.Service{ObjectMeta: named("fe"), Spec: corev1.ServiceSpec{
			Selector: map[string]string{"role": "fe"}, Ports: []corev1.ServicePort{{Port: 9030}},
		}})
		s.create(&corev1.Service{ObjectMeta: named("all"), Spec: corev1.ServiceSpec{
			Selector: map[string]string{model.LabelCluster: "db"}, ClusterIP: corev1.ClusterIPNone, PublishNotReadyAddresses: true,
		}})
		for i := range frontends {
			s.start(fmt.Sprint("fe-", i))
		}
		s.Advance(time.Minute)
		for i := range backends {
			s.start(fmt.Sprint("be-", i))
		}
		s.must(s.Settle())
		s.must(s.Write("default", "db"))
		f(s)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }

func host(pod string) string { return pod + ".all.default.svc.cluster.local" }

func (s site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s site) create(obj client.Object) {
	s.t.Helper()
	s.must(client.IgnoreAlreadyExists(s.Client().Create(s.Context(), obj)))
}

func (s site) start(names ...string) {
	for _, name := range names {
		role, port := name[:2], map[string]int32{"fe": 8030, "be": 8040}[name[:2]]
		s.create(&corev1.PersistentVolumeClaim{ObjectMeta: named(name), Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
		}})
		pod := &corev1.Pod{ObjectMeta: named(name), Spec: corev1.PodSpec{
			Hostname: name, Subdomain: "all",
			Volumes: []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}}},
			Containers: []corev1.Container{{
				Name: role, Image: "starrocks:3", Command: []string{"/opt/starrocks/" + role + "_entrypoint.sh", "fe"},
				Env:            []corev1.EnvVar{{Name: "HOST_TYPE", Value: "FQDN"}},
				VolumeMounts:   []corev1.VolumeMount{{Name: "data", MountPath: "/opt/starrocks/" + role}},
				ReadinessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromInt32(port)}}, PeriodSeconds: 1},
			}},
		}}
		pod.Labels = map[string]string{model.LabelCluster: "db", "role": role}
		s.create(pod)
	}
}

// stop takes effect at once.
func (s site) stop(names ...string) {
	for _, name := range names {
		s.must(s.Client().Delete(s.Context(), &corev1.Pod{ObjectMeta: named(name)}, client.GracePeriodSeconds(0)))
	}
	s.Advance(0)
}

// wipe restarts a pod on an empty disk.
func (s site) wipe(name string) {
	s.stop(name)
	s.must(s.Client().Delete(s.Context(), &corev1.PersistentVolumeClaim{ObjectMeta: named(name)}))
	s.Advance(5 * time.Second)
	s.start(name)
}

// sql returns the named columns of each row, or the error.
func (s site) sql(pod, statement string, columns ...string) string {
	connector, err := s.Connector()("root@tcp(" + host(pod) + ":9030)/")
	s.must(err)
	db := sql.OpenDB(connector)
	defer db.Close()
	ctx, cancel := context.WithTimeout(s.Context(), time.Second)
	defer cancel()
	rows, err := db.QueryContext(ctx, statement)
	if err != nil {
		return err.Error()
	}
	defer rows.Close()
	served, _ := rows.Columns()
	var cells []string
	for rows.Next() {
		row, into := map[string]*sql.NullString{}, make([]any, len(served))
		for i, column := range served {
			row[column] = new(sql.NullString)
			into[i] = row[column]
		}
		s.must(rows.Scan(into...))
		for _, column := range columns {
			cells = append(cells, row[column].String)
		}
	}
	s.must(rows.Err())
	return strings.Join(cells, " ")
}

// alter runs ALTER SYSTEM on the leader, about a pod.
func (s site) alter(action, pod string, suffix ...string) string {
	port := map[string]string{"fe": ":9010", "be": ":9050"}[pod[:2]]
	return s.sql(s.leaders()[0], fmt.Sprintf("ALTER SYSTEM %s %q %s", action, host(pod)+port, strings.Join(suffix, "")))
}

func (s site) crash(pod string) {
	s.must(s.Inject(sim.CrashPod(client.ObjectKey{Namespace: "default", Name: pod}), 0))
}

func (s site) member(pod string) model.Member {
	d := s.Database("default", "db")
	return d.Member(pod)
}

func (s site) leaders() (pods []string) {
	for _, m := range s.Database("default", "db").Members {
		if m.Writable {
			pods = append(pods, m.Pod)
		}
	}
	return pods
}

// reads returns "ok" or the error for demo.single, and for demo.replicated.
func (s site) reads() (single, replicated string) {
	outcomes := []string{"ok", "ok"}
	for i, read := range s.Read("default", "db") {
		if !read.OK() {
			outcomes[i] = read.Error
		}
	}
	return outcomes[0], outcomes[1]
}

func (s site) is(got, want any) {
	s.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.t.Fatalf("got %v, want %v", got, want)
	}
}

func (s site) has(got any, want string) {
	s.t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		s.t.Fatalf("got %q, want it to contain %q", got, want)
	}
}

// within waits for done, and checks how long that took.
func (s site) within(least, most time.Duration, done func() bool) {
	s.t.Helper()
	began := s.Elapsed()
	if met := s.Await(most, done); !met || s.Elapsed()-began < least {
		s.t.Fatalf("happened: %t, after %v; want between %v and %v", met, s.Elapsed()-began, least, most)
	}
}

func TestAScriptOfTheSameNameInAnotherImageIsNotStarRocks(t *testing.T) {
	for home, want := range map[string]int{"starrocks": 1, "apache-doris": 0} {
		pod := &corev1.Pod{ObjectMeta: named("fe-0"), Spec: corev1.PodSpec{Containers: []corev1.Container{
			{Name: "fe", Image: "mirrored:1", Command: []string{"/opt/" + home + "/fe_entrypoint.sh", "fe"}},
		}}}
		err := sim.Run(sim.Config{Engines: []engines.Model{starrocksmodel.New}, Objects: []client.Object{pod}}, func(w *sim.World) error {
			if w.Advance(20 * time.Second); len(w.Snapshot().Databases) != want {
				t.Errorf("%s: the databases are %v", home, w.Snapshot().Databases)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
