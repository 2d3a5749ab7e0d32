package ownengine

import (
	"errors"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
	"github.com/driftsim/driftsim/model"
)

const port = 2379

var errOnlyHTTP = errors.New("the store speaks only HTTP")

// A store is the one database in its world. The first process ever started founds it.
type store struct {
	engines.World
	namespace  string
	quorum     simulate.Quorum[*server]
	heartbeats simulate.Heartbeats
	members    []*member                // the registry, which only requests change
	servers    map[string]*server       // the running processes, by pod
	disks      map[string]*engines.Disk // each State is the number of rows on it, or nil
	rows       int                      // those acknowledged
}

type member struct {
	simulate.Liveness
	pod   string
	voter bool // it has caught up once
}

// New is the [engines.Model] of the store. It serves the containers whose command is "store".
func New(w engines.World) engines.Simulation {
	s := &store{World: w, servers: map[string]*server{}, disks: map[string]*engines.Disk{}}
	s.heartbeats = simulate.Heartbeats{World: w, Period: 2 * time.Second, Retries: 3, Round: s.heartbeat}
	s.quorum = simulate.Quorum[*server]{
		World: w, Voters: s.voters, ElectionTimeout: time.Second, Patience: 2 * time.Second, Lead: s.lead,
		Elected:  func(leader *server) { s.changed(leader.pod, "is the leader") },
		Abdicate: func(leader *server) { leader.Container.Exit(1, "lost the quorum") },
	}
	return s
}

func (s *store) Launch(c engines.Container) engines.Process {
	if !slices.Equal(c.Command(), []string{"store"}) {
		return nil
	}
	p := &server{Peer: simulate.Peer{Container: c}, store: s, pod: c.Pod().Name, disk: c.Disk("/data")}
	if s.members == nil {
		s.namespace, s.members, p.disk.State = c.Pod().Namespace, []*member{{pod: p.pod, voter: true}}, 0
	}
	s.servers[p.pod], s.disks[p.pod] = p, p.disk
	s.changed(p.pod, "started")
	return p
}

func (s *store) Review() { s.quorum.Review() }

func (s *store) changed(subject, what string) {
	s.Changed(subject, what)
	s.Review()
}

func (s *store) voters() (voters []*server) {
	for _, m := range s.members {
		if p := s.servers[m.pod]; m.voter && p != nil && p.disk.State != nil {
			voters = append(voters, p)
		} else if m.voter {
			voters = append(voters, nil) // it counts until it is removed
		}
	}
	return voters
}

func (s *store) lead() {
	s.heartbeats.Wake()
	for _, m := range s.members {
		if p := s.servers[m.pod]; p != nil && (!m.voter || p.disk.State != s.rows) {
			s.quorum.CatchUp(p, func() {
				p.disk.State, m.voter = s.rows, true
				s.changed(p.pod, "caught up")
			})
		}
	}
}

func (s *store) heartbeat() {
	for _, m := range s.members {
		p := s.servers[m.pod]
		if s.quorum.Working() && s.heartbeats.Record(&m.Liveness, p != nil && s.quorum.Reaches(p.Container)) {
			s.Changed(m.pod, "changed its liveness")
		}
	}
}

func (s *store) Write(_, _ string) error {
	if !s.quorum.Working() {
		return errors.New("no leader")
	}
	s.rows++
	s.commit("keys", "written")
	return nil
}

func (s *store) commit(subject, what string) {
	up, _ := s.quorum.Up()
	for _, p := range up {
		p.disk.State = s.rows
	}
	s.changed(subject, what)
}

func (s *store) Read(_, _ string) []model.Read {
	if !s.quorum.Working() {
		return []model.Read{{Table: "keys", Written: s.rows, Error: "no leader"}}
	}
	return []model.Read{{Table: "keys", Written: s.rows, Rows: s.quorum.Leader().Position()}}
}

// Databases is the ground truth, by which the invariants judge.
func (s *store) Databases() []model.Database {
	var members []model.Member
	up, need := s.quorum.Up()
	log, disks := model.Group{Name: "the log", Quorum: need, Lost: s.rows > 0}, 0
	for _, p := range up {
		log.Up = append(log.Up, p.pod)
	}
	for _, pod := range slices.Sorted(maps.Keys(s.disks)) {
		m, p := simulate.First(s.members, func(m *member) bool { return m.pod == pod }), s.servers[pod]
		log.Lost = log.Lost && s.disks[pod].State != s.rows
		if m != nil && m.voter {
			if log.Members = append(log.Members, pod); s.disks[pod].State != nil {
				disks++
			}
		}
		if m != nil || p != nil {
			members = append(members, model.Member{Pod: pod, Role: "member", Registered: m != nil, Alive: m != nil && m.Alive,
				Running: p != nil, Writable: p == s.quorum.Leader() && s.quorum.Working()})
		}
	}
	log.Stranded = disks < need
	return []model.Database{{Namespace: s.namespace, Name: "store", Engine: "the store", Members: members, Groups: []model.Group{log}}}
}

// A server is the process of one container.
type server struct {
	simulate.Peer
	*store
	pod  string
	disk *engines.Disk
}

func (p *server) Position() int       { return p.disk.State.(int) }
func (p *server) Listens(at int) bool { return at == port }
func (p *server) Terminate()          { p.Container.Exit(0, "") }

func (p *server) Exec(_ []string, done func(string, error))            { done("", errOnlyHTTP) }
func (p *server) Connect(int, string, string) (engines.Session, error) { return nil, errOnlyHTTP }

func (p *server) Exited() {
	if delete(p.servers, p.pod); p.quorum.Leader() == p {
		p.quorum.Depose()
	}
	p.changed(p.pod, "exited")
}

// Respond serves PUT and DELETE of /members/POD. Any other request lists the members.
func (p *server) Respond(_ int, r *http.Request) (int, string, error) {
	pod, before := path.Base(r.URL.Path), p.members
	others := slices.DeleteFunc(slices.Clone(before), func(m *member) bool { return m.pod == pod })
	switch {
	case !p.quorum.Working() || !p.quorum.Reaches(p.Container):
		return http.StatusServiceUnavailable, "no leader", nil
	case r.Method == http.MethodPut && len(others) == len(before) && p.servers[pod] != nil:
		p.members = append(p.members, &member{pod: pod})
		p.changed(pod, "added")
	case r.Method == http.MethodDelete:
		if p.members = others; !p.quorum.Working() {
			p.members = before
			return http.StatusConflict, "the others have no quorum", nil
		}
		if p.quorum.Leader().pod == pod {
			p.quorum.Depose()
		}
		p.commit(pod, "removed")
	}
	var pods []string
	for _, m := range p.members {
		pods = append(pods, m.pod)
	}
	return http.StatusOK, strings.Join(pods, "\n"), nil
}
