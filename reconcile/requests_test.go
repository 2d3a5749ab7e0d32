package reconcile_test

import (
	"testing"
)

func TestRequests(t *testing.T) {
	tell(t, map[string]story{
		"a backend is drained and dropped before its pod goes": {newCluster(1, 2), []string{"rebuild be[0] force"},
			[]string{"db-be-2 has alive: true", `DECOMMISSION BACKEND 'db-be-0.`, "db-be-0 is no longer registered", "delete Pod/db-be-0", "delete PersistentVolumeClaim/data-db-be-0", "Succeed 2/2"}, ""},
		"a rebuild in place borrows a backend and returns it": {newCluster(1, 2), []string{"rebuild-in-place be[0]"},
			[]string{"create Pod/db-be-2", "db-be-0 is no longer registered", "create PersistentVolumeClaim/data-db-be-0", "db-be-2 is no longer registered", "Succeed 1/1"}, ""},
		"it borrows none if the others have room": {newCluster(1, 4), []string{"rebuild-in-place be[0]"}, []string{"Succeed 1/1"}, "db-be-4"},
		"a lone frontend is rebuilt through a borrowed one": {newCluster(1, 1), []string{"rebuild-in-place fe[0]"},
			[]string{"db-fe-1 has alive: true", "-transferMaster", "db-fe-0 is no longer registered", "destroy Disk/data-db-fe-0", "db-fe-1 is no longer registered", "Succeed 1/1"}, ""},
		"voters join one at a time": {newCluster(1, 1), []string{"scale-out fe 2"},
			[]string{"is registered", "has alive: true", "ADD FOLLOWER", "has alive: true", "Succeed 2/2"}, ""},
		"voters leave one at a time, the leader too": {newCluster(3, 1), []string{`request {"type":"HorizontalScaling","components":[{"name":"fe","scaleIn":{"instances":["db-fe-0","db-fe-1"]}}]}`},
			[]string{"db-fe-1 is no longer registered", "-transferMaster", "db-fe-0 is no longer registered", "Succeed 2/2", "db-fe-2  1/1 Running  | leader"}, ""},
		"an instance goes offline and online by name": {newCluster(3, 1), []string{"offline fe[1]", "online fe[0]"},
			[]string{"db-fe-1 is no longer registered", "Succeed 1/1", "db-fe-1 has alive: true", "Succeed 1/1"}, "db-fe-3"},
		"a scale-in that a user's table would not fit is refused, even by force": {newCluster(1, 3), []string{"scale-in be 1 force"},
			[]string{"Failed -/-: component be cannot shrink to 2: table demo.replicated keeps 3 copies"}, "DECOMMISSION"},
		"the leader restarts last": {newCluster(3, 1), []string{"restart fe"},
			[]string{"delete Pod/db-fe-2", "delete Pod/db-fe-1", "delete Pod/db-fe-0", "Succeed 3/3"}, ""},
		"stop keeps claims and members": {newCluster(3, 2), []string{"stop *", "restart be", "start *"},
			[]string{"is Stopping", "is Stopped", "Succeed 5/5", "component be is stopped; start it first", "is Starting", "Succeed 5/5"}, "PersistentVolumeClaim"},
		"frontends do not stop alone": {newCluster(1, 1), []string{"stop fe"}, []string{"component be cannot run while fe is stopped"}, "delete"},
		"requests wait their turn, and one that fails cancels none": {newCluster(1, 1), []string{"restart be next=0s", "scale-in be 1 next=0s", "scale-out be 1"},
			[]string{"queued behind db-restart-1", "db-restart-1 is Succeed", "db-horizontalscaling-2 is Failed", "db-horizontalscaling-3 is Succeed"}, ""},
		"force skips the queue and supersedes": {newCluster(1, 2), []string{"rebuild be[0] next=1m", "stop * force", "start *"},
			[]string{"DECOMMISSION", "Aborted 1/2: a later change to the Cluster stopped be", "db-be-0 is no longer registered", "db-start-3 is Succeed"}, ""},
		"a pod that does not fit stops the roll, and is replaced by the revert": {newCluster(1, 3), []string{"resize be 100 2Gi", "resize be 2 2Gi"},
			[]string{"is Abnormal", "Failed 0/3: be: db-be-2 is Unschedulable", "Insufficient cpu", "step 2", "delete Pod/db-be-1", "Succeed 3/3"}, ""},
		"a frontend takes the lead, and a backend cannot": {newCluster(3, 1), []string{"switchover fe[2]", "switchover be[0]"},
			[]string{"db-fe-2 leads", "Succeed 1/1", "Failed -/-: component be has no"}, "delete"},
		"volumes grow under running pods, and never shrink": {newCluster(1, 2), []string{"expand be 5", `request {"type":"VolumeExpansion","components":[{"name":"be","volumes":{"data":"20Gi"}}]}`},
			[]string{"Succeed 2/2", "cannot shrink from 25Gi to 20Gi"}, "delete"},
		"a timeout aborts the request, and its edit stays": {newCluster(1, 2), []string{`request {"type":"RebuildInstance","timeoutSeconds":60,"components":[{"name":"be","instances":["db-be-0"]}]}`},
			[]string{"Aborted 1/2: Aborted due to exceeding", "db-be-0 is no longer registered"}, ""},
		"a deadline starts at the head of the queue": {newCluster(1, 1), []string{"rebuild be[0] next=0s", `request {"type":"Restart","preconditionDeadlineSeconds":10,"components":[{"name":"be"}]}`},
			[]string{"db-restart-2 is Succeed"}, ""},
		"and ends the wait for a steady cluster": {newCluster(1, 1), []string{"kill fe[0]", "idle 1s", `request {"type":"Restart","preconditionDeadlineSeconds":1,"components":[{"name":"be"}]}`},
			[]string{"OpsRequest.spec.type=Restart is forbidden when Cluster.status.phase=Updating"}, ""},
	})
}

func TestRolesFollowTheLeader(t *testing.T) {
	for name, tc := range map[string]struct{ steps, want []string }{
		"a switchover to any other": {[]string{`request {"type":"Switchover","components":[{"name":"mysql"}]}`, "write"},
			[]string{"change_leader", "Succeed", "db-mysql-0  1/1 Running follower", "db-mysql-1  1/1 Running leader", "2 of 2 rows"}},
		"a new member votes once it has caught up, and the leader leaves by way of learner": {[]string{"rebuild mysql[leader]"},
			[]string{"add_learner", "upgrade_learner", "change_leader", "downgrade_follower", "drop_learner", "delete Pod/db-mysql-0", "Succeed 2/2"}},
		"the leader's node stops, and its disk will not mount afterwards": {[]string{"fail-mount mysql[leader] held", "stop-node mysql[leader] 2m", "idle 5m", "write"},
			[]string{"leads", "heal", "db-mysql-0  1/1 Running follower", "2 of 2 rows"}},
	} {
		t.Run(name, func(t *testing.T) { inOrder(t, play(t, newMySQL(3), tc.steps...), tc.want...) })
	}
}
