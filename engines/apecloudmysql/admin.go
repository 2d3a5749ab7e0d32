package apecloudmysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/internal/sqlclient"
	"github.com/driftsim/driftsim/engines/voters"
)

// admin implements [engines.Admin].
type admin struct{ engines.Access }

// A session is a connection to the leader, and what every member said on the way to it.
type session struct {
	*sqlclient.Conn
	engines.View
	site   *engines.Site
	voters []engines.Member
}

// with asks each ready member for its role, and runs f on the leader with the
// highest term. The view has the roles even if there is no leader.
func (a admin) with(ctx context.Context, site *engines.Site, f func(*session) error) (engines.View, error) {
	s := &session{site: site, View: engines.View{Roles: map[string]string{}}}
	var leader string
	var highest int
	silent := map[string]error{}
	for _, in := range site.Instances {
		if !in.Up {
			continue
		}
		conn, role, term, err := a.ask(ctx, site, in)
		if err != nil {
			silent[in.Name] = err
			continue
		}
		defer conn.Close()
		if role != "leader" {
			s.Roles[in.Name] = role
		} else if term > highest {
			s.Conn, leader, highest = conn, in.Name, term
		}
	}
	if leader == "" {
		return s.View, noLeader(site, silent)
	}
	s.Roles[leader] = "leader"
	if err := s.readMembers(ctx, silent); err != nil {
		return engines.View{Roles: s.Roles}, fmt.Errorf("%s: %w", leader, err)
	}
	return s.View, f(s)
}

func (a admin) ask(ctx context.Context, site *engines.Site, in engines.Instance) (conn *sqlclient.Conn, role string, term int, err error) {
	if conn, err = sqlclient.Open(ctx, a.Connector, address(engines.Host(site.Cluster, in.Component, in.Name), queryPort), site.Password); err != nil {
		return nil, "", 0, err
	}
	rows, err := conn.Query(ctx, "SELECT ROLE, CURRENT_TERM FROM information_schema.wesql_cluster_local", "ROLE", "CURRENT_TERM")
	if err == nil && len(rows) != 1 {
		err = errors.New("it has no consensus state")
	}
	if err == nil {
		term, err = rows[0].Int("CURRENT_TERM")
	}
	if err != nil {
		conn.Close()
		return nil, "", 0, err
	}
	return conn, strings.ToLower(rows[0].Text("ROLE")), term, nil
}

func noLeader(site *engines.Site, silent map[string]error) error {
	reasons := []string{"no member leads"}
	for _, in := range site.Instances {
		if err := silent[in.Name]; err != nil {
			reasons = append(reasons, fmt.Sprintf("%s does not answer (%v)", in.Name, err))
		}
	}
	return errors.New(strings.Join(reasons, ", "))
}

func (s *session) readMembers(ctx context.Context, silent map[string]error) error {
	rows, err := s.Query(ctx, "SELECT IP_PORT, ROLE, CONNECTED FROM information_schema.wesql_cluster_health", "IP_PORT", "ROLE", "CONNECTED")
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		return errors.New("it has just lost the lead")
	}
	s.ClusterID = "1" // as its containers are told
	for _, row := range rows {
		host, _, _ := strings.Cut(row.Text("IP_PORT"), ":")
		m := engines.Member{
			Instance: engines.InstanceAt(s.site.Cluster, host), Alive: row.Text("CONNECTED") == "YES",
			Leader: row.Text("ROLE") == "Leader", Joining: row.Text("ROLE") == "Learner",
		}
		if !m.Joining {
			s.voters = append(s.voters, m)
		}
		switch err := silent[m.Instance]; {
		case !m.Alive:
			m.Problem = "the leader has no connection to it"
		case err != nil:
			m.Alive, m.Problem = false, "it does not answer: "+err.Error()
		}
		s.Add(m, row.Text("IP_PORT"))
	}
	return nil
}

func (s *session) member(instance string) *engines.Member {
	if i := slices.IndexFunc(s.Members, func(m engines.Member) bool { return m.Instance == instance }); i >= 0 {
		return &s.Members[i]
	}
	return nil
}

// call runs one of the consensus procedures on an instance.
func (s *session) call(ctx context.Context, procedure, instance string) error {
	host := engines.Host(s.site.Cluster, s.site.Cluster.Spec.Components[0].Name, instance)
	return s.Exec(ctx, "CALL dbms_consensus."+procedure+"("+sqlclient.String(address(host, consensusPort))+")")
}

func (a admin) do(ctx context.Context, site *engines.Site, f func(*session) error) error {
	_, err := a.with(ctx, site, f)
	return err
}

func (a admin) Observe(ctx context.Context, site *engines.Site) (engines.View, error) {
	return a.with(ctx, site, func(*session) error { return nil })
}

// Repair is never asked for: the members elect their own leader.
func (admin) Repair(context.Context, *engines.Site) error { return nil }

// Join goes by way of learner, so that a member gets its vote only once it has caught up.
func (a admin) Join(ctx context.Context, site *engines.Site, instance string) error {
	return a.do(ctx, site, func(s *session) error {
		switch m := s.member(instance); {
		case m == nil:
			return s.call(ctx, "add_learner", instance)
		case m.Joining && m.Alive:
			return s.call(ctx, "upgrade_learner", instance)
		}
		return nil
	})
}

func (admin) MinSize(context.Context, *engines.Site, string) (int, string, error) {
	return 1, "the data needs a member", nil
}

func (a admin) CheckStop(ctx context.Context, site *engines.Site, instance string) error {
	return a.do(ctx, site, func(s *session) error { return voters.CheckStop(site, s.voters, instance) })
}

func (a admin) Switchover(ctx context.Context, site *engines.Site, instance string) error {
	return a.do(ctx, site, func(s *session) error { return s.call(ctx, "change_leader", instance) })
}

func (a admin) Leave(ctx context.Context, site *engines.Site, instance string) error {
	return a.do(ctx, site, func(s *session) error {
		m := s.member(instance)
		if m == nil {
			return nil
		}
		if !m.Joining {
			if err := voters.CheckRemove(site, s.voters, instance); err != nil {
				return err
			}
			if err := s.call(ctx, "downgrade_follower", instance); err != nil {
				return err
			}
		}
		return s.call(ctx, "drop_learner", instance)
	})
}
