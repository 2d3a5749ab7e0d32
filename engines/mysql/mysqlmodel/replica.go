package mysqlmodel

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
)

// A channel is what CHANGE REPLICATION SOURCE TO has set.
type channel struct {
	host, user, password string
	retry                time.Duration
}

// replica is the state of a server's two replication threads.
type replica struct {
	receiving, applying bool
	// acknowledges is rpl_semi_sync_replica_enabled as it was when the receiver started.
	acknowledges bool
	feed         *server // nil unless the receiver is connected
	errno        int
	failure      string
	retrying     bool
	delayed      bool // the applier is at work on a backlog
}

// received returns what is on the disk, applied or not.
func (d *data) received() history { return d.binlog.plus(d.relay) }

func (s *server) startReceiver() {
	if !s.receiving {
		s.receiving, s.acknowledges = true, s.on("rpl_semi_sync_replica_enabled")
		s.connect()
	}
}

func (s *server) stopReceiver() { s.receiving, s.feed = false, nil }

// dial returns the server at a host, if it takes the password.
func (s *server) dial(host, user, password string) (*server, error) {
	process, err := s.container.Dial(host, port)
	other, ok := process.(*server)
	if !ok {
		return nil, cmp.Or(err, fmt.Errorf("%s is not MySQL", host))
	}
	if err := simulate.Authenticate(user, password, other.password); err != nil {
		return nil, err
	}
	return other, nil
}

func (s *server) connect() {
	feed, err := s.dial(s.upstream.host, s.upstream.user, s.upstream.password)
	switch {
	case err != nil:
		s.errno, s.failure = 2003, fmt.Sprintf("Error connecting to source '%s@%s:%d'.", s.upstream.user, s.upstream.host, port)
	case s.received().last(feed.uuid) > feed.binlog.last(feed.uuid):
		s.stopReceiver()
		s.errno, s.failure = 13114, "Got fatal error 1236 from source when reading data from binary log: 'Replica has more GTIDs than the source has, using the source's SERVER_UUID.'"
	default:
		s.feed, s.errno, s.failure = feed, 0, ""
		s.simulation.unite(s.deployment, feed.deployment)
	}
}

// review moves transactions as far as they can go now.
func (d *deployment) review() {
	for _, s := range d.servers {
		s.receive()
		s.apply()
	}
	for _, s := range d.servers {
		s.release()
		s.drain()
	}
}

func (s *server) receive() {
	if s.feed != nil && (!slices.Contains(s.servers, s.feed) || s.feed.container.Side() != s.container.Side()) {
		s.feed, s.errno, s.failure = nil, 2013, fmt.Sprintf("Error reconnecting to source '%s@%s:%d'.", s.upstream.user, s.upstream.host, port)
		s.Changed(s.pod, "lost its source")
	}
	if s.feed == nil {
		s.retryIfWorthIt()
		return
	}
	sent := s.feed.binlog.minusGTIDs(s.binlog).minusGTIDs(s.relay)
	// A receiver drops what began under its own server_id, even if its disk was emptied since.
	sent = slices.DeleteFunc(sent, func(t span) bool { return t.serverID == s.variables["server_id"] })
	s.relay = s.relay.plus(sent)
}

// retryIfWorthIt skips the attempts that would fail.
func (s *server) retryIfWorthIt() {
	if !s.receiving || s.retrying {
		return
	}
	if _, err := s.dial(s.upstream.host, s.upstream.user, s.upstream.password); err != nil {
		return
	}
	s.retrying = true
	s.container.After(simulate.Between(s, 0, s.upstream.retry), func() {
		if s.retrying = false; s.receiving && s.feed == nil {
			s.connect()
			s.changed("tried its source again")
		}
	})
}

func (s *server) apply() {
	if !s.applying || len(s.relay) == 0 || s.delayed {
		return
	}
	drain := func() { s.binlog, s.relay = s.received(), nil }
	if s.delayed = s.container.Lag() > 0; !s.delayed {
		drain()
		return
	}
	s.container.After(s.container.Lag(), func() {
		if s.delayed = false; s.applying {
			drain()
			s.changed("applied its relay log")
		}
	})
}

// clone keeps the server's uuid and persisted variables, and takes the rest from the donor.
func (s *server) clone(host, user, password string) error {
	address := fmt.Sprintf("%s:%d", host, port)
	if s.variables["clone_valid_donor_list"] != address {
		return simulate.SQLError(3869, "HY000", "Clone system configuration: %s is not found in clone_valid_donor_list: %s", address, s.variables["clone_valid_donor_list"])
	}
	donor, err := s.dial(host, user, password)
	if err != nil {
		return s.failClone(3862, fmt.Sprintf("Clone Donor Error: Connect failed: 2003 : Can't connect to MySQL server on '%s'.", address))
	}
	if s.on("super_read_only") {
		return s.failClone(1290, superReadOnly)
	}
	if donor.stuck() {
		return engines.ErrNoAnswer // the donor waits for its prepared transaction
	}
	s.binlog, s.relay, s.upstream, s.password = donor.executed(), nil, donor.upstream, donor.password
	s.waiting, s.cloneStatus = nil, [][]string{{"Completed", ""}}
	s.Changed(s.pod, "was cloned from "+donor.pod)
	s.container.Exit(0, "")
	return simulate.SQLError(3707, "HY000", "Restart server failed (mysqld is not managed by supervisor process).")
}

func (s *server) failClone(number uint16, message string) error {
	s.cloneStatus = [][]string{{"Failed", message}}
	return simulate.SQLError(number, "HY000", "%s", message)
}
