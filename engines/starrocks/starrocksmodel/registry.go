package starrocksmodel

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/engines/simulate"
)

const reaperPeriod = 10 * time.Second // alter_scheduler_interval_millisecond

type endpoint struct {
	host string
	port int
}

// A backendEntry is what the leader knows of a backend. Nothing removes one for being dead.
type backendEntry struct {
	endpoint
	liveness
	id             int
	compute        bool
	decommissioned bool
	dropped        bool
	replicas       int
	contacted      *backend // the process whose report was last handled
	nextReport     simulate.Alarm
	// tolerance is set while it is dead and its replicas do not count as lost yet.
	tolerance simulate.Alarm
}

func (b *backendEntry) available() bool { return b.Alive && !b.decommissioned && !b.compute }

// serving returns the running backend behind an entry, or nil.
func (c *cluster) serving(b *backendEntry) *backend {
	if be := c.deployment.backends[b.host]; be != nil && !b.dropped && be.storage() != nil && be.storage().cluster == c && c.reaches(&be.node) {
		return be
	}
	return nil
}

func (c *cluster) backendAt(at endpoint) *backendEntry {
	return simulate.First(c.backends, func(b *backendEntry) bool { return b.endpoint == at })
}

func (c *cluster) availableBackends() []*backendEntry {
	return slices.DeleteFunc(slices.Clone(c.backends), func(b *backendEntry) bool { return !b.available() })
}

// lookUp finds every backend of a statement before it acts on any.
func (c *cluster) lookUp(endpoints []endpoint, compute bool, unknown string) ([]*backendEntry, error) {
	entries := make([]*backendEntry, len(endpoints))
	for i, at := range endpoints {
		if entries[i] = c.backendAt(at); entries[i] == nil || entries[i].compute != compute {
			return nil, refuse(unknown, at.host, at.port)
		}
	}
	return entries, nil
}

// addBackends follows SystemInfoService.addBackends. It contacts nobody.
func (c *cluster) addBackends(endpoints []endpoint, compute bool) error {
	for i, at := range endpoints {
		if b := c.backendAt(at); b != nil && b.compute {
			return refuse("Compute node already exists with same host %s and port %d", at.host, at.port)
		}
		if c.backendAt(at) != nil || slices.Contains(endpoints[:i], at) {
			return refuse("Backend already exists with same host %s and port %d", at.host, at.port)
		}
	}
	for _, at := range endpoints {
		c.backends = append(c.backends, &backendEntry{endpoint: at, id: c.nextID(), compute: compute})
		c.commit(c.podAt(at.host), "added")
	}
	return nil
}

// dropBackends follows SystemInfoService.dropBackend. It moves no data, and its
// guard lets the last good copy of a table with more than one replica go.
func (c *cluster) dropBackends(endpoints []endpoint, force bool) error {
	entries, err := c.lookUp(endpoints, false, "backend does not exists[%s:%d]")
	for _, b := range entries {
		lone := simulate.First(c.tables, func(t *table) bool {
			return t.copies == 1 && slices.ContainsFunc(t.tablets, func(t *tablet) bool { return t.on(b) != nil })
		})
		if lone != nil && !force {
			return refuse("Tables such as [%v] on the backend[%s:%d] have only one replica. To avoid data loss, please change the replication_num of [%v] to three. "+
				"ALTER SYSTEM DROP BACKEND <backends> FORCE can be used to forcibly drop the backend. ", lone, b.host, b.port, lone)
		}
		c.drop(b)
	}
	return err
}

// dropComputeNodes follows SystemInfoService.dropComputeNode, which has no guard: they hold no data.
func (c *cluster) dropComputeNodes(endpoints []endpoint) error {
	entries, err := c.lookUp(endpoints, true, "compute node does not exists[%s:%d]")
	for _, b := range entries {
		c.drop(b)
	}
	return err
}

// drop leaves the backend's replicas in the metadata, for repair to remove.
func (c *cluster) drop(b *backendEntry) {
	b.dropped, b.Alive = true, false
	b.tolerance.Cancel()
	c.backends = slices.DeleteFunc(c.backends, func(other *backendEntry) bool { return other == b })
	c.commit(c.podAt(b.host), "dropped")
}

// decommission follows SystemHandler.checkDecommission, and then only sets a flag.
func (c *cluster) decommission(endpoints []endpoint) error {
	entries, err := c.lookUp(endpoints, false, "Backend does not exist[%s:%d]")
	entries = slices.DeleteFunc(entries, func(b *backendEntry) bool { return b.decommissioned })
	if len(entries) == 0 {
		return err
	}
	remaining := slices.DeleteFunc(c.availableBackends(), func(b *backendEntry) bool { return slices.Contains(entries, b) })
	if t := simulate.First(c.tables, func(t *table) bool { return t.copies > len(remaining) }); t != nil {
		return refuse("It will cause insufficient BE number if these BEs are decommissioned because the table %v requires %d replicas.", t, t.copies)
	}
	for _, b := range entries {
		b.decommissioned = true
		c.commit(c.podAt(b.host), "decommissioned")
	}
	return nil
}

func (c *cluster) cancelDecommission(endpoints []endpoint) error {
	entries, err := c.lookUp(endpoints, false, "Backend does not exist[%s:%d]")
	for _, b := range entries {
		if b.decommissioned {
			b.decommissioned = false
			c.commit(c.podAt(b.host), "is no longer decommissioned")
		}
	}
	return err
}

// dropDrained is one round of SystemHandler, with drop_backend_after_decommission on.
func (c *cluster) dropDrained() {
	for _, b := range slices.Clone(c.backends) {
		if b.decommissioned && b.replicas == 0 {
			c.drop(b)
		}
	}
}
