package mysqlmodel

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
	"github.com/driftsim/driftsim/model"
)

const table = "demo.replicated"

// Write adds a row through the Service.
func (s *simulation) Write(namespace, name string) error {
	srv, err := s.find(namespace, name).reach()
	if err != nil {
		return err
	}
	return srv.insert(len(srv.binlog)+1, false)
}

// Read counts only the rows that were acknowledged, so that no other can stand in for one.
func (s *simulation) Read(namespace, name string) []model.Read {
	d := s.find(namespace, name)
	if len(d.acknowledged) == 0 {
		return nil
	}
	srv, err := d.reach()
	read := model.Read{Table: table, Written: len(d.acknowledged), Error: simulate.ClientError(err, d.client.Host(), port)}
	if err == nil {
		read.Rows = len(srv.acknowledged) - srv.lacks()
	}
	return []model.Read{read}
}

func (d *deployment) reach() (*server, error) {
	members := make([]*corev1.Pod, len(d.servers))
	for i, s := range d.servers {
		members[i] = s.container.Pod()
	}
	process, err := d.client.Dial(members, d.writer())
	if s, ok := process.(*server); ok || err != nil {
		return s, err
	}
	return nil, fmt.Errorf("%s does not lead to MySQL", d.client.Host())
}

// writer returns the pod that a client would pick if it asked every server: one that
// is not read-only and, of several, one that others replicate from, or that can commit.
func (d *deployment) writer() (pod *corev1.Pod) {
	best := 0
	for _, s := range d.servers {
		followed := slices.ContainsFunc(d.servers, func(other *server) bool { return other.feed == s })
		rank := 1
		if followed {
			rank = 3
		} else if s.commits() && !s.receiving {
			rank = 2
		}
		if !s.on("read_only") && rank > best {
			pod, best = s.container.Pod(), rank
		}
	}
	return pod
}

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
	}
	if m.Writable {
		m.Lacks = s.lacks()
	}
	return m
}

// lacks counts the acknowledged writes that the server's clients cannot see. One in its relay log is among them.
func (s *server) lacks() int {
	n := len(s.acknowledged)
	for _, t := range s.executed() {
		if t.acknowledged {
			n--
		}
	}
	return n
}

// log takes those servers for members that are set to be semi-synchronous.
func (d *deployment) log() model.Group {
	log := model.Group{Name: "the binary log", Quorum: 2}
	var kept history
	for _, disk := range d.disks {
		if data, _ := disk.State.(*data); data != nil {
			kept = append(append(kept, data.binlog...), data.relay...)
			if d.semiSynchronous(disk) && !slices.Contains(log.Members, data.pod) {
				log.Members = append(log.Members, data.pod)
			}
		}
	}
	for _, s := range d.servers {
		if !s.on("read_only") && !s.semiSynchronous() {
			log.Quorum = 1
		}
		if slices.Contains(log.Members, s.pod) && s.container.Side() == "" && s.waiting == 0 && !s.errant() {
			log.Up = append(log.Up, s.pod)
		}
	}
	slices.Sort(log.Members)
	slices.Sort(log.Up)
	log.Lost = slices.ContainsFunc(d.acknowledged, func(t *transaction) bool { return !slices.Contains(kept, t) })
	log.Stranded = len(log.Members) == 0 && len(d.acknowledged) > 0
	return log
}

func (d *deployment) semiSynchronous(disk *engines.Disk) bool {
	return disk.State.(*data).persisted["rpl_semi_sync_replica_enabled"] == "ON" || slices.ContainsFunc(d.servers, func(s *server) bool {
		return s.data == disk.State && (s.on("rpl_semi_sync_replica_enabled") || !s.on("read_only"))
	})
}

// errant reports whether a replica has a transaction that no primary has. One that was deposed unawares lacks all that came after.
func (s *server) errant() bool {
	writable := func(other *server) bool { return !other.on("read_only") }
	return !writable(s) && slices.ContainsFunc(s.servers, writable) && slices.ContainsFunc(s.binlog, func(t *transaction) bool {
		return !slices.ContainsFunc(s.servers, func(other *server) bool { return writable(other) && slices.Contains(other.binlog, t) })
	})
}
