package apecloudmysqlmodel_test

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/apecloudmysql/apecloudmysqlmodel"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// A site is bare pods with no operator: a founds the group, and b and c wait as learners.
type site struct {
	*sim.World
	t *testing.T
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }

func inSite(t *testing.T, f func(site)) {
	err := sim.Run(sim.Config{Engines: []engines.Model{apecloudmysqlmodel.New}}, func(w *sim.World) error {
		s, labels := site{w, t}, map[string]string{model.LabelCluster: "db"}
		s.is(w.Client().Create(w.Context(), &corev1.Service{ObjectMeta: named("all"), Spec: corev1.ServiceSpec{Selector: labels, ClusterIP: corev1.ClusterIPNone}}), nil)
		for _, name := range []string{"a", "b", "c"} {
			pod := &corev1.Pod{ObjectMeta: named(name), Spec: corev1.PodSpec{
				Hostname: name, Subdomain: "all", Volumes: []corev1.Volume{{Name: "data"}},
				Containers: []corev1.Container{{
					Name: "mysql", Image: "mysql:8", VolumeMounts: []corev1.VolumeMount{{Name: "data", MountPath: "/var/lib/mysql"}},
					Args: []string{"--cluster-info=" + name + ".all:13306", "--cluster-learner-node=" + map[bool]string{true: "ON"}[name != "a"]},
				}},
			}}
			pod.Labels = labels
			s.is(w.Client().Create(w.Context(), pod), nil)
		}
		s.is(w.Settle(), nil)
		f(s)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func (s site) is(got, want any) {
	s.t.Helper()
	if !strings.HasSuffix(fmt.Sprint(got), fmt.Sprint(want)) {
		s.t.Fatalf("got %v, want %v", got, want)
	}
}

func (s site) call(on, procedure, member string) error {
	connector, err := s.Connector()("root@tcp(" + on + ".all:3306)/")
	s.is(err, nil)
	db := sql.OpenDB(connector)
	defer db.Close()
	ctx, cancel := context.WithTimeout(s.Context(), time.Second)
	defer cancel()
	_, err = db.ExecContext(ctx, "call dbms_consensus."+procedure+"('"+member+".all:13306')")
	return err
}

func (s site) join(member string) {
	s.is(s.call("a", "add_learner", member), nil)
	s.is(s.Settle(), nil)
	s.is(s.call("a", "upgrade_learner", member), nil)
}

func (s site) roles() (roles []string) {
	for _, m := range s.Database("default", "db").Members {
		roles = append(roles, m.Role)
	}
	return roles
}

func (s site) stop(name string) {
	s.is(s.Client().Delete(s.Context(), &corev1.Pod{ObjectMeta: named(name)}, client.GracePeriodSeconds(0)), nil)
	s.Advance(0)
}

func TestLearnerVotesOnlyOnceItHasCaughtUp(t *testing.T) {
	inSite(t, func(s site) {
		s.is(s.call("a", "upgrade_learner", "b"), "is not a member")
		s.is(s.call("a", "add_learner", "b"), nil)
		s.is(s.call("a", "upgrade_learner", "b"), "up to date: false")
		s.stop("b")
		s.is(s.Settle(), nil)
		s.is(s.roles(), "[leader learner learner]")
	})
}

func TestThreeVotersSurviveOneLossAndNotTwo(t *testing.T) {
	inSite(t, func(s site) {
		s.join("b")
		s.join("c")
		s.stop("a")
		s.Advance(3 * time.Second)
		leader, other := "b", "c"
		if s.roles()[1] != "leader" {
			leader, other = other, leader
		}
		s.is(s.call(other, "change_leader", other), "is not the leader")
		s.is(s.call(leader, "change_leader", other), nil)
		s.stop(leader)
		s.is(s.call(other, "downgrade_follower", "a"), context.DeadlineExceeded)
		s.is(s.Settle(), nil)
		s.is(s.roles(), "[follower follower follower]")
	})
}

func TestVoterLeavesByWayOfLearner(t *testing.T) {
	inSite(t, func(s site) {
		s.join("b")
		s.is(s.call("a", "drop_learner", "b"), "which is a Follower that is up to date: true")
		s.is(s.call("a", "downgrade_follower", "a"), "which is a Leader that is up to date: true")
		s.is(s.call("a", "downgrade_follower", "b"), nil)
		s.is(s.call("a", "drop_learner", "b"), nil)
		s.stop("b")
		s.is(s.Settle(), nil)
		s.is(s.roles(), "[leader learner]")
	})
}
