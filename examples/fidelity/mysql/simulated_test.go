package mysql_test

import (
	"context"
	"database/sql"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/mysql/mysqlmodel"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// simulated are pods that no kubelet restarts, and no operator manages.
type simulated struct {
	*sim.World
	t *testing.T
}

func simulate(t *testing.T, steps []step) (frames []frame) {
	t.Helper()
	var access engines.Access
	lend := func(mgr manager.Manager) error {
		access.Exec = sim.Exec(mgr)
		return nil
	}
	check(t, sim.Run(sim.Config{Operator: lend, Engines: []engines.Model{mysqlmodel.New}}, func(w *sim.World) error {
		m := simulated{w, t}
		access.Connector = w.Connector()
		check(t, w.Client().Create(w.Context(), &corev1.Service{
			ObjectMeta: named("db-mysql-headless"),
			Spec:       corev1.ServiceSpec{Selector: named("").Labels, ClusterIP: corev1.ClusterIPNone, PublishNotReadyAddresses: true},
		}))
		for server := range size {
			check(t, w.Client().Create(w.Context(), &corev1.PersistentVolumeClaim{ObjectMeta: named(instance(server)), Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
			}}))
			m.start(server)
		}
		frames = newPlayer(w.Context(), m, access, "default").play(steps, func(_ int, look func() frame) (frame, bool) {
			w.Advance(time.Minute)
			look() // revives
			return look(), true
		})
		return nil
	}))
	return frames
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "default", Name: name, Labels: map[string]string{model.LabelCluster: "db"}}
}

func key(server int) client.ObjectKey {
	return client.ObjectKey{Namespace: "default", Name: instance(server)}
}

func (m simulated) start(server int) {
	name, c := instance(server), container(server)
	c.Env = []corev1.EnvVar{{Name: "MYSQL_ROOT_PASSWORD", Value: password}}
	c.VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: "/var/lib/mysql"}}
	pod := &corev1.Pod{ObjectMeta: named(name), Spec: corev1.PodSpec{
		Hostname: name, Subdomain: "db-mysql-headless", RestartPolicy: corev1.RestartPolicyNever,
		Volumes:    []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}}},
		Containers: []corev1.Container{c},
	}}
	check(m.t, client.IgnoreNotFound(m.Client().Delete(m.Context(), pod, client.GracePeriodSeconds(0))))
	m.Advance(time.Minute)
	check(m.t, m.Client().Create(m.Context(), pod))
	m.Advance(2 * time.Minute)
}

func (m simulated) kill(server int) { check(m.t, m.Inject(sim.CrashPod(key(server)), 0)) }
func (m simulated) wipe(server int) { check(m.t, m.Inject(sim.EmptyDisk(key(server)), 0)) }

func (m simulated) terminate(server int) {
	check(m.t, m.Client().Delete(m.Context(), &corev1.Pod{ObjectMeta: named(instance(server))}))
}

func (m simulated) revive(server int) {
	if db := m.Database("default", "db"); !db.Member(instance(server)).Running {
		m.start(server)
	}
}

func (m simulated) insert(db *sql.DB, statement string) error {
	defer db.Close()
	ctx, cancel := context.WithTimeout(m.Context(), time.Second)
	defer cancel()
	if _, err := db.ExecContext(ctx, statement); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil // the model goes on as if its client still waited
}

func (m simulated) acknowledged() (n int) {
	for _, read := range m.Read("default", "db") {
		n += read.Written
	}
	return n
}
