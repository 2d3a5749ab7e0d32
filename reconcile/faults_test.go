package reconcile_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/starrocks"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/reconcile"
	"github.com/driftsim/driftsim/sim"
)

// Every write of each operation is tried as the last one that a process makes, and as one whose reply is lost.
func TestSurvivesAnInterruptionAtEveryWrite(t *testing.T) {
	for _, operation := range []string{"scale-out fe 2", "rebuild be[0]", "rebuild-in-place fe[leader]", "rebuild-in-place be[0]", "restart be", "stop *"} {
		for _, fault := range []string{"crash-operator", "lose-reply"} {
			t.Run(fault+" "+operation, func(t *testing.T) {
				t.Parallel()
				for n := 1; n < 4 || !testing.Short(); n++ {
					text := play(t, newCluster(1, 2), fmt.Sprint(fault, " ", n), operation)
					inOrder(t, text, "-2: Succeed")
					if !strings.Contains(text, "this write") {
						is(t, n > 5, true)
						return
					}
				}
			})
		}
	}
}

func TestStatusNamesTheCauseAndRecovers(t *testing.T) {
	for cause, steps := range map[string][]string{
		"db-be-1 waits for its volumes: MountVolume.WaitForAttach failed for volume": {"stick-volume be[1] held", "restart be"},
		"db-be-1 waits for its volumes: MountVolume.MountDevice failed":              {"fail-mount be[1] held", "restart be"},
		"db-be-1 is in ImagePullBackOff":                                             {"bad-image be[1] held", "restart be"},
		", which is not ready: Kubelet stopped posting node status.":                 {"stop-node be[1] held", "restart be"},
		"db-fe-1 is not alive: it does not answer: context deadline exceeded":        {"hang fe[1] held", "scale-out fe 1 force"},
	} {
		t.Run(steps[0], func(t *testing.T) {
			t.Parallel()
			inOrder(t, play(t, newCluster(3, 2), steps...), "is Abnormal", "is Failed", cause, "heal", "cluster db is Running")
		})
	}
}

func TestBudgetLetsOneVoterGoAtATime(t *testing.T) {
	text := play(t, newCluster(3, 1), "drain fe[0] held", "drain fe[1] held")
	inOrder(t, text, "drain evicts Pod/db-fe-", "create Pod/db-fe-", "drain evicts Pod/db-fe-")
}

func TestLostDisksAndNodes(t *testing.T) {
	tell(t, map[string]story{
		"the founder does not found again": {newMySQL(3), []string{"empty-disk mysql[0]"}, []string{"db-mysql-0 has alive: true", "1 of 1 rows"}, ""},
		"nor does the first frontend":      {newCluster(3, 1), []string{"empty-disk fe[0]"}, []string{"is Updating", "is Running"}, ""},
		"a lost claim is replaced": {newMySQL(3), []string{"lose-disk mysql[1]"},
			[]string{"delete Pod/db-mysql-1", "delete PersistentVolumeClaim/data-db-mysql-1", "create PersistentVolumeClaim/data-db-mysql-1", "is Running"}, ""},
		"data that a fault destroyed is reported": {newCluster(1, 1), []string{"empty-disk be[0]"}, []string{"cluster db: Abnormal", "has no good replica"}, ""},
		"a pod follows its volume to a new node":  {newMySQL(3), []string{"lose-node mysql[1] 1m"}, []string{"end of loss", "create Pod/db-mysql-1", "is Running"}, ""},
		"a refused expansion fails no other request, and can be taken back": {newMySQL(3), []string{
			"refuse-expansion mysql[0] held", "expand mysql 5", "restart mysql", "switchover mysql[2]",
			`request {"type":"VolumeExpansion","components":[{"name":"mysql","volumes":{"data":"20Gi"}}]}`,
		}, []string{"-2 is Failed", "-3 is Succeed", "-4 is Succeed", "-5 is Succeed", "heal"}, ""},
		"a refused expansion keeps no pod down": {newMySQL(1), []string{"refuse-expansion mysql[0] held", "expand mysql 1", "kill mysql[0]"},
			[]string{"Failed 0/1", "must support resize", "create Pod/db-mysql-0", "heal", "is Running"}, ""},
	})
}

// hooked gives frontends the postStart hook of KubeBlocks' add-on, which has no time limit.
type hooked struct{ engines.Definition }

func (e hooked) Container(c *model.Cluster, launch engines.Launch) corev1.Container {
	container := e.Definition.Container(c, launch)
	if container.Name == "fe" {
		container.Lifecycle.PostStart = &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"/scripts/fe-post-start.sh"}}}
	}
	return container
}

func TestPodThatIsStuckStartingIsReplaced(t *testing.T) {
	cluster := newCluster(1, 1)
	world := config()
	world.Operator = func(mgr ctrl.Manager) error {
		core := &reconcile.Core{Engines: []engines.Definition{hooked{starrocks.Definition{}}}, Access: engines.Access{Connector: sim.Connector(mgr)}}
		return core.SetupWithManager(mgr)
	}
	inOrder(t, playIn(t, world, cluster, "hang-hooks fe[0] 3m", "restart fe"), "create Pod/db-fe-0", "delete Pod/db-fe-0", "Succeed 1/1")
	inOrder(t, playIn(t, world, cluster, "hang-hooks fe[0] held", "restart fe"), "Failed 0/1: fe: db-fe-0 is", "heal", "is Running")
}
