package mysqlmodel_test

import (
	"strings"
	"testing"
	"time"

	"github.com/driftsim/driftsim/engines/internal/sqlclient"
	"github.com/driftsim/driftsim/sim"
)

// No script, of a statement a line, makes the model panic, and any text that the driver quotes comes back as it was.
func FuzzSQL(f *testing.F) {
	f.Add(insert+"\n"+count+"\n"+status+"\n"+replica+"\nSELECT STATE FROM performance_schema.clone_status", `a'; SHUTDOWN; -- \`)
	f.Add("STOP REPLICA IO_THREAD\nCHANGE REPLICATION SOURCE TO SOURCE_HOST = 'b.peers', SOURCE_CONNECT_RETRY = 1\nSTART REPLICA\nRESET REPLICA ALL", "\"a\nb\"")
	f.Add("SET PERSIST rpl_semi_sync_source_timeout = 10\nSELECT @@global.read_only, @@server_uuid\nSELECT WAIT_FOR_EXECUTED_GTID_SET('a:1-2', 3)", `\n''`)
	f.Add("SET GLOBAL clone_valid_donor_list = 'a.peers:3306'\nCLONE INSTANCE FROM 'root'@'a.peers':3306 IDENTIFIED BY ''\nSHUTDOWN", "', SOURCE_HOST = 'x")
	f.Add("STOP REPLICA\nCHANGE REPLICATION SOURCE TO SOURCE_HOST = 'a.peers', SOURCE_USER = 'root', SOURCE_CONNECT_RETRY = '-1'\nSTART REPLICA", "")
	f.Add("SET GLOBAL rpl_semi_sync_source_timeout = '-1'\nSTOP REPLICA\n"+insert, "")
	f.Fuzz(func(t *testing.T, script, text string) {
		inPair(t, func(p pair) {
			p.run("a", "CHANGE REPLICATION SOURCE TO SOURCE_HOST = 'b.peers', SOURCE_USER = "+sqlclient.String("<"+text))
			if got := p.sql("a", replica); !strings.HasPrefix(got, "b.peers <"+text+" 3306 ") {
				t.Errorf("the user %q became %q", text, got)
			}
			for statement := range strings.Lines(script) {
				p.sql("a", statement)
				p.sql("b", statement)
			}
			p.Advance(time.Minute)
			p.strike(sim.CrashPod, "a", 0) // so that what the script set for reconnecting is used
			p.Advance(time.Minute)
			p.Snapshot()
		})
	})
}
