package apecloudmysqlmodel_test

import (
	"context"
	"database/sql"
	"strings"
	"testing"
	"time"

	"github.com/driftsim/driftsim/engines/internal/sqlclient"
)

// No script, of a statement a line, makes the model panic, and any address that the driver quotes comes back as it was.
func FuzzSQL(f *testing.F) {
	const health = "SELECT IP_PORT FROM information_schema.wesql_cluster_health"
	f.Add(health+"\nSELECT * FROM information_schema.wesql_cluster_local", `a'); CALL \`)
	f.Add("CALL dbms_consensus.change_leader('b.all:13306')\nCALL dbms_consensus.downgrade_follower('b.all:13306')\nCALL dbms_consensus.drop_learner('b.all:13306')", "\"\n")
	f.Add("CALL dbms_consensus.add_learner('c.all:13306')\nCALL dbms_consensus.upgrade_learner('c.all:13306')", `\n''`)
	f.Fuzz(func(t *testing.T, script, address string) {
		inSite(t, func(s site) {
			s.join("b")
			connector, err := s.Connector()("root@tcp(a.all:3306)/")
			s.is(err, nil)
			db := sql.OpenDB(connector)
			defer db.Close()
			ctx, cancel := context.WithTimeout(s.Context(), time.Minute)
			defer cancel()

			address = "<" + address
			_, err = db.ExecContext(ctx, "CALL dbms_consensus.add_learner("+sqlclient.String(address)+")")
			s.is(err, nil)
			rows, err := db.QueryContext(ctx, health)
			s.is(err, nil)
			var last string
			for rows.Next() {
				s.is(rows.Scan(&last), nil)
			}
			if rows.Err() != nil || last != address {
				t.Errorf("the address %q became %q: %v", address, last, rows.Err())
			}
			for statement := range strings.Lines(script) {
				_, _ = db.ExecContext(ctx, statement) // a refusal is an answer too
			}
			s.Advance(time.Minute)
			s.Snapshot()
		})
	})
}
