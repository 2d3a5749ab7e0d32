package starrocksmodel_test

import (
	"strings"
	"testing"
	"time"

	"github.com/driftsim/driftsim/engines/internal/sqlclient"
)

// No script, of a statement a line, makes the model panic, and any name that the driver quotes comes back as it was.
func FuzzSQL(f *testing.F) {
	be := `"` + host("be-0") + `:9050"`
	f.Add("SHOW FRONTENDS\nSHOW BACKENDS\nSHOW COMPUTE NODES\nSHOW PROC '/frontends'\nSHOW PROC '/statistic'\nSHOW PARTITIONS FROM demo.single", "a`; DROP")
	f.Add("ALTER SYSTEM DECOMMISSION BACKEND "+be+"\nCANCEL DECOMMISSION BACKEND "+be+"\nALTER SYSTEM DROP BACKEND "+be+" FORCE\nSELECT COUNT(*) FROM demo.single", "a.b\n'")
	f.Add("ALTER SYSTEM ADD FOLLOWER 'a:1'\nALTER SYSTEM DROP OBSERVER 'a:1'\nALTER SYSTEM ADD COMPUTE NODE 'a:2', 'b:3'\nSET PASSWORD = PASSWORD('a')", `\`)
	f.Add("CREATE DATABASE d\nCREATE TABLE d.t (k INT) BUCKETS 2 PROPERTIES ('replication_num' = '1')\nINSERT INTO d.t VALUES (1), (2)\n"+
		"ALTER TABLE d.t SET ('replication_num' = '2')\nADMIN SHOW REPLICA STATUS FROM d.t WHERE STATUS != 'OK'", "``")
	f.Fuzz(func(t *testing.T, script, name string) {
		inSite(t, 1, 2, func(s site) {
			name = "<" + name
			s.is(s.sql("fe-0", "CREATE DATABASE "+sqlclient.Name(name)), "")
			s.has(s.sql("fe-0", "SHOW DATABASES", "Database"), name)
			for statement := range strings.Lines(script) {
				s.sql("fe-0", statement)
			}
			s.Advance(2 * time.Minute)
			s.Snapshot()
			s.Read("default", "db")
		})
	})
}
