package reconcile_test

import "testing"

func TestUpgrade(t *testing.T) {
	tell(t, map[string]story{
		"backends go first": {newCluster(3, 2), []string{"upgrade"},
			[]string{"delete Pod/db-be-1", "delete Pod/db-be-0", "delete Pod/db-fe-2", "delete Pod/db-fe-0", "Succeed 5/5"}, ""},
		"a frontend that is replaced meanwhile keeps the old version": {newCluster(1, 3), []string{"upgrade next=1s", "kill fe[0]"},
			[]string{"create Pod/db-fe-0", "delete Pod/db-be-0", "delete Pod/db-fe-0", "Succeed 4/4"}, ""},
		"a downgrade goes in reverse": {newCluster(1, 1), []string{"upgrade", "revert"},
			[]string{"step 2", "delete Pod/db-fe-0", "delete Pod/db-be-0", "is Running"}, ""},
		"frontends do not go alone": {newCluster(1, 1), []string{`request {"type":"Upgrade","components":[{"name":"fe","version":"3.3.9"}]}`},
			[]string{"Failed -/-: component fe: cannot run 3.3.9 while be runs 3.3.0; upgrade be first"}, "delete"},
		"a primary hands over to a replica that is upgraded": {newSemiSync(2), []string{"upgrade"},
			[]string{"delete Pod/db-mysql-1", "db-mysql-1 leads", "delete Pod/db-mysql-0", "Succeed 2/2"}, ""},
	})
}

func TestReconfiguringAndExpose(t *testing.T) {
	tell(t, map[string]story{
		"a file stays for as long as a pod mounts it": {newMySQL(2), []string{"reconfigure mysql max_connections=200", "reconfigure mysql max_connections="},
			[]string{"create ConfigMap/db-mysql-config-", "Succeed 2/2", "delete Pod/", "delete Pod/", "delete ConfigMap/", "Succeed 2/2"}, ""},
		"a Service comes and goes, and no pod does": {newSemiSync(2), []string{"expose mysql", "unexpose mysql"},
			[]string{"create Service/db-mysql-public", "Succeed 1/1", "delete Service/db-mysql-public", "Succeed 1/1"}, "delete Pod"},
		"a role that the engine lacks is refused": {newSemiSync(2), []string{`request {"type":"Expose","components":[{"name":"mysql","services":[{"name":"x","role":"leader"}]}]}`},
			[]string{`has no role "leader"`}, "create Service"},
	})
}

func TestCancel(t *testing.T) {
	tell(t, map[string]story{
		"a queued request never begins": {newCluster(1, 1), []string{"restart fe next=0s", "scale-out be 1 next=1s", "cancel"},
			[]string{"horizontalscaling-2 is Cancelled", "restart-1 is Succeed"}, "db-be-1"},
		"a scale-out is undone": {newCluster(1, 1), []string{"scale-out be 1 next=5s", "cancel"},
			[]string{"create Pod/db-be-1", "is Cancelling", "delete PersistentVolumeClaim/data-db-be-1", "is Cancelled"}, ""},
		"a size that does not fit is undone": {newMySQL(3), []string{"resize mysql 100 2Gi next=1m", "cancel"},
			[]string{"is Cancelling", "delete Pod/db-mysql-2", "is Cancelled"}, "delete Pod/db-mysql-0"},
		"a restart cannot be": {newCluster(1, 2), []string{"restart be next=1s", "cancel"}, []string{"Succeed 2/2"}, "Cancel"},
		"nor can a scaling that another has built on": {newCluster(1, 1), []string{"scale-out be 1 next=1s", "edit be replicas=3 next=1s", "cancel"},
			[]string{"Aborted", "scaled it again", "db-be-2  1/1 Running"}, ""},
	})
}

func TestDirectEdits(t *testing.T) {
	tell(t, map[string]story{
		"several fields at once": {newMySQL(3), []string{"edit mysql replicas=2,cpu=2,grow=1,version=next"},
			[]string{"drop_learner", "delete Pod/db-mysql-0", "is Running"}, ""},
		"a revert midway": {newCluster(1, 3), []string{"edit be cpu=2 next=5s", "revert"},
			[]string{"delete Pod/db-be-2", "step 2", "delete Pod/db-be-2", "is Running"}, "delete Pod/db-be-0"},
		"past ten, the highest ordinal leaves": {newSharedData(1, 1), []string{"scale-to cn 12", "scale-in cn 1"},
			[]string{"Succeed 11/11", `DROP COMPUTE NODE 'db-cn-11.`, "Succeed 1/1"}, `DROP COMPUTE NODE 'db-cn-9.`},
		"too few for the data": {newCluster(1, 3), []string{"edit be replicas=2"}, []string{"is Abnormal", "raise the replicas", "is Running"}, "DECOMMISSION"},
	})
}

func TestSharedData(t *testing.T) {
	tell(t, map[string]story{
		"a compute node is dropped with no drain": {newSharedData(1, 2), []string{"rebuild cn[0]"},
			[]string{`DROP COMPUTE NODE 'db-cn-0.`, "Succeed 2/2", "compute node, alive: true", "2 of 2 rows"}, "DECOMMISSION"},
		"its disk holds nothing that matters": {newSharedData(1, 1), []string{"lose-disk cn[0]"},
			[]string{"create PersistentVolumeClaim/data-db-cn-0", "is Running", "2 of 2 rows"}, ""},
		"with no preStop hook it drops itself, and returns": {newSharedData(1, 1), []string{"skip-hooks cn[0] 1m", "kill cn[0]"},
			[]string{"db-cn-0 is no longer registered", "db-cn-0 is registered", "is Running"}, ""},
	})
}
