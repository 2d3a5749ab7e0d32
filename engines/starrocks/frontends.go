package starrocks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/internal/sqlclient"
	"github.com/driftsim/driftsim/engines/voters"
)

// A frontend is a row of SHOW FRONTENDS.
type frontend struct {
	engines.Member
	name, address string
	observer      bool
	joining       bool // it has never answered a heartbeat
}

func (f frontend) is(instance string) bool { return f.Instance == instance }

func (s *session) readFrontends(ctx context.Context) error {
	// Some 3.3 releases show no leader in the first, and do in the second.
	for _, statement := range [...]string{"SHOW FRONTENDS", "SHOW PROC '/frontends'"} {
		rows, err := s.Query(ctx, statement, "Name", "IP", "EditLogPort", "Role", "ClusterId", "Alive", "LastHeartbeat", "ErrMsg")
		if err != nil {
			return err
		}
		s.frontends = nil
		for _, row := range rows {
			s.clusterID = row.Text("ClusterId")
			s.frontends = append(s.frontends, frontend{
				Member: engines.Member{
					Instance: engines.InstanceAt(s.site.Cluster, row.Text("IP")),
					Leader:   row.Text("Role") == "LEADER",
					Alive:    row.Bool("Alive"),
					Problem:  row.Text("ErrMsg"),
				},
				name:     row.Text("Name"),
				address:  row.Text("IP") + ":" + row.Text("EditLogPort"),
				observer: row.Text("Role") == "OBSERVER",
				joining:  !row.Bool("Alive") && row.Text("LastHeartbeat") == "",
			})
		}
		if known := s.site.Cluster.Status.ClusterID; known != "" && s.clusterID != known {
			return fmt.Errorf("it belongs to cluster %s, not %s", s.clusterID, known)
		}
		if _, ok := s.leader(); ok {
			return nil
		}
	}
	return errors.New("it lists none")
}

func (s *session) leader() (frontend, bool) {
	if i := slices.IndexFunc(s.frontends, func(f frontend) bool { return f.Leader }); i >= 0 {
		return s.frontends[i], true
	}
	return frontend{}, false
}

func (s *session) addFrontend(ctx context.Context, instance string) error {
	if _, ok := find(s.frontends, instance); ok {
		return nil
	}
	for _, fe := range s.frontends {
		if fe.joining && !fe.observer {
			return fmt.Errorf("%s is still joining, and voters join one at a time", fe.address)
		}
	}
	return s.Exec(ctx, "ALTER SYSTEM ADD FOLLOWER "+sqlclient.String(address(s.host(s.fe, instance), editLogPort)))
}

func (s *session) voters() (members []engines.Member) {
	for _, fe := range s.frontends {
		if !fe.observer {
			members = append(members, fe.Member)
		}
	}
	return members
}

func (s *session) checkStopFrontend(_ context.Context, instance string) error {
	return voters.CheckStop(s.site, s.voters(), instance)
}

// dropFrontend counts the remaining quorum, which DROP FOLLOWER does not.
func (s *session) dropFrontend(ctx context.Context, instance string) error {
	fe, ok := find(s.frontends, instance)
	switch {
	case !ok:
		return nil
	case fe.observer:
		return s.Exec(ctx, "ALTER SYSTEM DROP OBSERVER "+sqlclient.String(fe.address))
	}
	if err := voters.CheckRemove(s.site, s.voters(), instance); err != nil {
		return err
	}
	return s.Exec(ctx, "ALTER SYSTEM DROP FOLLOWER "+sqlclient.String(fe.address))
}

// transferLeader uses BDB JE's tool, since these releases have no SQL for it.
// Restarting the leader will not do: it may well win the election again.
func (s *session) transferLeader(ctx context.Context, exec engines.Exec, instance string) error {
	leader, _ := s.leader()
	next, ok := find(s.frontends, instance)
	switch {
	case next.Leader:
		return nil
	case !ok || next.observer || !voters.Working(s.site, next.Member):
		return fmt.Errorf("%s is not a working follower", instance)
	case exec == nil:
		return errors.New("moving the leader runs a command in a pod, and engines.Access.Exec is not set")
	}
	// The old leader exits.
	if err := s.checkStopFrontend(ctx, leader.Instance); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	_, err := exec(ctx, s.site.Cluster.Namespace, instance, "fe",
		"sh", "-c", `exec java -jar `+home+`/fe/lib/starrocks-bdb-je*.jar "$@"`, "sh",
		"DbGroupAdmin", "-helperHosts", leader.address, "-groupName", "PALO_JOURNAL_GROUP", "-transferMaster", "-force", next.name, "5000")
	return err
}
