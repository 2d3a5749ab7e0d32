package mysqlmodel_test

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/mysql/mysqlmodel"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// A pair is a primary, a, and its semi-synchronous replica, b, with no operator. The tests expect what MySQL 8.4.2 does.
type pair struct {
	*sim.World
	t *testing.T
}

const follow = `CHANGE REPLICATION SOURCE TO SOURCE_HOST = "%s.peers", SOURCE_USER = "root"`

func inPair(t *testing.T, f func(pair)) {
	t.Helper()
	err := sim.Run(sim.Config{Engines: []engines.Model{mysqlmodel.New}}, func(w *sim.World) error {
		p := pair{w, t}
		p.create(&corev1.Service{ObjectMeta: named("peers"), Spec: corev1.ServiceSpec{Selector: map[string]string{model.LabelCluster: "db"}, ClusterIP: corev1.ClusterIPNone}})
		for i, name := range []string{"a", "b"} {
			pod := &corev1.Pod{ObjectMeta: named(name), Spec: corev1.PodSpec{
				Hostname: name, Subdomain: "peers",
				Volumes: []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}}},
				Containers: []corev1.Container{{
					Name: "mysql", Image: "mysql:8.4.2", Args: []string{"mysqld", fmt.Sprint("--server-id=", i+1)},
					VolumeMounts: []corev1.VolumeMount{{Name: "data", MountPath: "/var/lib/mysql"}},
				}},
			}}
			pod.Labels = map[string]string{model.LabelCluster: "db"}
			p.create(pod, &corev1.PersistentVolumeClaim{ObjectMeta: named(name), Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
			}})
		}
		p.Advance(time.Minute)
		p.run("a", "SET GLOBAL rpl_semi_sync_source_enabled = ON")
		p.run("b", "SET GLOBAL rpl_semi_sync_replica_enabled = ON", "SET GLOBAL super_read_only = ON", fmt.Sprintf(follow, "a"), "START REPLICA")
		p.run("a", insert)
		f(p)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

const (
	insert  = "INSERT INTO demo.replicated VALUES (1)"
	count   = "SELECT count(*) FROM demo.replicated"
	status  = `SHOW STATUS LIKE "Rpl_semi_sync_source_%"`
	replica = "SHOW REPLICA STATUS"
)

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }

func (p pair) create(objects ...client.Object) {
	for _, obj := range objects {
		if err := p.Client().Create(p.Context(), obj); err != nil {
			p.t.Fatal(err)
		}
	}
}

func (p pair) strike(fault func(client.ObjectKey) sim.Fault, name string, d time.Duration) {
	if err := p.Inject(fault(client.ObjectKey{Namespace: "default", Name: name}), d); err != nil {
		p.t.Fatal(err)
	}
}

// sql returns every cell, or the error.
func (p pair) sql(pod, statement string) string {
	connector, _ := p.Connector()("root@tcp(" + pod + ".peers:3306)/")
	db := sql.OpenDB(connector)
	defer db.Close()
	ctx, cancel := context.WithTimeout(p.Context(), time.Second)
	defer cancel()
	rows, err := db.QueryContext(ctx, statement)
	if err != nil {
		return err.Error()
	}
	defer rows.Close()
	columns, _ := rows.Columns()
	var text []string
	for rows.Next() {
		cells := make([]any, len(columns))
		for i := range cells {
			cells[i] = new(sql.NullString)
		}
		err = errors.Join(err, rows.Scan(cells...))
		for _, cell := range cells {
			text = append(text, cmp.Or(cell.(*sql.NullString).String, "-"))
		}
	}
	if err = errors.Join(err, rows.Err()); err != nil {
		return err.Error()
	}
	return strings.Join(text, " ")
}

func (p pair) run(pod string, statements ...string) {
	p.t.Helper()
	for _, statement := range statements {
		if got := p.sql(pod, statement); got != "" {
			p.t.Fatalf("%s: %s", statement, got)
		}
	}
}

func (p pair) expect(pod, statement, want string) {
	p.t.Helper()
	if got := p.sql(pod, statement); !strings.Contains(got, want) {
		p.t.Fatalf("%s on %s: got %q, want %q", statement, pod, got, want)
	}
}

