package apecloudmysqlmodel

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
	"github.com/driftsim/driftsim/model"
)

const table = "demo.replicated"

// Write adds a row through the Service, which must lead to the leader.
func (s *simulation) Write(namespace, name string) error {
	d := s.find(namespace, name)
	srv, err := d.reach()
	if err != nil {
		return err
	}
	g, err := srv.lead()
	if err != nil {
		return err
	}
	g.rows++
	d.original().written++
	g.commit(table, "written")
	return nil
}

// Read counts the rows through the Service.
func (s *simulation) Read(namespace, name string) []model.Read {
	d := s.find(namespace, name)
	if d.original() == nil || d.original().written == 0 {
		return nil
	}
	srv, err := d.reach()
	read := model.Read{Table: table, Written: d.original().written, Error: simulate.ClientError(err, d.client.Host(), queryPort)}
	if err == nil {
		read.Rows = srv.data.rows
	}
	return []model.Read{read}
}

func (d *deployment) reach() (*server, error) {
	var members []*corev1.Pod
	var writer *corev1.Pod
	for _, address := range slices.Sorted(maps.Keys(d.servers)) {
		s := d.servers[address]
		members = append(members, s.Container.Pod())
		if s.leads() && (writer == nil || s.data.group == d.original()) {
			writer = s.Container.Pod()
		}
	}
	process, err := d.client.Dial(members, writer)
	if s, ok := process.(*server); ok || err != nil {
		return s, err
	}
	return nil, fmt.Errorf("%s does not lead to ApeCloud MySQL", d.client.Host())
}

// original returns the oldest group of which a disk is left, or else the last. Any later one is a split brain.
func (d *deployment) original() *group {
	for i, g := range d.groups {
		if i == len(d.groups)-1 || g.onSomeDisk(0) {
			return g
		}
	}
	return nil
}

func (g *group) onSomeDisk(rows int) bool {
	return slices.ContainsFunc(g.disks, func(disk *engines.Disk) bool {
		d, _ := disk.State.(*data)
		return d != nil && d.group == g && d.rows >= rows
	})
}

func (s *simulation) Databases() []model.Database {
	databases := make([]model.Database, len(s.deployments))
	for i, d := range s.deployments {
		databases[i] = model.Database{Namespace: d.namespace, Name: d.name, Engine: "ApeCloud MySQL"}
		if g := d.original(); g != nil {
			databases[i].ClusterID, databases[i].Members, databases[i].Groups = strconv.Itoa(g.id), g.members(), []model.Group{g.log()}
		}
	}
	return databases
}

func (g *group) members() (sorted []model.Member) {
	members := map[string]model.Member{}
	for _, p := range g.peers {
		members[p.address] = model.Member{Pod: podAt(p.address), Role: strings.ToLower(g.roleOf(p)), Registered: true, Alive: g.server(p) != nil && (g.quorum.Leader() == nil || g.connected(p) != nil)}
	}
	for address, s := range g.servers {
		m := members[address]
		m.Pod, m.Role, m.Running, m.Writable = s.pod, strings.ToLower(s.role()), true, s.leads() && s.data.group.quorum.Working()
		m.Version, m.Parameters = simulate.Version(s.Container), s.parameters
		if m.Writable {
			m.Lacks = max(0, g.written-s.data.rows)
		}
		if s.data.group != nil {
			m.ClusterID = strconv.Itoa(s.data.group.id)
		}
		members[address] = m
	}
	for _, address := range slices.Sorted(maps.Keys(members)) {
		sorted = append(sorted, members[address])
	}
	return sorted
}

func (g *group) log() model.Group {
	up, need := g.quorum.Up()
	log := model.Group{Name: "the consensus log", Quorum: need, Lost: g.rows > 0 && !g.onSomeDisk(g.rows)}
	for _, p := range g.peers {
		if !p.learner {
			log.Members = append(log.Members, podAt(p.address))
		}
	}
	voting := 0
	for _, disk := range g.disks {
		if d, _ := disk.State.(*data); d != nil && d.group == g && slices.Contains(log.Members, d.pod) {
			voting++
		}
	}
	log.Stranded = voting < need
	for _, s := range up {
		log.Up = append(log.Up, s.pod)
	}
	return log
}
