package mysqlmodel

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
	"github.com/driftsim/driftsim/model"
)

const table = "demo.replicated"

// poolSize is how many connections the client has to a server. Once each waits for a commit, it sends no more.
const poolSize = 4

// Write adds a row through the Service.
func (s *simulation) Write(namespace, name string) error {
	srv, err := s.find(namespace, name).reach()
	if err != nil {
		return err
	}
	if srv.waiting.size() >= poolSize {
		return engines.ErrNoAnswer
	}
	return srv.insert(srv.binlog.size()+1, false)
}

// Read counts only the rows that were acknowledged, so that no other can stand in for one.
func (s *simulation) Read(namespace, name string) []model.Read {
	d := s.find(namespace, name)
	if len(d.acknowledged) == 0 {
		return nil
	}
	srv, err := d.reach()
	read := model.Read{Table: table, Written: d.acknowledged.size(), Error: simulate.ClientError(err, d.client.Host(), port)}
	if err == nil {
		read.Rows = read.Written - d.acknowledged.minus(srv.executed()).size()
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
