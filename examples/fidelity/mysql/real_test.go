package mysql_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/examples/internal/mysqld"
)

// A lane is three real servers. It runs one sequence after another.
type lane struct {
	t         *testing.T
	namespace string
	disks     [size]string
	servers   [size]*mysqld.Server // nil while one is meant to be down
	successes *atomic.Int64
}

// patience is how long real servers get to reach the state that the model has come to rest in.
const patience = 60 * time.Second

// run stops at the first frame that the servers do not reach and hold.
func (l *lane) run(t *testing.T, steps []step, want []frame) []frame {
	return l.begin(t).play(steps, func(i int, look func() frame) (seen frame, agreed bool) {
		for held, began := 0, time.Now(); held < 2; time.Sleep(50 * time.Millisecond) {
			if seen = look(); slices.Equal(seen, want[i]) {
				held++
				continue
			}
			if held = 0; time.Since(began) > patience || seen[0] != want[i][0] {
				for server, disk := range l.disks {
					t.Logf("the log of server %d ends:\n%s", server, mysqld.Log(disk))
				}
				return seen, false
			}
			time.Sleep(time.Since(began) / 10)
		}
		return seen, true
	})
}

var forget = []string{
	"SET GLOBAL rpl_semi_sync_source_enabled = OFF", "SET GLOBAL rpl_semi_sync_replica_enabled = OFF", "STOP REPLICA", "RESET REPLICA ALL", "RESET PERSIST",
	"SET GLOBAL super_read_only = OFF", "SET GLOBAL read_only = ON", "DELETE FROM demo.replicated", "RESET BINARY LOGS AND GTIDS",
}

// begin makes the servers as good as new, which is much cheaper than starting new ones.
func (l *lane) begin(t *testing.T) *player {
	l.t, l.successes = t, new(atomic.Int64)
	p := newPlayer(t.Context(), l, engines.Access{Connector: mysql.MySQLDriver{}.OpenConnector, Exec: l.exec}, l.namespace)
	for server := range size {
		if l.servers[server] == nil {
			l.wipe(server)
			l.start(server)
		}
	}
	for _, statement := range forget {
		for server := range size {
			check(l.t, p.exec(server, statement))
		}
	}
	return p
}

func (l *lane) start(server int) {
	s, err := mysqld.Start(l.disks[server], host(l.namespace, server), password, container(server))
	check(l.t, err)
	l.servers[server] = s
	check(l.t, s.Ready(l.t.Context()))
}

func (l *lane) kill(server int) {
	if s := l.servers[server]; s != nil {
		s.Kill()
	}
	l.servers[server] = nil
}

// terminate allows more than the ten seconds that a shutdown gives its sessions.
func (l *lane) terminate(server int) {
	l.servers[server].Terminate(15 * time.Second)
	l.servers[server] = nil
}

func (l *lane) exec(_ context.Context, _, pod, _ string, command ...string) (string, error) {
	_, server := newCluster("").ParseInstance(pod)
	return "", l.servers[server].Exec(command)
}

func (l *lane) wipe(server int) {
	l.kill(server)
	check(l.t, os.RemoveAll(l.disks[server]))
	var err error
	l.disks[server], err = mysqld.NewDisk()
	check(l.t, err)
}

func (l *lane) revive(server int) {
	select {
	case <-l.servers[server].Exited:
		l.start(server)
	default:
	}
}

func (l *lane) insert(db *sql.DB, statement string) error {
	const position = "SHOW BINARY LOG STATUS"
	before, err := mysqld.Query(db, position)
	if err != nil {
		return err
	}
	done, successes := make(chan error, 1), l.successes
	l.t.Cleanup(func() { go db.Close() }) // it waits for the statement
	go func() {
		_, err := db.Exec(statement)
		if done <- err; err == nil {
			successes.Add(1)
		}
	}()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(100 * time.Millisecond):
			if now, err := mysqld.Query(db, position); err != nil || !reflect.DeepEqual(now, before) {
				return err
			}
		}
	}
}

func (l *lane) acknowledged() int { return int(l.successes.Load()) }

// Most of a sequence is waiting, so a few run at once.
var lanes = make(chan *lane, 8)

func TestMain(m *testing.M) {
	var hosts []string
	for i := range cap(lanes) {
		l := &lane{namespace: fmt.Sprint("lane", i)}
		lanes <- l
		for server := range size {
			hosts = append(hosts, host(l.namespace, server))
		}
	}
	mysqld.Main(m, hosts)
}
