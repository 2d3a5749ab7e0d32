package apecloudmysql_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/apecloudmysql"
	"github.com/driftsim/driftsim/engines/internal/canned"
	"github.com/driftsim/driftsim/model"
)

const (
	askRole   = "SELECT ROLE, CURRENT_TERM FROM information_schema.wesql_cluster_local"
	askHealth = "SELECT IP_PORT, ROLE, CONNECTED FROM information_schema.wesql_cluster_health"
)

var cluster = &model.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "db"}, Spec: model.ClusterSpec{Components: []model.ComponentSpec{{Name: "m"}}}}

func member(name, role string, connected any) canned.Row {
	return canned.Row{"IP_PORT": engines.Host(cluster, "m", name) + ":13306", "ROLE": role, "CONNECTED": connected}
}

// says returns the answers of one server. Only a leader lists members.
func says(role, term any, members ...canned.Row) map[string]canned.Result {
	return map[string]canned.Result{
		askRole:   {Columns: "ROLE CURRENT_TERM", Rows: []canned.Row{{"ROLE": role, "CURRENT_TERM": term}}},
		askHealth: {Columns: "IP_PORT ROLE CONNECTED", Rows: members},
	}
}

func observe(t *testing.T, first, second map[string]canned.Result) (engines.View, error) {
	servers := &canned.Servers{Answers: map[string]map[string]canned.Result{"db-m-0": first, "db-m-1": second}}
	site := &engines.Site{Cluster: cluster, Instances: []engines.Instance{{Name: "db-m-0", Component: "m", Up: true}, {Name: "db-m-1", Component: "m", Up: true}}}
	return apecloudmysql.Definition{}.Admin(engines.Access{Connector: servers.Connector}).Observe(t.Context(), site)
}

// The type of the column decides which of these the client library gives.
func TestTermsAreComparedAsNumbers(t *testing.T) {
	for _, terms := range [][2]any{{"9", "10"}, {int64(9), int64(10)}, {uint64(9), uint64(10)}} {
		got, err := observe(t, says("Leader", terms[0], member("db-m-0", "Leader", "YES")), says("Leader", terms[1], member("db-m-1", "Leader", "YES")))
		want := engines.View{ClusterID: "1", Roles: map[string]string{"db-m-1": "leader"}, Members: []engines.Member{{Instance: "db-m-1", Leader: true, Alive: true}}}
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%T: %v\n%s", terms[0], err, diff)
		}
	}
}

func TestRolesAndConnections(t *testing.T) {
	leader := says("Leader", "2", member("db-m-0", "Leader", "YES"), member("db-m-1", "Learner", "YES"), member("db-m-2", "Follower", "NO"), member("db-m-3", "Follower", nil))
	got, err := observe(t, leader, says("Learner", "2"))
	const cutOff = "the leader has no connection to it"
	want := engines.View{ClusterID: "1", Roles: map[string]string{"db-m-0": "leader", "db-m-1": "learner"}, Members: []engines.Member{
		{Instance: "db-m-0", Leader: true, Alive: true}, {Instance: "db-m-1", Alive: true, Joining: true},
		{Instance: "db-m-2", Problem: cutOff}, {Instance: "db-m-3", Problem: cutOff},
	}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestAnswersThatNameNoLeader(t *testing.T) {
	for want, answers := range map[string]map[string]canned.Result{
		"column CURRENT_TERM":       says("Leader", nil, member("db-m-0", "Leader", "YES")),
		"no member leads":           says(nil, "2"),
		"it has just lost the lead": says("Leader", "2"),
		"it has no consensus state": {askRole: {Columns: "ROLE CURRENT_TERM"}},
	} {
		if view, err := observe(t, answers, says("Follower", "2")); err == nil || !strings.Contains(err.Error(), want) || view.Members != nil {
			t.Errorf("got %+v and %v, want an error with %q", view, err, want)
		}
	}
}
