package apecloudmysqlmodel

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
)

func refuse(format string, args ...any) error {
	return simulate.SQLError(1105, "HY000", format, args...)
}

var (
	grammar = simulate.NewGrammar(
		simulate.Query(`SELECT (.+?) FROM information_schema\.wesql_cluster_local`, func(s *server, args []string) (engines.Rows, error) { return project(s.local(), args[0]) }),
		simulate.Query(`SELECT (.+?) FROM information_schema\.wesql_cluster_health`, func(s *server, args []string) (engines.Rows, error) { return project(s.health(), args[0]) }),
		simulate.Command(`CALL dbms_consensus\.(add_learner|upgrade_learner|downgrade_follower|drop_learner|change_leader)~\(~<string>~\)`, (*server).call),
	)

	localColumns  = strings.Fields("SERVER_ID CURRENT_TERM CURRENT_LEADER LAST_LOG_INDEX ROLE SERVER_READY_FOR_RW")
	healthColumns = strings.Fields("SERVER_ID IP_PORT ROLE CONNECTED LOG_DELAY_NUM")
)

func (s *server) Connect(port int, user, password string) (engines.Session, error) {
	if port != queryPort {
		return nil, fmt.Errorf("port %d of ApeCloud MySQL does not speak the MySQL protocol", port)
	}
	return s.execute, simulate.Authenticate(user, password, s.data.password)
}

func (s *server) execute(statement string) (engines.Rows, error) {
	if run, ok := grammar.Parse(statement); ok {
		return run(s)
	}
	return engines.Rows{}, simulate.SQLError(1064, "42000", "the ApeCloud MySQL model does not know the statement %q", statement)
}

func (s *server) call(args []string) error {
	g, err := s.lead()
	if err != nil {
		return err
	}
	return g.change(strings.ToLower(args[0]), simulate.Unquote(args[1]))
}

// lead returns the group, if this server can commit to it.
func (s *server) lead() (*group, error) {
	switch {
	case !s.leads():
		return nil, refuse("%s is not the leader", s.pod)
	case !s.data.group.quorum.Working():
		return nil, engines.ErrNoAnswer
	}
	return s.data.group, nil
}

func (s *server) local() engines.Rows {
	id, leader, writable := 0, "", "No"
	if g := s.data.group; g != nil && g.peerAt(s.address) != nil {
		if id = g.peerAt(s.address).id; g.quorum.Leader() != nil {
			leader = g.quorum.Leader().address
		}
	}
	if s.leads() {
		writable = "Yes"
	}
	return engines.Rows{Columns: localColumns, Values: [][]string{
		{strconv.Itoa(id), strconv.Itoa(s.data.term), leader, strconv.Itoa(s.data.index), s.role(), writable},
	}}
}

// health has rows only on the leader.
func (s *server) health() engines.Rows {
	rows, g := engines.Rows{Columns: healthColumns}, s.data.group
	if !s.leads() {
		return rows
	}
	for _, p := range g.peers {
		connected, behind := "NO", g.index
		if member := g.connected(p); member != nil {
			connected, behind = "YES", g.index-member.data.index
		}
		rows.Values = append(rows.Values, []string{strconv.Itoa(p.id), p.address, g.roleOf(p), connected, strconv.Itoa(behind)})
	}
	return rows
}

// project keeps the columns of a select list.
func project(all engines.Rows, list string) (engines.Rows, error) {
	if list == "*" {
		return all, nil
	}
	rows := engines.Rows{Values: make([][]string, len(all.Values))}
	for column := range strings.SplitSeq(list, ",") {
		column = strings.TrimSpace(column)
		at := slices.Index(all.Columns, strings.ToUpper(column))
		if at < 0 {
			return engines.Rows{}, simulate.SQLError(1054, "42S22", "Unknown column '%s' in 'field list'", column)
		}
		rows.Columns = append(rows.Columns, column)
		for i, row := range all.Values {
			rows.Values[i] = append(rows.Values[i], row[at])
		}
	}
	return rows, nil
}
