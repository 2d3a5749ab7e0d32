package reconcile_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

// A site is a world with a cluster that has come up.
type site struct {
	*sim.World
	t       *testing.T
	cluster *model.Cluster
}

func inSite(t *testing.T, cluster *model.Cluster, f func(site)) {
	t.Helper()
	must(t, sim.Run(config(), func(w *sim.World) error {
		s := site{w, t, cluster.DeepCopy()}
		s.settle(w.Client().Create(w.Context(), s.cluster))
		f(s)
		return nil
	}))
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }

// settle also reads the cluster again.
func (s site) settle(err error) {
	s.t.Helper()
	must(s.t, errors.Join(err, s.Settle(), client.IgnoreNotFound(s.Client().Get(s.Context(), client.ObjectKeyFromObject(s.cluster), s.cluster))))
}

func (s site) edit(f func(*model.ClusterSpec)) {
	s.t.Helper()
	f(&s.cluster.Spec)
	s.settle(s.Client().Update(s.Context(), s.cluster))
}

func (s site) readiness() string {
	return string(s.cluster.Status.Phase) + ": " + s.cluster.Status.Message()
}

// census counts the Clusters, pods, Services, claims and Secrets.
func (s site) census() (counts []int) {
	for _, list := range []client.ObjectList{&model.ClusterList{}, &corev1.PodList{}, &corev1.ServiceList{}, &corev1.PersistentVolumeClaimList{}, &corev1.SecretList{}} {
		must(s.t, s.Client().List(s.Context(), list))
		counts = append(counts, meta.LenList(list))
	}
	return counts
}

func (s site) exec(statement string) {
	s.t.Helper()
	var secret corev1.Secret
	must(s.t, s.Client().Get(s.Context(), client.ObjectKey{Namespace: "default", Name: "db-account-root"}, &secret))
	connector, err := s.Connector()(fmt.Sprintf("root:%s@tcp(db-fe:9030)/", secret.Data["password"]))
	must(s.t, err)
	db := sql.OpenDB(connector)
	defer db.Close()
	_, err = db.ExecContext(context.Background(), statement)
	must(s.t, err)
}

func TestTerminationPolicies(t *testing.T) {
	for policy, left := range map[model.TerminationPolicy]string{
		model.DoNotTerminate: "[1 4 3 4 1]", model.Halt: "[0 0 0 4 1]", model.Delete: "[0 0 0 0 0]", model.WipeOut: "[0 0 0 0 0]",
	} {
		t.Run(string(policy), func(t *testing.T) {
			cluster := newCluster(3, 1)
			cluster.Spec.TerminationPolicy = policy
			inSite(t, cluster, func(s site) {
				must(t, s.Write("default", "db"))
				reads := s.Read("default", "db")
				s.settle(s.Client().Delete(s.Context(), s.cluster))
				is(t, s.census(), left)
				switch policy {
				case model.DoNotTerminate:
					inOrder(t, s.readiness(), "Running", "DoNotTerminate is preventing deletion")
					s.edit(func(spec *model.ClusterSpec) { spec.TerminationPolicy = model.Delete })
					is(t, s.census(), "[0 0 0 0 0]")
				case model.Halt:
					s.settle(s.Client().Create(s.Context(), cluster.DeepCopy()))
					is(t, cmp.Diff(reads, s.Read("default", "db")), "")
				default:
					s.settle(s.Client().Create(s.Context(), cluster.DeepCopy()))
					is(t, s.readiness(), "Running: ")
					must(t, s.Write("default", "db"))
					is(t, cmp.Diff(reads, s.Read("default", "db")), "")
				}
			})
		})
	}
}

func TestStatisticsAreLoweredToFit(t *testing.T) {
	inSite(t, newCluster(1, 3), func(s site) {
		s.edit(func(spec *model.ClusterSpec) { spec.Component("be").Replicas = 1 })
		is(t, s.readiness(), "Running: ")
		is(t, s.census()[1], 2)
	})
}

func TestEditThatTheDataWouldNotFitIsExplainedAndCanBeReverted(t *testing.T) {
	inSite(t, newCluster(1, 3), func(s site) {
		must(t, s.Write("default", "db"))
		s.settle(nil)
		before := s.Snapshot()
		s.edit(func(spec *model.ClusterSpec) { spec.Component("be").Replicas = 2 })
		s.Advance(10 * time.Minute)
		s.settle(nil)
		is(t, s.readiness(), "Abnormal: be: db-be-2 cannot leave: table demo.replicated keeps 3 copies, and 2 instances would remain")
		s.edit(func(spec *model.ClusterSpec) { spec.Component("be").Replicas = 3 })
		is(t, cmp.Diff(before, s.Snapshot()), "")
	})
}

func TestMendsWhatIsDoneBehindItsBack(t *testing.T) {
	inSite(t, newCluster(1, 2), func(s site) {
		s.exec(`ALTER SYSTEM DROP BACKEND "db-be-1.db-be-headless.default.svc.cluster.local:9050" FORCE`)
		s.exec(`ALTER SYSTEM ADD BACKEND "db-be-7.elsewhere:9050"`)
		s.settle(s.Client().Delete(s.Context(), &corev1.Service{ObjectMeta: named("db-fe")}))
		database := s.Database("default", "db")
		is(t, []any{s.readiness(), s.census()[2], database.Member("db-be-1").Alive, database.Member("db-be-7").Registered},
			"[Abnormal: db-be-7.elsewhere:9050, which is no instance of this cluster, is registered and not alive 3 true true]")
	})
}

