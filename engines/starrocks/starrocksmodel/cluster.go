package starrocksmodel

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
)

// A cluster is one cluster id: the metadata that its journal has committed, and
// the daemons of whichever frontend leads it.
type cluster struct {
	*deployment
	id       int
	password string
	lastID   int
	// sharedData is run_mode, which is fixed at founding. Tablets are then in object storage, and have no replicas.
	sharedData bool

	frontends []*frontendEntry
	backends  []*backendEntry
	databases []string
	tables    []*table

	journal
	daemons
	// workload is its client's record, which a split brain cannot take with it.
	workload []workloadTable
	// Every disk that has ever held a part of it.
	metaDisks, storageDisks []*engines.Disk
}

// membership is a frontend's place in the group.
type membership struct {
	name, host string
	port       int
	observer   bool
}

// A frontendEntry is what the leader knows of a frontend.
type frontendEntry struct {
	membership
	liveness
	// joined means that it has completed BDB JE's handshake.
	joined bool
	// unstable is the leader's mark, in memory only, on a follower that has yet
	// to answer a heartbeat (BDBHA.addUnstableNode).
	unstable bool
}

func (f *frontendEntry) votes() bool { return !f.observer && f.joined && !f.unstable }

// found makes a cluster of one.
func (fe *frontend) found() *cluster {
	c := &cluster{deployment: fe.deployment, id: 1 + fe.Rand().IntN(1<<31-1), lastID: 10000, sharedData: fe.parameters["run_mode"] == "shared_data"}
	c.frontends = []*frontendEntry{{membership: newMembership(fe.address, editLogPort, false), joined: true}}
	c.quorum, c.heartbeats = c.newQuorum(), c.newHeartbeats()
	c.statisticsDue = time.Now().Add(statisticsDelay)
	fe.clusters = append(fe.clusters, c)
	return c
}

func newMembership(host string, port int, observer bool) membership {
	return membership{fmt.Sprintf("%s_%d_%d", host, port, time.Now().UnixMilli()), host, port, observer}
}

func (c *cluster) setPassword(password string) {
	c.password = password
	c.commit("root", "has a new password")
}

// reaches reports whether a node is on the leader's side of any partition.
func (c *cluster) reaches(n *node) bool {
	if c.quorum.Leader() == nil {
		return n.container.Side() == ""
	}
	return c.quorum.Reaches(n.container)
}

func (c *cluster) nextID() int {
	c.lastID++
	return c.lastID
}

func (c *cluster) frontendAt(host string) *frontendEntry {
	return simulate.First(c.frontends, func(f *frontendEntry) bool { return f.host == host })
}

func (c *cluster) frontendNamed(name string) *frontendEntry {
	return simulate.First(c.frontends, func(f *frontendEntry) bool { return f.name == name })
}

// process returns the running frontend that is this entry, or nil.
func (c *cluster) process(f *frontendEntry) *frontend {
	if fe := c.deployment.frontends[f.host]; fe != nil && fe.meta.cluster == c && fe.meta.name == f.name {
		return fe
	}
	return nil
}

func role(observer bool) string {
	if observer {
		return "OBSERVER"
	}
	return "FOLLOWER"
}

// addFrontend follows NodeMgr.addFrontend. It does not contact the node.
func (c *cluster) addFrontend(host string, port int, observer bool) error {
	var unresolved *net.DNSError
	if _, err := c.Dial(c.namespace, host, port); errors.As(err, &unresolved) {
		return refuse("unknown fqdn host: %s", host)
	}
	if c.frontendAt(host) != nil {
		return refuse("FE with the same host: %s already exists", host)
	}
	c.frontends = append(c.frontends, &frontendEntry{membership: newMembership(host, port, observer), unstable: !observer})
	c.commit(c.podAt(host), "added as "+role(observer))
	return nil
}

// dropFrontend follows NodeMgr.dropFrontend, which checks neither liveness nor the quorum that remains.
func (c *cluster) dropFrontend(host string, port int, observer bool) error {
	f := c.frontendAt(host)
	switch {
	case f == nil || f.port != port:
		return refuse("frontend does not exist[%s:%d]", host, port)
	case c.process(f) == c.quorum.Leader():
		return refuse("can not drop current master node.")
	case f.observer != observer:
		return refuse("%s does not exist[%s:%d]", role(observer), host, port)
	}
	dropped := c.process(f)
	c.frontends = slices.DeleteFunc(c.frontends, func(other *frontendEntry) bool { return other == f })
	c.commit(c.podAt(host), "dropped")
	// A follower's feed is cut before the record is written, so it never hears.
	if dropped != nil && observer {
		dropped.container.Exit(255, "current fe "+f.name+" is removed. will exit")
	}
	return nil
}
