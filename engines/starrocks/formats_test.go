package starrocks_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/internal/canned"
	"github.com/driftsim/driftsim/engines/starrocks"
	"github.com/driftsim/driftsim/model"
)

// The columns are those of upstream's FrontendsProcNode, BackendsProcDir and ComputeNodeProcDir.
const (
	frontends = "Name IP EditLogPort HttpPort QueryPort RpcPort Role ClusterId Join Alive ReplayedJournalId LastHeartbeat IsHelper ErrMsg StartTime Version"
	node      = " IP HeartbeatPort BePort HttpPort BrpcPort LastStartTime LastHeartbeat Alive SystemDecommissioned ClusterDecommissioned "
	backends  = "BackendId" + node + "TabletNum DataUsedCapacity AvailCapacity TotalCapacity UsedPct MaxDiskUsedPct ErrMsg Version Status DataTotalCapacity DataUsedPct CpuCores "
	load      = " NumRunningQueries MemUsedPct CpuUsedPct "
	compute   = "ComputeNodeId" + node + "ErrMsg Version CpuCores "
)

var releases = []struct{ name, frontends, kind, workers string }{
	{"3.2", frontends, "be", backends + load},
	{"3.3.0", frontends, "be", backends + load + "DataCacheMetrics Location"},
	{"3.3.10", frontends, "be", backends + "MemLimit" + load + "DataCacheMetrics Location"},
	{"3.5", "Id " + frontends, "be", backends + "MemLimit" + load + "DataCacheMetrics Location StatusCode"},
	{"3.2 with shared data", frontends, "cn", compute + load + "HasStoragePath StarletPort WorkerId"},
	{"later with shared data", "Id " + frontends, "cn", compute + "MemLimit" + load + "DataCacheMetrics HasStoragePath StatusCode StarletPort WorkerId WarehouseName TabletNum"},
}

// A fixture has a leader, a follower that has died, and one that was never seen; and
// workers that are alive, draining, and yet to answer a heartbeat. Unset times are NULL.
type fixture struct {
	engines.Admin
	site    *engines.Site
	servers *canned.Servers
	answers map[string]canned.Result
}

func newFixture(frontends, kind, workers string) fixture {
	cluster := &model.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "db"},
		Spec:       model.ClusterSpec{Definition: "starrocks", Components: []model.ComponentSpec{{Name: "fe"}, {Name: "w", Definition: kind}}},
	}
	const seen = "2025-10-17 04:12:47"
	fe := func(name, role, alive, problem string, heartbeat any) canned.Row {
		return canned.Row{
			"Id": "1", "Name": name, "IP": engines.Host(cluster, "fe", name), "EditLogPort": "9010", "Role": role, "ClusterId": "77",
			"Join": "true", "Alive": alive, "LastHeartbeat": heartbeat, "ErrMsg": problem, "StartTime": "NULL", "Version": "NULL",
		}
	}
	worker := func(name, alive, draining, tablets string, heartbeat any) canned.Row {
		return canned.Row{
			"BackendId": name, "ComputeNodeId": name, "IP": engines.Host(cluster, "w", name), "HeartbeatPort": "9050", "BePort": "-1", "LastHeartbeat": heartbeat,
			"Alive": alive, "SystemDecommissioned": draining, "ClusterDecommissioned": "false", "TabletNum": tablets, "ErrMsg": "", "UsedPct": "58.19 %",
		}
	}
	answers := map[string]canned.Result{
		"SHOW FRONTENDS": {Columns: frontends, Rows: []canned.Row{
			fe("db-fe-1", "FOLLOWER", "false", "Connection refused", seen), fe("db-fe-0", "LEADER", "true", "", seen), fe("db-fe-2", "FOLLOWER", "false", "", nil),
		}},
		map[string]string{"be": "SHOW BACKENDS", "cn": "SHOW COMPUTE NODES"}[kind]: {Columns: workers, Rows: []canned.Row{
			worker("db-w-0", "true", "false", "12", seen), worker("db-w-1", "true", "true", "3", seen), worker("db-w-2", "false", "false", "0", nil),
		}},
	}
	servers := &canned.Servers{Answers: map[string]map[string]canned.Result{"db-fe-0": answers}}
	site := &engines.Site{Cluster: cluster, Instances: []engines.Instance{{Name: "db-fe-0", Component: "fe", Up: true}}}
	return fixture{starrocks.Definition{}.Admin(engines.Access{Connector: servers.Connector}), site, servers, answers}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestEachReleaseGivesTheSameView(t *testing.T) {
	for _, r := range releases {
		t.Run(r.name, func(t *testing.T) {
			f := newFixture(r.frontends, r.kind, r.workers)
			want := engines.View{ClusterID: "77", Members: []engines.Member{
				{Instance: "db-fe-1", Problem: "Connection refused"}, {Instance: "db-fe-0", Leader: true, Alive: true}, {Instance: "db-fe-2"},
				{Instance: "db-w-0", Alive: true}, {Instance: "db-w-1", Alive: true, Draining: true}, {Instance: "db-w-2"},
			}}
			if r.kind == "be" { // the tablets of a compute node are only a cache
				want.Members[3].Shards, want.Members[4].Shards = 12, 3
			}
			got, err := f.Observe(t.Context(), f.site)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("%v\n%s", err, diff)
			}
		})
	}
}