func TestLostPasswordIsNotReplaced(t *testing.T) {
	inSite(t, newCluster(1, 1), func(s site) {
		s.settle(s.Client().Delete(s.Context(), &corev1.Secret{ObjectMeta: named("db-account-root")}))
		inOrder(t, s.readiness(), "restore Secret db-account-root")
		s.edit(func(spec *model.ClusterSpec) { spec.Components[0].Stop, spec.Components[1].Stop = true, true })
		is(t, s.cluster.Status.Phase, model.Stopped)
	})
}

func TestLostDataIsReported(t *testing.T) {
	inSite(t, newCluster(1, 2), func(s site) {
		must(t, s.Write("default", "db"))
		must(t, s.Client().Delete(s.Context(), &corev1.PersistentVolumeClaim{ObjectMeta: named("data-db-be-1")}))
		s.settle(s.Client().Delete(s.Context(), &corev1.Pod{ObjectMeta: named("db-be-1")}))
		inOrder(t, s.readiness(), "Abnormal: tablet", "of demo.single has no good replica")
	})
}

func TestAnotherOwnersClaimIsLeftAlone(t *testing.T) {
	inSite(t, newCluster(1, 1), func(s site) {
		var claim corev1.PersistentVolumeClaim
		must(t, s.Client().Get(s.Context(), client.ObjectKey{Namespace: "default", Name: "data-db-be-0"}, &claim))
		claim.ObjectMeta, claim.Spec.VolumeName = named("data-db-be-1"), ""
		must(t, s.Client().Create(s.Context(), &claim))
		s.edit(func(spec *model.ClusterSpec) { spec.Component("be").Replicas = 2 })
		inOrder(t, s.readiness(), "another owner has claim data-db-be-1")
	})
}

func TestRenamingAComponentIsRefused(t *testing.T) {
	inSite(t, newCluster(1, 1), func(s site) {
		s.edit(func(spec *model.ClusterSpec) {
			spec.Components[1].Name, spec.Components[1].Definition = "backend", "starrocks-be"
		})
		inOrder(t, s.readiness(), "Failed: claim data-db-be-0 holds data of component be")
		is(t, s.census()[1], 2)
	})
}

func TestForegroundDeletionUnderDoNotTerminateComesToRest(t *testing.T) {
	cluster := newCluster(1, 1)
	cluster.Spec.TerminationPolicy = model.DoNotTerminate
	inSite(t, cluster, func(s site) {
		deletions := 0
		s.Observe(func(e sim.Entry) {
			if _, isPod := e.Old.(*corev1.Pod); isPod && e.Verb == sim.VerbDelete {
				deletions++
			}
		})
		s.settle(s.Client().Delete(s.Context(), s.cluster, client.PropagationPolicy(metav1.DeletePropagationForeground)))
		is(t, []any{s.cluster.Status.Phase, deletions}, "[Running 2]")
	})
}

func TestSpecThatCannotRunSaysWhy(t *testing.T) {
	cluster := newCluster(1, 1)
	cluster.Spec.Components[1].Volumes = nil
	inSite(t, cluster, func(s site) {
		inOrder(t, s.readiness(), `Failed: component be: needs a volume claim named "data"`)
		is(t, s.census()[1], 0)
	})
}

func TestEditThatCannotRunStopsNoFailover(t *testing.T) {
	inSite(t, newSemiSync(2), func(s site) {
		s.edit(func(spec *model.ClusterSpec) { spec.Components[0].Parameters = map[string]string{"a": `"b"`} })
		inOrder(t, s.readiness(), "Failed: ", "may have only letters", "the spec before stays in force")
		s.settle(s.Inject(sim.CrashPod(client.ObjectKey{Namespace: "default", Name: "db-mysql-0"}), 0))
		must(t, s.Write("default", "db"))
		s.edit(func(spec *model.ClusterSpec) { spec.Components[0].Parameters = nil })
		is(t, s.readiness(), "Running: ")
	})
}

func TestClusterWithItsFirstFrontendOffline(t *testing.T) {
	cluster := newCluster(1, 1)
	cluster.Spec.Components[0].OfflineInstances = []string{"db-fe-0"}
	inOrder(t, play(t, cluster, "write"), "db-fe-1  1/1 Running  | leader")
}

// Each bug that the search has found in the core is a plan in testdata.
func TestSound(t *testing.T) {
	t.Parallel()
	props.Check(t, props.Scenario{World: config(), Cluster: newCluster(3, 3)})
}

func TestSoundOnTheOtherEngines(t *testing.T) {
	t.Parallel()
	for name, cluster := range map[string]*model.Cluster{"consensus": newMySQL(3), "semi-sync": newSemiSync(3), "shared data": newSharedData(3, 2)} {
		t.Run(name, func(t *testing.T) { props.Check(t, props.Scenario{World: config(), Cluster: cluster}) })
	}
}

func TestALargeComponentGrowsAndShrinks(t *testing.T) {
	inOrder(t, play(t, newCluster(1, 3), "scale-to be 36", "kill be[35]", "scale-in be 2"), "create Pod/db-be-35", "Succeed 33/33", "db-be-33  1/1 Running")
}