func TestHealthyPair(t *testing.T) {
	inPair(t, func(p pair) {
		p.expect("a", status, "clients 1 Rpl_semi_sync_source_status ON")
		p.expect("b", replica, "Yes Yes 0")
		p.expect("b", count, "1")
		p.expect("b", insert, "Error 1290 (HY000): The MySQL server is running with the --super-read-only option")
	})
}

func TestOnlySuperReadOnlyStopsRoot(t *testing.T) {
	inPair(t, func(p pair) {
		p.run("a", "SET GLOBAL read_only = ON", insert, "SET PERSIST_ONLY super_read_only = ON", insert)
		p.strike(sim.CrashPod, "a", 0)
		p.Advance(time.Minute)
		p.expect("a", insert, "Error 1290")
	})
}

func TestCommitWaitsTenSecondsAndThenSucceeds(t *testing.T) {
	inPair(t, func(p pair) {
		p.run("b", "STOP REPLICA IO_THREAD")
		p.expect("a", insert, "deadline exceeded")
		p.expect("a", count, "1")
		p.Advance(10 * time.Second)
		p.expect("a", count, "2")
		p.expect("a", status, "status OFF")
		p.run("b", "START REPLICA")
		p.expect("a", status, "status ON")
	})
}

func TestUnacknowledgedWriteIsErrantAfterACrash(t *testing.T) {
	inPair(t, func(p pair) {
		p.run("a", "SET GLOBAL rpl_semi_sync_source_timeout = 4294967295")
		p.run("b", "STOP REPLICA IO_THREAD")
		p.expect("a", insert, "deadline exceeded")
		p.Advance(time.Hour)
		p.expect("a", status, "clients 0 Rpl_semi_sync_source_status ON Rpl_semi_sync_source_wait_sessions 1")
		p.expect("a", "SET GLOBAL super_read_only = ON", "deadline exceeded")
		p.strike(sim.CrashPod, "a", 0)
		p.Advance(time.Minute)
		p.expect("a", "SELECT @@read_only, @@rpl_semi_sync_source_enabled", "0 0")
		p.expect("a", "SELECT @@gtid_executed", ":1-2")
		p.expect("b", count, "1")
	})
}

func TestReplicaOfAKilledPrimary(t *testing.T) {
	inPair(t, func(p pair) {
		p.strike(sim.CrashPod, "a", 0)
		p.expect("b", replica, "Connecting Yes - 2013 Error reconnecting to source")
		p.Advance(2 * time.Minute)
		p.expect("b", replica, "Yes Yes 0")
	})
}

func TestReceivedIsNotApplied(t *testing.T) {
	inPair(t, func(p pair) {
		p.strike(sim.Lag, "b", time.Hour)
		p.run("a", insert)
		p.expect("b", count, "1")
		p.expect("b", replica, ":2 ")
		p.run("b", "STOP REPLICA", fmt.Sprintf(follow, "nowhere"))
		p.strike(sim.EmptyDisk, "a", 0)
		if log := p.Database("default", "db").Groups[0]; !log.Lost {
			t.Fatalf("a new source kept the relay log: %+v", log)
		}
	})
}

func TestWipedPrimaryGetsItsOwnWritesBackOnlyByClone(t *testing.T) {
	inPair(t, func(p pair) {
		p.strike(sim.EmptyDisk, "a", 0)
		p.Advance(time.Minute)
		p.run("b", "STOP REPLICA", "RESET REPLICA ALL")
		p.run("a", fmt.Sprintf(follow, "b"), "START REPLICA")
		p.expect("a", replica, "Yes Yes 0")
		p.expect("a", count, "0")

		uuid := p.sql("a", "SELECT @@server_uuid")
		p.run("a", `SET GLOBAL clone_valid_donor_list = "b.peers:3306"`)
		p.expect("a", `CLONE INSTANCE FROM "root"@"b.peers":3306 IDENTIFIED BY ""`, "Error 3707")
		p.Advance(time.Minute)
		p.expect("a", count, "1")
		p.expect("a", "SELECT @@server_uuid", uuid)
	})
}
