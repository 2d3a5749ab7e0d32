package starrocks

import (
	"context"
	"fmt"

	"github.com/driftsim/driftsim/engines/internal/mysqlwire"
)

// statistics is the database of the tables that StarRocks makes for itself.
const statistics = "_statistics_"

type table struct {
	database, name string
	copies         int // the highest replication_num of its partitions
}

func (t table) String() string { return t.database + "." + t.name }
func (t table) quoted() string { return mysqlwire.Name(t.database) + "." + mysqlwire.Name(t.name) }

// tables lists every table that has tablets.
func (s *session) tables(ctx context.Context) ([]table, error) {
	// Otherwise a follower answers from its own, older, metadata.
	if err := s.Exec(ctx, "SET forward_to_leader = true"); err != nil {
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
		listed, err := s.Query(ctx, "SHOW FULL TABLES FROM "+mysqlwire.Name(database), mysqlwire.First, "Table_type")
		if err != nil {
			return nil, err
		}
		for _, row := range listed {
			if row.Text("Table_type") != "BASE TABLE" {
				continue
			}
			t := table{database: database, name: row.Text(mysqlwire.First)}
			if t.copies, err = s.copies(ctx, t); err != nil {
				return nil, err
			}
			tables = append(tables, t)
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
