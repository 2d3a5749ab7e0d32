package mysqlmodel

import (
	"slices"
	"strings"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
	"github.com/driftsim/driftsim/model"
)

// Databases lists only the servers that run: there is no registry to remember the others.
func (s *simulation) Databases() []model.Database {
	databases := make([]model.Database, len(s.deployments))
	for i, d := range s.deployments {
		databases[i] = model.Database{Namespace: d.namespace, Name: d.name, Engine: "MySQL", Groups: []model.Group{d.log()}}
		for _, srv := range d.servers {
			databases[i].Members = append(databases[i].Members, srv.member())
		}
		slices.SortFunc(databases[i].Members, func(a, b model.Member) int { return strings.Compare(a.Pod, b.Pod) })
	}
	return databases
}

func (s *server) member() model.Member {
	m := model.Member{Pod: s.pod, Role: "primary", Registered: true, Running: true, Version: simulate.Version(s.container), Parameters: s.parameters}
	if s.on("read_only") {
		m.Role, m.Registered, m.Alive = "secondary", s.upstream.host != "", s.feed != nil && s.applying && !s.feed.on("read_only")
	} else {
		_, fallsBack := s.timeout()
		m.Alive, m.Writable = true, s.commits() || fallsBack
		m.Lacks = s.acknowledged.minus(s.executed()).size() // what is only in its relay log is not visible
	}
	return m
}

// log takes those servers for members that are set to be semi-synchronous.
func (d *deployment) log() model.Group {
	log := model.Group{Name: "the binary log", Quorum: 2}
	lost := d.acknowledged
	for _, disk := range d.disks {
		if data, _ := disk.State.(*data); data != nil {
			lost = lost.minus(data.binlog).minus(data.relay)
			if d.semiSynchronous(disk) && !slices.Contains(log.Members, data.pod) {
				log.Members = append(log.Members, data.pod)
			}
		}
	}
	for _, s := range d.servers {
		if !s.on("read_only") && !s.semiSynchronous() {
			log.Quorum = 1
		}
		if slices.Contains(log.Members, s.pod) && s.container.Side() == "" && !s.stuck() && !s.errant() {
			log.Up = append(log.Up, s.pod)
		}
	}
	slices.Sort(log.Members)
	slices.Sort(log.Up)
	log.Lost = len(lost) > 0
	log.Stranded = len(log.Members) == 0 && len(d.acknowledged) > 0
	return log
}

func (d *deployment) semiSynchronous(disk *engines.Disk) bool {
	return disk.State.(*data).persisted["rpl_semi_sync_replica_enabled"] == "ON" || slices.ContainsFunc(d.servers, func(s *server) bool {
		return s.data == disk.State && (s.on("rpl_semi_sync_replica_enabled") || !s.on("read_only"))
	})
}

// errant reports whether a replica has a transaction that no primary has, and so cannot follow one.
// A server that lacks an acknowledged write, as one deposed unawares does, is not that primary.
//
// With no primary, it is a transaction that was never acknowledged and that no other
// member has. It is the crash that set the server apart, not the promotion that follows.
func (s *server) errant() bool {
	if !s.on("read_only") {
		return false
	}
	own, led := s.binlog, false
	for _, other := range s.servers {
		if !other.on("read_only") && len(s.acknowledged.minus(other.binlog)) == 0 {
			own, led = own.minus(other.binlog), true
		}
	}
	if led {
		return len(own) > 0
	}
	own = own.minus(s.acknowledged)
	for _, disk := range s.disks {
		other, _ := disk.State.(*data)
		if other != nil && other != s.data && s.deployment.semiSynchronous(disk) {
			own = own.minus(other.received())
		}
	}
	return len(own) > 0
}
