// Package apecloudmysqlmodel simulates ApeCloud MySQL as far as an operator can
// observe it. It follows the tables and procedures that KubeBlocks uses, and has
// not been run against a server; the texts of its refusals are ours.
//
// It leaves out election weights, log purging, loggers, and a first
// start with more than one member.
package apecloudmysqlmodel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
)

const (
	queryPort     = 3306
	consensusPort = 13306
)

// New is the [engines.Model] of ApeCloud MySQL. It serves any container whose command has --cluster-info.
func New(w engines.World) engines.Simulation { return &simulation{world: w} }

// A server is the process of one container.
type server struct {
	*deployment
	simulate.Peer
	pod, address string
	data         *data // nil until it is up
	parameters   map[string]string
}

func (s *server) Position() int { return s.data.index }

// data is what a server keeps on its disk.
type data struct {
	pod, password string
	group         *group // nil for a learner that no leader has reached
	index         int    // of its last log entry
	term          int
	rows          int
	learner       bool
}

func (s *simulation) Launch(c engines.Container) engines.Process {
	options := simulate.Options(c.Command())
	address, _, _ := strings.Cut(options["cluster-info"], "@")
	if address == "" {
		return nil
	}
	d := s.deploymentOf(c.Pod())
	srv := &server{deployment: d, Peer: simulate.Peer{Container: c}, pod: c.Pod().Name, address: address, parameters: simulate.Parameters(c, "/etc/mysql/conf.d/my.cnf")}
	c.After(simulate.Between(d, 4*time.Second, 10*time.Second), func() {
		srv.deployment = s.find(d.namespace, d.name) // which another may have absorbed by now
		srv.start(c.Disk(cmp.Or(options["datadir"], "/var/lib/mysql")), options["cluster-learner-node"] == "ON")
	})
	return srv
}

func (s *server) start(disk *engines.Disk, learner bool) {
	if s.data, _ = disk.State.(*data); s.data == nil {
		s.data = &data{pod: s.pod, password: s.Container.Getenv("MYSQL_ROOT_PASSWORD"), learner: learner}
		if disk.State = s.data; !learner {
			s.data.group = s.found()
		}
	}
	if !slices.Contains(s.disks, disk) {
		s.disks = append(s.disks, disk)
	}
	s.servers[s.address] = s
	s.simulation.unite()
	s.Container.Changed()
	s.review("started")
}

func (s *server) review(what string) {
	s.Changed(s.pod, what)
	for _, g := range s.groups {
		g.quorum.Review()
	}
}

func (s *server) Listens(port int) bool {
	return s.data != nil && (port == queryPort || port == consensusPort)
}

func (s *server) Exec(command []string, done func(string, error)) {
	done("", fmt.Errorf("the ApeCloud MySQL model does not know the command %q", command))
}

func (s *server) Terminate() {
	s.Container.After(simulate.Between(s, time.Second, 3*time.Second), func() { s.Container.Exit(0, "") })
}

func (s *server) Exited() {
	if s.data == nil {
		return
	}
	delete(s.servers, s.address)
	if s.leads() {
		s.data.group.quorum.Depose()
	}
	s.review("exited")
}

func (s *server) leads() bool { return s.data.group != nil && s.data.group.quorum.Leader() == s }

// role is the server's own opinion. One that was dropped goes on as the learner that it last was.
func (s *server) role() string {
	if s.leads() {
		return "Leader"
	}
	return roleOf(s.data.learner)
}

func roleOf(learner bool) string {
	if learner {
		return "Learner"
	}
	return "Follower"
}

func podAt(address string) string {
	pod, _, _ := strings.Cut(address, ".")
	return pod
}
