package starrocksmodel

import (
	"strconv"
	"time"

	"github.com/driftsim/driftsim/engines/simulate"
)

const (
	heartbeatPeriod  = 5 * time.Second   // heartbeat_timeout_second
	heartbeatRetries = 3                 // heartbeat_retry_times
	downTolerance    = 900 * time.Second // tablet_sched_be_down_tolerate_time_s
	refusedHeartbeat = "java.net.ConnectException: Connection refused (Connection refused)"
	lostHeartbeat    = "java.net.SocketTimeoutException: connect timed out"
)

// daemons are the leader's periodic jobs.
type daemons struct {
	heartbeats, checker, reaper, statistics simulate.Alarm
	statisticsDue                           time.Time
}

// wakeDaemons gives each a round. It goes on for as long as it finds work.
func (c *cluster) wakeDaemons() {
	c.heartbeats.AtTick(c, heartbeatPeriod, c.asLeader(c.heartbeat))
	if !c.sharedData {
		c.checker.AtTick(c, checkerPeriod, c.asLeader(c.checkTablets))
		c.reaper.AtTick(c, reaperPeriod, c.asLeader(c.dropDrained))
	}
	if c.table(statisticsDatabase, statisticsTable) == nil {
		c.statistics.Set(c, max(time.Until(c.statisticsDue), heartbeatPeriod), c.asLeader(c.createStatistics))
	}
}

// asLeader skips a round that finds no working leader. The next leader wakes them all.
func (c *cluster) asLeader(round func()) func() {
	return func() {
		if c.working() {
			round()
		}
	}
}

// liveness is what heartbeats have shown of a node.
type liveness struct {
	alive     bool
	misses    int
	problem   string
	seenAt    time.Time // zero until the first answer
	startedAt time.Time
	version   string
}

// record follows ComputeNode.handleHbResponse: one answer revives a node, and
// the fourth miss in a row kills it. It reports whether that happened.
func (l *liveness) record(answered *node, problem string) (changed bool) {
	was := l.alive
	if answered != nil {
		*l = liveness{alive: true, seenAt: time.Now(), startedAt: answered.startedAt, version: simulate.Version(answered.container)}
	} else if l.misses++; l.misses > heartbeatRetries || !l.alive {
		l.alive, l.problem = false, problem
	}
	return l.alive != was
}

func (l *liveness) doubted() bool { return l.alive && l.misses > 0 }

// heartbeat is one round of HeartbeatMgr.
func (c *cluster) heartbeat() {
	again := false
	for _, f := range c.frontends {
		if f.record(c.probeFrontend(f)) {
			f.unstable = f.unstable && !f.alive
			c.commit(c.podAt(f.host), "Alive="+strconv.FormatBool(f.alive))
		}
		again = again || f.doubted()
	}
	for _, b := range c.backends {
		if b.record(c.probeBackend(b)) {
			if b.tolerance.Cancel(); !b.alive && !b.compute {
				b.tolerance.Set(c, downTolerance, c.review)
			}
			c.commit(c.podAt(b.host), "Alive="+strconv.FormatBool(b.alive))
		}
		if be := c.serving(b); be != nil && be != b.contacted && !b.compute {
			b.contacted = be
			c.report(b)
		}
		again = again || b.doubted()
	}
	if again {
		c.heartbeats.AtTick(c, heartbeatPeriod, c.asLeader(c.heartbeat))
	}
}

// probeFrontend follows BootstrapFinishAction.
func (c *cluster) probeFrontend(f *frontendEntry) (*node, string) {
	switch fe := c.deployment.frontends[f.host]; {
	case fe == nil || !fe.ready:
		return nil, refusedHeartbeat
	case !c.reaches(&fe.node):
		return nil, lostHeartbeat
	case fe.meta.cluster != c:
		return nil, "invalid cluster id: " + strconv.Itoa(fe.meta.cluster.id)
	default:
		return &fe.node, ""
	}
}

// probeBackend follows the BE's HeartbeatServer: an empty disk takes the cluster id that it is sent.
func (c *cluster) probeBackend(b *backendEntry) (*node, string) {
	be := c.deployment.backends[b.host]
	if be == nil || b.port != heartbeatPort {
		return nil, refusedHeartbeat
	}
	if !c.reaches(&be.node) {
		return nil, lostHeartbeat
	}
	if be.disk.State == nil {
		be.disk.State, c.storageDisks = &storage{cluster: c, versions: map[int]int{}}, append(c.storageDisks, be.disk)
		c.Changed(be.pod, "took the cluster id")
	}
	if c.serving(b) == nil {
		return nil, "Unmatched cluster id"
	}
	return &be.node, ""
}
