package starrocks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/engines/internal/sqlclient"
)

// statistics is the database of the tables that StarRocks makes for itself.
const statistics = "_statistics_"

type table struct {
	database, name string
	copies         int // the highest replication_num of its partitions
}

func (t table) String() string { return t.database + "." + t.name }
func (t table) quoted() string { return sqlclient.Name(t.database) + "." + sqlclient.Name(t.name) }

// tables lists every table that has tablets.
func (s *session) tables(ctx context.Context) ([]table, error) {
	if err := s.askLeader(ctx); err != nil {
		return nil, err
	}
	databases, err := s.Query(ctx, "SHOW DATABASES", "Database")
	if err != nil {
		return nil, err
	}
	var tables []table
	for _, row := range databases {
		database := row.Text("Database")
		if database == "information_schema" || database == "sys" {
			continue
		}
		listed, err := s.Query(ctx, "SHOW FULL TABLES FROM "+sqlclient.Name(database), sqlclient.First, "Table_type")
		if err != nil {
			return nil, err
		}
		for _, row := range listed {
			if row.Text("Table_type") != "BASE TABLE" {
				continue
			}
			t := table{database: database, name: row.Text(sqlclient.First)}
			switch t.copies, err = s.copies(ctx, t); {
			case err == nil:
				tables = append(tables, t)
			case !strings.Contains(err.Error(), "is not OLAP table"): // an external one has no tablets
				return nil, err
			}
		}
	}
	return tables, nil
}

func (s *session) copies(ctx context.Context, t table) (most int, err error) {
	partitions, err := s.Query(ctx, "SHOW PARTITIONS FROM "+t.quoted(), "ReplicationNum")
	for _, partition := range partitions {
		n, err := partition.Int("ReplicationNum")
		if err != nil {
			return 0, err
		}
		most = max(most, n)
	}
	return most, err
}

func (s *session) minBackends(ctx context.Context) (n int, why string, err error) {
	tables, err := s.tables(ctx)
	n, why = 1, "the tablets need a backend"
	for _, t := range tables {
		if t.database != statistics && t.copies > n {
			n, why = t.copies, fmt.Sprintf("table %v keeps %d copies", t, t.copies)
		}
	}
	return n, why, err
}

// fitStatistics lowers the replication of StarRocks' own tables, which would
// otherwise block a decommission from three backends to two. It never touches a user's.
func (s *session) fitStatistics(ctx context.Context, backends int) error {
	tables, err := s.tables(ctx)
	for _, t := range tables {
		if t.database == statistics && t.copies > backends && backends > 0 {
			if err := s.Exec(ctx, fmt.Sprintf(`ALTER TABLE %s SET ("replication_num" = "%d")`, t.quoted(), backends)); err != nil {
				return err
			}
		}
	}
	return err
}

// lostData names a tablet that has no good replica, if there is one. A backend
// that returns with an empty disk is alive, so the registry does not tell.
func (s *session) lostData(ctx context.Context) (string, error) {
	if err := s.askLeader(ctx); err != nil {
		return "", err
	}
	totals, err := s.Query(ctx, "SHOW PROC '/statistic'", "UnhealthyTabletNum")
	if err != nil || len(totals) == 0 || totals[len(totals)-1].Text("UnhealthyTabletNum") == "0" {
		return "", err
	}
	tables, err := s.tables(ctx)
	for _, t := range tables {
		good, err := s.replicas(ctx, t, "OK")
		if err != nil {
			return "", err
		}
		readable := map[string]bool{}
		for _, row := range good {
			readable[row.Text("TabletId")] = true
		}
		for _, status := range [...]string{"DEAD", "VERSION_ERROR"} {
			bad, err := s.replicas(ctx, t, status)
			if err != nil {
				return "", err
			}
			if i := slices.IndexFunc(bad, func(row sqlclient.Row) bool { return !readable[row.Text("TabletId")] }); i >= 0 {
				return fmt.Sprintf("tablet %s of %v has no good replica", bad[i].Text("TabletId"), t), nil
			}
		}
	}
	return "", err
}

// replicas always asks for one status, because the rows of missing replicas are short of columns.
func (s *session) replicas(ctx context.Context, t table, status string) ([]sqlclient.Row, error) {
	return s.Query(ctx, "ADMIN SHOW REPLICA STATUS FROM "+t.quoted()+" WHERE STATUS = "+sqlclient.String(status), "TabletId", "BackendId")
}

// askLeader keeps a follower from answering from its own, older, metadata.
func (s *session) askLeader(ctx context.Context) error {
	if leader, _ := s.leader(); leader.is(s.instance) {
		return nil
	}
	return s.Exec(ctx, "SET forward_to_leader = true")
}
