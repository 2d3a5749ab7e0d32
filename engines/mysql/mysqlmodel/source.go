package mysqlmodel

import (
	"slices"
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
	// waiting counts the transactions at the end of the binary log that are not committed yet.
	waiting int
	// fellBack means that a wait timed out. Commits are asynchronous until a replica has caught up.
	fellBack bool
}

// executed returns the transactions that are committed, and so visible.
func (s *server) executed() history { return s.binlog[:len(s.binlog)-s.waiting] }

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
	t := &transaction{uuid: s.uuid, number: s.binlog.last(s.uuid) + 1, serverID: s.variables["server_id"], row: row}
	s.binlog, s.waiting = append(s.binlog, t), s.waiting+1
	if s.changed("wrote " + table); s.waiting == 0 {
		return nil
	}
	if timeout, finite := s.timeout(); finite {
		s.container.After(timeout, func() {
			if !slices.Contains(s.executed(), t) {
				s.fellBack = true
				s.changed("fell back to asynchronous replication")
			}
		})
	}
	return engines.ErrNoAnswer
}

// release commits what waits, if it can. Switching the plugin off releases it too.
func (s *server) release() {
	if s.acknowledgers() > 0 {
		s.fellBack = false
	}
	if s.waiting > 0 && s.commits() {
		for _, t := range s.binlog[len(s.binlog)-s.waiting:] {
			t.acknowledged = true
			s.acknowledged = append(s.acknowledged, t)
		}
		s.waiting = 0
	}
}
