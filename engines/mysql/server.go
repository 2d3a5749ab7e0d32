package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/internal/sqlclient"
)

// A server is an instance, and what it said when it was last asked.
type server struct {
	engines.Instance
	namespace, host string
	exec            engines.Exec
	// conn is nil if it is silent, and silence is why, if it was asked.
	conn    *sqlclient.Conn
	silence error
	state
}

type state struct {
	uuid     string
	writable bool
	waits    bool // for an acknowledgement, when it is the primary
	marked   bool // as a full member
	// promoted is when it last took over as the primary, in a form that sorts, or empty.
	promoted string

	executed, received gtids // received includes executed
	// The same as MySQL prints them, to be sent back.
	executedText, retrievedText string

	source                         string // a host, or empty
	receiving, connected, applying bool
	failure                        string // of the receiver
	broken                         bool   // a thread has met what no retry will mend
}

const (
	markVariable  = "rpl_semi_sync_replica_enabled"
	waitsVariable = "rpl_semi_sync_source_enabled"
	// The server makes no use of this one, other than to show it in SHOW REPLICAS.
	promotedVariable = "report_user"

	selectPersisted = "(SELECT VARIABLE_VALUE FROM performance_schema.persisted_variables WHERE VARIABLE_NAME = "
	selectState     = "SELECT @@server_uuid, @@read_only, @@gtid_executed, @@" + waitsVariable +
		", " + selectPersisted + "'" + markVariable + "') AS marked, " + selectPersisted + "'" + promotedVariable + "') AS promoted"

	errFatalFromSource = "13114"
)

func (s *server) refresh(ctx context.Context) error {
	rows, err := s.conn.Query(ctx, selectState, "@@server_uuid", "@@read_only", "@@gtid_executed", "@@"+waitsVariable, "marked", "promoted")
	if err != nil {
		return err
	}
	row := rows[0] // a SELECT with no table has one
	now := state{
		uuid: row.Text("@@server_uuid"), executedText: row.Text("@@gtid_executed"), promoted: row.Text("promoted"),
		writable: row.Text("@@read_only") == "0", waits: row.Text("@@"+waitsVariable) == "1", marked: row.Text("marked") == "ON",
	}
	if rows, err = s.conn.Query(ctx, "SHOW REPLICA STATUS",
		"Source_Host", "Replica_IO_Running", "Replica_SQL_Running", "Retrieved_Gtid_Set", "Executed_Gtid_Set", "Last_IO_Error", "Last_IO_Errno", "Last_SQL_Errno"); err != nil {
		return err
	}
	for _, row := range rows {
		now.source, now.failure = row.Text("Source_Host"), row.Text("Last_IO_Error")
		now.broken = row.Text("Last_IO_Errno") == errFatalFromSource || row.Text("Last_SQL_Errno") != "0"
		now.executedText, now.retrievedText = row.Text("Executed_Gtid_Set"), row.Text("Retrieved_Gtid_Set")
		io := row.Text("Replica_IO_Running")
		now.receiving, now.connected, now.applying = io != "No", io == "Yes", row.Text("Replica_SQL_Running") == "Yes"
	}
	now.executed, now.received = gtids{}.add(now.executedText), gtids{}.add(now.executedText).add(now.retrievedText)
	s.state = now
	return nil
}

// run sends statements, and then asks again how things are.
func (s *server) run(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if err := s.conn.Exec(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", s.Name, err)
		}
	}
	if err := s.refresh(ctx); err != nil {
		return fmt.Errorf("%s: %w", s.Name, err)
	}
	return nil
}

func persist(variable string, on bool) string {
	if on {
		return "SET PERSIST " + variable + " = ON"
	}
	return "SET PERSIST " + variable + " = OFF"
}

func notePromotion() string {
	return "SET PERSIST_ONLY " + promotedVariable + " = " + sqlclient.String(time.Now().UTC().Format("2006-01-02T15:04:05.000Z"))
}

// alone reports whether the server is, or was before it restarted, a primary that needs no acknowledgement.
func (s *server) alone() bool { return s.marked && !s.waits && s.source == "" }

// follows reports whether the server is set up to replicate from another, reachable or not.
func (s *server) follows(primary *server) bool {
	return s.source == primary.host && s.receiving && s.applying && !s.waits && !s.writable
}

// diverged reports whether the server cannot get the primary's data by replication.
// A replica gets a transaction before its source has committed it, so that proves nothing.
func (s *server) diverged(primary *server) bool {
	if s.source == primary.host {
		return s.broken
	}
	return !primary.executed.covers(s.received)
}

