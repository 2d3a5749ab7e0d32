package starrocksmodel

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
	"github.com/driftsim/driftsim/engines/voters"
	"github.com/driftsim/driftsim/model"
)

func (s *simulation) Databases() []model.Database {
	databases := make([]model.Database, len(s.deployments))
	for i, d := range s.deployments {
		databases[i] = model.Database{Namespace: d.namespace, Name: d.name, Engine: "StarRocks"}
		if c := d.original(); c != nil {
			databases[i].ClusterID, databases[i].Members, databases[i].Groups = strconv.Itoa(c.id), c.members(), c.groups()
			databases[i].Skew = skew(databases[i].Members)
		}
	}
	return databases
}

// original returns the oldest cluster of which a disk is left, or else the last.
// Its registry is the one that counts: any later one is a split brain.
func (d *deployment) original() *cluster {
	for i, c := range d.clusters {
		if i == len(d.clusters)-1 || slices.ContainsFunc(slices.Concat(c.metaDisks, c.storageDisks), func(disk *engines.Disk) bool { return disk.State != nil }) {
			return c
		}
	}
	return nil
}

func (c *cluster) members() []model.Member {
	members := map[string]model.Member{}
	for _, f := range c.frontends {
		members[f.host] = model.Member{Pod: c.podAt(f.host), Role: f.role(), Registered: true, Alive: f.Alive || c.quorum.Leader() != nil && c.process(f) == c.quorum.Leader()}
	}
	for _, b := range c.backends {
		members[b.host] = model.Member{Pod: c.podAt(b.host), Role: backendRole(b.compute), Registered: true, Alive: b.Alive, Draining: b.decommissioned, Shards: b.replicas}
	}
	for address, fe := range c.deployment.frontends {
		m, own := members[address], fe.meta.cluster
		m.Pod, m.Running, m.ClusterID, m.Version, m.Parameters = fe.pod, true, strconv.Itoa(own.id), simulate.Version(fe.container), fe.parameters
		if own.quorum.Leader() == fe {
			m.Role, m.Writable = "leader", own.quorum.Working()
		} else if !m.Registered {
			m.Role = "follower"
		}
		if m.Writable {
			m.Lacks = c.missingFrom(own)
		}
		members[address] = m
	}
	for address, be := range c.deployment.backends {
		m := members[address]
		m.Pod, m.Role, m.Running, m.Version, m.Parameters = be.pod, backendRole(be.kind == "cn"), true, simulate.Version(be.container), be.parameters
		if s := be.storage(); s != nil {
			m.ClusterID = strconv.Itoa(s.cluster.id)
		}
		members[address] = m
	}
	sorted := make([]model.Member, 0, len(members))
	for _, address := range slices.Sorted(maps.Keys(members)) {
		sorted = append(sorted, members[address])
	}
	return sorted
}

func backendRole(compute bool) string {
	if compute {
		return "compute node"
	}
	return "backend"
}

// skew follows the upgrade guide: backends and compute nodes go first, because they understand older frontends.
func skew(members []model.Member) string {
	works := func(m *model.Member) bool { return m.Role == backendRole(false) || m.Role == backendRole(true) }
	for f := range members {
		fe := &members[f]
		if works(fe) || !fe.Running {
			continue
		}
		for b := range members {
			if be := &members[b]; be.Running && fe.Version != be.Version && works(be) && engines.Newer(fe.Version, be.Version) {
				return fmt.Sprintf("%s runs %s while %s runs %s", fe.Pod, fe.Version, be.Pod, be.Version)
			}
		}
	}
	return ""
}

func (f *frontendEntry) role() string { return strings.ToLower(role(f.observer)) }

func (c *cluster) journalGroup() model.Group {
	up, need := c.quorum.Up()
	journal := model.Group{Name: "the frontends' journal", Quorum: need, Lost: true}
	for _, f := range c.frontends {
		if f.votes() {
			journal.Members = append(journal.Members, c.podAt(f.host))
		}
	}
	for _, fe := range up {
		journal.Up = append(journal.Up, fe.pod)
	}
	voting := 0
	for _, disk := range c.metaDisks {
		if m, _ := disk.State.(*meta); m != nil && m.cluster == c {
			journal.Lost = journal.Lost && m.position < c.acknowledged
			if f := c.frontendNamed(m.name); f != nil && f.votes() {
				voting++
			}
		}
	}
	journal.Stranded = voting < need
	return journal
}

func (c *cluster) groups() []model.Group {
	groups := []model.Group{c.journalGroup()}
	if c.sharedData {
		return groups
	}
	for _, t := range c.tables {
		groups = slices.Grow(groups, len(t.tablets))
		name := t.String()
		for _, tablet := range t.tablets {
			g := model.Group{Name: tablet.name, Table: name, Copies: t.copies, Internal: t.database == statisticsDatabase, Quorum: voters.Majority(t.copies)}
			n := len(tablet.replicas)
			names := make([]string, 2*n)
			g.Members, g.Up = names[:0:n], names[n:n]
			for _, r := range tablet.replicas {
				pod := c.podAt(r.backend.host)
				g.Members = append(g.Members, pod)
				if r.backend.Alive && c.holds(tablet, r) { // as insert counts them
					g.Up = append(g.Up, pod)
				}
			}
			g.Stranded = len(g.Up) == 0 && !c.onSomeDisk(tablet)
			g.Lost = g.Stranded && tablet.version > emptyVersion
			g.Unreported = g.Lost && slices.ContainsFunc(tablet.replicas, tablet.queryable)
			groups = append(groups, g)
		}
	}
	return groups
}

// onSomeDisk counts the disk of a dropped backend too: adding it again brings its tablets back.
func (c *cluster) onSomeDisk(t *tablet) bool {
	return slices.ContainsFunc(c.storageDisks, func(disk *engines.Disk) bool {
		s, _ := disk.State.(*storage)
		return s != nil && s.cluster == c && s.versions[t.id] == t.version
	})
}
