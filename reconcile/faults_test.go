package reconcile_test

import (
	"fmt"
	"strings"
	"testing"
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
