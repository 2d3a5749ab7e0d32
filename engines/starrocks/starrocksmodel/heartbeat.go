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
	heartbeats                  simulate.Heartbeats
	checker, reaper, statistics simulate.Alarm
	statisticsDue               time.Time
}

// newHeartbeats follows ComputeNode.handleHbResponse: one answer revives a node, and the fourth miss in a row kills it.
func (c *cluster) newHeartbeats() simulate.Heartbeats {
	return simulate.Heartbeats{World: c.World, Period: heartbeatPeriod, Retries: heartbeatRetries, Round: c.asLeader(c.heartbeat)}
}

// wakeDaemons gives each a round. It goes on for as long as it finds work.
func (c *cluster) wakeDaemons() {
	c.heartbeats.Wake()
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
		if c.quorum.Working() {
			round()
		}
	}
}

// liveness is what heartbeats have shown of a node.
type liveness struct {
	simulate.Liveness
	problem   string
	seenAt    time.Time // zero until the first answer
	startedAt time.Time
	version   string
}

// record notes an answer or the lack of one, and reports whether that changed Alive.
func (c *cluster) record(l *liveness, answered *node, problem string) (changed bool) {
	changed = c.heartbeats.Record(&l.Liveness, answered != nil)
	if answered != nil {
		l.problem, l.seenAt, l.startedAt, l.version = "", time.Now(), answered.startedAt, simulate.Version(answered.container)
	} else if !l.Alive {
		l.problem = problem
	}
	return changed
}

// heartbeat is one round of HeartbeatMgr.
func (c *cluster) heartbeat() {
	for _, f := range c.frontends {
		if answered, problem := c.probeFrontend(f); c.record(&f.liveness, answered, problem) {
			f.unstable = f.unstable && !f.Alive
			c.commit(c.podAt(f.host), "Alive="+strconv.FormatBool(f.Alive))
		}
	}
	for _, b := range c.backends {
		if answered, problem := c.probeBackend(b); c.record(&b.liveness, answered, problem) {
			if b.tolerance.Cancel(); !b.Alive && !b.compute {
				b.tolerance.Set(c, downTolerance, c.quorum.Review)
			}
			c.commit(c.podAt(b.host), "Alive="+strconv.FormatBool(b.Alive))
		}
		if be := c.serving(b); be != nil && be != b.contacted && !b.compute {
			b.contacted = be
			c.report(b)
		}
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