// bootReadOnly extends --read-only to root. It cannot be a flag, because the image sets the disk up as root.
const bootReadOnly = "SET PERSIST_ONLY super_read_only = ON"

const stopWrites = "SET GLOBAL super_read_only = ON"

// stuck reports whether a commit waits for an acknowledgement.
func (s *server) stuck(ctx context.Context) (bool, error) {
	rows, err := s.conn.Query(ctx, "SHOW GLOBAL STATUS LIKE 'Rpl_semi_sync_source_wait_sessions'", "Value")
	if err != nil {
		return false, fmt.Errorf("%s: %w", s.Name, err)
	}
	return slices.ContainsFunc(rows, func(row sqlclient.Row) bool { return row.Text("Value") != "0" }), nil
}

// depose makes a former primary read-only. A commit that waits would block that, and letting it
// through would acknowledge it, as would SHUTDOWN, so then the server is killed instead.
// Its count of replicas is no help: it has those that have gone until a heartbeat fails.
func (s *server) depose(ctx context.Context) error {
	stuck, err := s.stuck(ctx)
	if err != nil {
		return err
	}
	if !stuck {
		return s.run(ctx, stopWrites)
	}
	if s.exec == nil {
		return fmt.Errorf("%s must be restarted by a command in its pod, and engines.Access.Exec is not set", s.Name)
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	_, err = s.exec(ctx, s.namespace, s.Name, containerName, "bash", "-c", "kill -USR1 1")
	return errors.Join(fmt.Errorf("%s is restarted, to end the commits that it cannot get acknowledged", s.Name), err)
}

// awaitSource gives the receiver a few seconds for its first attempt, since START REPLICA returns before that.
func (s *server) awaitSource(ctx context.Context) error {
	for pause := 10 * time.Millisecond; s.receiving && !s.connected && s.failure == "" && pause < 2*time.Second; pause *= 2 {
		time.Sleep(pause)
		if err := s.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// await gives the server a few seconds to apply a set of transactions.
func (s *server) await(ctx context.Context, set string) error {
	if s.executed.covers(gtids{}.add(set)) {
		return nil
	}
	if !s.applying {
		if err := s.run(ctx, "START REPLICA SQL_THREAD"); err != nil {
			return err
		}
	}
	rows, err := s.conn.Query(ctx, "SELECT WAIT_FOR_EXECUTED_GTID_SET("+sqlclient.String(set)+", 3)", sqlclient.First)
	if err == nil && rows[0].Text(sqlclient.First) != "0" {
		err = errors.New("it has yet to apply what it has received")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.Name, err)
	}
	return s.run(ctx)
}

// follow has the server replicate from the primary, unless it has diverged.
func (s *server) follow(ctx context.Context, primary *server, password string) error {
	if s.writable {
		if err := s.depose(ctx); err != nil {
			return err
		}
	}
	if s.receiving && s.source != primary.host {
		if err := s.run(ctx, "STOP REPLICA IO_THREAD"); err != nil {
			return err
		}
	}
	if s.diverged(primary) {
		return nil
	}
	statements := []string{stopWrites}
	if s.source != primary.host {
		// A new source purges the relay log.
		if err := s.await(ctx, s.retrievedText); err != nil {
			return err
		}
		statements = append(statements, bootReadOnly, "STOP REPLICA", fmt.Sprintf("CHANGE REPLICATION SOURCE TO SOURCE_HOST = %s, SOURCE_PORT = %d, SOURCE_AUTO_POSITION = 1, "+
			`SOURCE_CONNECT_RETRY = 5, SOURCE_RETRY_COUNT = 0, GET_SOURCE_PUBLIC_KEY = 1, SOURCE_USER = 'root', SOURCE_PASSWORD = %s`,
			sqlclient.String(primary.host), port, sqlclient.String(password)))
	}
	// Only with a source, or it would seem to be alone.
	if s.waits {
		statements = append(statements, persist(waitsVariable, false))
	}
	return s.run(ctx, append(statements, "START REPLICA")...)
}

// detach makes the server no member. The mark goes first, or it would seem to be alone.
func (s *server) detach(ctx context.Context) error {
	return s.run(ctx, "STOP REPLICA", persist(markVariable, false), "RESET REPLICA ALL")
}

func (s *server) address() string { return s.host + ":" + strconv.Itoa(port) }
