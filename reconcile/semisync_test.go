package reconcile_test

import "testing"

func TestSemiSynchronousMySQL(t *testing.T) {
	tell(t, map[string]story{
		"the replica is fenced before it is promoted": {newSemiSync(2), []string{"write", "stop-node mysql[leader] 3m"},
			[]string{"db-mysql-1: STOP REPLICA IO_THREAD", "db-mysql-1: SET GLOBAL read_only = OFF", "end of stop", "db-mysql-0: CHANGE REPLICATION SOURCE", "2 of 2 rows"}, "CLONE"},
		"a write that no replica got is cloned away": {newSemiSync(2), []string{"isolate mysql[1] 20s", "write", "stop-node mysql[0] 2m", "idle 1m"},
			[]string{"db-mysql-1: SET GLOBAL read_only = OFF", "db-mysql-0: CLONE INSTANCE", "is Running", "1 of 1 rows"}, ""},
		"a deposed primary with a commit waiting is restarted": {newSemiSync(3), []string{"isolate mysql[0] 3m", "write", "partition-node mysql[0] 2m"},
			[]string{"SET GLOBAL read_only = OFF", "kill -USR1 1", "db-mysql-0: CLONE INSTANCE", "is Running"}, ""},
		"a lagging replica applies its relay log first": {newSemiSync(2), []string{"lag mysql[1] 5m", "write", "stop-node mysql[0] 10m"},
			[]string{"STOP REPLICA IO_THREAD", " 0:01:", "db-mysql-1: SET GLOBAL read_only = OFF", "2 of 2 rows"}, ""},
		"nobody is promoted while the last write may be out of sight": {newSemiSync(3),
			[]string{"isolate mysql[2] 1m", "write", "stop-node mysql[0] 5m", "stop-node mysql[1] 5m"},
			[]string{"end of stop", "SET GLOBAL read_only = OFF", "2 of 2 rows"}, "db-mysql-2: SET GLOBAL read_only = OFF"},
		"a primary that lost its disk is cloned from its replica": {newSemiSync(2), []string{"write", "empty-disk mysql[leader]"},
			[]string{"db-mysql-1: SET GLOBAL read_only = OFF", "db-mysql-0: CLONE INSTANCE", "2 of 2 rows"}, ""},
		"a commit that waits does not hold up the clone of the only replica": {newSemiSync(2), []string{"isolate mysql[1] 20s", "write", "empty-disk mysql[1]"},
			[]string{"db-mysql-0: SET PERSIST rpl_semi_sync_source_enabled = OFF", "db-mysql-1: CLONE INSTANCE", "db-mysql-0: SET PERSIST rpl_semi_sync_source_enabled = ON", "2 of 2 rows"}, ""},
		"an instance that is being added holds up no failover": {newSemiSync(3), []string{"scale-out mysql 1 next=3s", "stop-node mysql[leader] held"},
			[]string{"SET GLOBAL read_only = OFF", "heal"}, ""},
		"a switchover that timed out is not made later": {newSemiSync(2), []string{"lag mysql[1] 10m", "write", "switchover mysql[1] timeout=20s"},
			[]string{"Aborted", "db-mysql-0  1/1 Running primary"}, "leads"},
		"nor one from an instance that does not lead": {newSemiSync(2), []string{`request {"type":"Switchover","components":[{"name":"mysql","from":"db-mysql-1"}]}`},
			[]string{"db-mysql-1 has no lead to give up: db-mysql-0 leads"}, ""},
		"the driver's own variables are refused": {newSemiSync(2), []string{"reconfigure mysql rpl-semi-sync-source-timeout=1000"}, []string{"is the operator's to set"}, "delete"},
		"a switchover": {newSemiSync(3), []string{"switchover mysql[2]", "write"},
			[]string{"db-mysql-0: SET GLOBAL super_read_only = ON", "db-mysql-2 leads", "Succeed 1/1", "db-mysql-2  1/1 Running primary", "2 of 2 rows"}, ""},
		"the primary stops waiting when its last replica leaves": {newSemiSync(2), []string{"scale-in mysql 1", "write"},
			[]string{"db-mysql-0: SET PERSIST rpl_semi_sync_source_enabled = OFF", "delete Pod/db-mysql-1", "2 of 2 rows"}, ""},
		"the primary leaves a cordoned node": {newSemiSync(2), []string{"cordon mysql[leader] held"}, []string{"db-mysql-1 leads"}, "delete"},
		"the nodes can be upgraded":          {newSemiSync(2), []string{"upgrade-nodes"}, []string{"drain evicts", "drain evicts", "Node/node-5: end of drain"}, "heal"},
	})
}