func TestANullHeartbeatMeansStillJoining(t *testing.T) {
	f := newFixture(frontends, "be", backends)
	wantError(t, f.Join(t.Context(), f.site, "db-fe-3"), "db-fe-2.db-fe-headless.default.svc.cluster.local:9010 is still joining")

	f.answers["SHOW FRONTENDS"].Rows[2]["LastHeartbeat"] = "2025-10-17 04:12:47"
	err := f.Join(t.Context(), f.site, "db-fe-3")
	if diff := cmp.Diff([]string{"ALTER SYSTEM ADD FOLLOWER 'db-fe-3.db-fe-headless.default.svc.cluster.local:9010'"}, f.servers.Executed); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

// StarRocks/starrocks#50999, on 3.3.0 to 3.3.3.
func TestALeaderThatOnlyTheLocalViewShows(t *testing.T) {
	f := newFixture(frontends, "be", backends)
	f.answers["SHOW PROC '/frontends'"] = newFixture(frontends, "be", backends).answers["SHOW FRONTENDS"]
	f.answers["SHOW FRONTENDS"].Rows[1]["Role"] = "FOLLOWER"
	if view, err := f.Observe(t.Context(), f.site); err != nil || !view.Members[1].Leader {
		t.Errorf("got %+v, %v", view, err)
	}
}

// Read as zero, either would let a backend be dropped with its data.
func TestAnUnreadableTabletCountIsAnError(t *testing.T) {
	f := newFixture(frontends, "be", strings.Replace(backends, "TabletNum", "", 1))
	wantError(t, f.Leave(t.Context(), f.site, "db-w-1"), "no column TabletNum")

	g := newFixture(frontends, "be", backends)
	g.answers["SHOW BACKENDS"].Rows[1]["TabletNum"] = nil
	wantError(t, g.Leave(t.Context(), g.site, "db-w-1"), "column TabletNum")

	if sent := slices.Concat(f.servers.Executed, g.servers.Executed); len(sent) > 0 {
		t.Errorf("the driver sent %q", sent)
	}
}

func TestReplicationOfRangeAndListPartitions(t *testing.T) {
	partitions := func(bounds, copies string) canned.Result {
		return canned.Result{
			Columns: "PartitionId PartitionName VisibleVersion VisibleVersionTime VisibleVersionHash State PartitionKey " + bounds +
				" DistributionKey Buckets ReplicationNum StorageMedium CooldownTime LastConsistencyCheckTime DataSize IsInMemory RowCount",
			Rows: []canned.Row{{"ReplicationNum": copies, "Buckets": "8"}, {"ReplicationNum": "1", "Buckets": "8"}},
		}
	}
	f := newFixture(frontends, "be", backends)
	f.answers["SHOW DATABASES"] = canned.Result{Columns: "Database", Rows: []canned.Row{{"Database": "information_schema"}, {"Database": "shop"}, {"Database": "sys"}}}
	f.answers["SHOW FULL TABLES FROM `shop`"] = canned.Result{Columns: "Tables_in_shop Table_type", Rows: []canned.Row{
		{"Tables_in_shop": "days", "Table_type": "BASE TABLE"}, {"Tables_in_shop": "lands", "Table_type": "BASE TABLE"}, {"Tables_in_shop": "sums", "Table_type": "VIEW"},
	}}
	f.answers["SHOW PARTITIONS FROM `shop`.`days`"] = partitions("Range", "2")
	f.answers["SHOW PARTITIONS FROM `shop`.`lands`"] = partitions("List", "3")
	if n, why, err := f.MinSize(t.Context(), f.site, "w"); n != 3 || why != "table shop.lands keeps 3 copies" {
		t.Errorf("got %d, %q, %v", n, why, err)
	}
}
