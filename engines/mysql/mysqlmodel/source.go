package mysqlmodel

import (
	"strconv"
	"time"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
)

// A longer rpl_semi_sync_source_timeout is taken to mean none, so that the world can come to rest.
const longestTimeout = 24 * time.Hour

const superReadOnly = "The MySQL server is running with the --super-read-only option so it cannot execute this statement"

// source is the state of the semi-synchronous source plugin, with the wait point AFTER_SYNC.
type source struct {
	origin *origin // of its last commit
	// waiting has the transactions in the binary log that are not committed yet.
	waiting history
	// fellBack means that a wait timed out. Commits are asynchronous until a replica has caught up.
	fellBack bool
}

// executed returns the transactions that are committed, and so visible.
func (s *server) executed() history { return s.binlog.minus(s.waiting) }

// stuck reports whether a commit waits for an acknowledgement.
func (s *server) stuck() bool { return len(s.waiting) > 0 }

// acknowledgers counts the semi-synchronous replicas that are connected. They have the whole log.
func (s *server) acknowledgers() (n int) {
	for _, other := range s.servers {
		if other.feed == s && other.acknowledges {
			n++
		}
	}
	return n
}

func (s *server) semiSynchronous() bool { return s.on("rpl_semi_sync_source_enabled") && !s.fellBack }

// commits reports whether a commit would return now.
func (s *server) commits() bool { return !s.semiSynchronous() || s.acknowledgers() > 0 }

func (s *server) timeout() (d time.Duration, finite bool) {
	ms, _ := strconv.ParseInt(s.variables["rpl_semi_sync_source_timeout"], 10, 64)
	return time.Duration(ms) * time.Millisecond, ms < longestTimeout.Milliseconds()
}

// insert returns ErrNoAnswer if the commit waits. Its client waits too, for as long as the server lives.
// read_only does not stop root; the workload's client is an ordinary user.
func (s *server) insert(row int, root bool) error {
	if s.on("super_read_only") {
		return simulate.SQLError(1290, "HY000", superReadOnly)
	} else if s.on("read_only") && !root {
		return simulate.SQLError(1290, "HY000", "The MySQL server is running with the --read-only option so it cannot execute this statement")
	}
	t := s.newTransaction(row)
	s.binlog, s.waiting = s.binlog.plus(t), s.waiting.plus(t)
	s.changed("wrote " + table)
	if !s.stuck() {
		return nil
	}
	if timeout, finite := s.timeout(); finite {
		s.container.After(timeout, func() {
			if len(t.minus(s.waiting)) == 0 {
				s.fellBack = true
				s.changed("fell back to asynchronous replication")
			}
		})
	}
	return engines.ErrNoAnswer
}

func (s *server) newTransaction(row int) history {
	if s.origin == nil || s.origin.serverID != s.variables["server_id"] {
		s.origin = &origin{uuid: s.uuid, serverID: s.variables["server_id"], rows: map[int]int{}}
	}
	number := s.binlog.last(s.uuid) + 1
	s.origin.rows[number] = row
	return history{{s.origin, number, number}}
}

// release commits what waits, if it can. Switching the plugin off releases it too.
func (s *server) release() {
	if s.acknowledgers() > 0 {
		s.fellBack = false
	}
	if s.stuck() && s.commits() {
		s.acknowledged, s.waiting = s.acknowledged.plus(s.waiting), nil
	}
}
