package apecloudmysqlmodel

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
	"github.com/driftsim/driftsim/engines/voters"
)

const electionTimeout = time.Second // consensus_election_timeout, as the add-on sets it

// A group is one consensus log, and its membership as of the last entry.
type group struct {
	*deployment
	id, lastID int
	peers      []*peer
	leader     *server
	term       int
	index      int // of the last entry
	rows       int
	written    int // the rows that its client was told are safe
	election   simulate.Alarm
	stepDown   simulate.Alarm
}

type peer struct {
	address string
	id      int
	learner bool
}

func (g *group) peerAt(address string) *peer {
	return simulate.First(g.peers, func(p *peer) bool { return p.address == address })
}

// server returns the running member of this group that is the peer, or nil.
func (g *group) server(p *peer) *server {
	if s := g.servers[p.address]; s != nil && s.data.group == g {
		return s
	}
	return nil
}

// connected returns the server that is the peer, if the leader reaches it.
func (g *group) connected(p *peer) *server {
	if s := g.server(p); s != nil && g.reaches(s) {
		return s
	}
	return nil
}

func (g *group) reaches(s *server) bool {
	return g.leader != nil && s.container.Side() == g.leader.container.Side()
}

// quorum returns the voters that can commit or elect together, and how many that takes.
func (g *group) quorum() (up []*server, need int) {
	voting := 0
	for _, p := range g.peers {
		if p.learner {
			continue
		}
		if voting++; g.server(p) != nil {
			up = append(up, g.server(p))
		}
	}
	return simulate.Together(up, g.leader, func(s *server) engines.Container { return s.container }), voters.Majority(voting)
}

func (g *group) quorate() bool {
	up, need := g.quorum()
	return len(up) >= need
}

func (g *group) working() bool { return g.leader != nil && g.quorate() }

// commit appends an entry for a change that has been made to g.
func (g *group) commit(subject, what string) {
	g.index++
	for _, p := range g.peers {
		if s := g.connected(p); s != nil && (!p.learner || s.data.index == g.index-1) {
			g.replicate(p, s)
		}
	}
	g.Changed(subject, what)
	g.review()
}

func (g *group) replicate(p *peer, to *server) {
	*to.data = data{pod: to.pod, password: g.leader.data.password, group: g, index: g.index, term: g.term, rows: g.rows, learner: p.learner}
}

// review starts whatever the state of the group now calls for.
func (g *group) review() {
	switch quorate := g.quorate(); {
	case g.leader == nil && quorate:
		g.election.Set(g, simulate.Between(g, electionTimeout, 3*electionTimeout), func() {
			up, _ := g.quorum()
			g.crown(simulate.Elect(g, up, func(s *server) int { return s.data.index }))
		})
	case g.leader == nil:
		g.election.Cancel()
	case !quorate:
		g.stepDown.Set(g, 2*electionTimeout, func() {
			g.Changed(g.leader.pod, "stepped down")
			g.depose()
			g.review()
		})
	default:
		g.stepDown.Cancel()
		for _, p := range g.peers {
			g.catchUp(p)
		}
	}
}

func (g *group) crown(s *server) {
	g.leader, g.term = s, g.term+1
	g.commit(s.pod, "is the leader")
}

func (g *group) depose() {
	g.leader = nil
	g.stepDown.Cancel()
}

// catchUp sends the log to a member that is behind, or that has an empty disk.
func (g *group) catchUp(p *peer) {
	s := g.servers[p.address]
	if s == nil || s.catchingUp || !g.reaches(s) || s.data.group != nil && (s.data.group != g || s.data.index == g.index) {
		return
	}
	s.catchingUp = true
	s.container.After(simulate.Between(g, time.Second, 6*time.Second)+s.container.Lag(), func() {
		if s.catchingUp = false; g.working() && g.reaches(s) && slices.Contains(g.peers, p) {
			g.replicate(p, s)
			g.Changed(s.pod, "caught up")
			g.review()
		}
	})
}

// change runs one of dbms_consensus' procedures, which has been sent to the working leader.
func (g *group) change(procedure, address string) error {
	p := g.peerAt(address)
	current := p != nil && g.connected(p) != nil && g.server(p).data.index == g.index
	switch {
	case procedure == "add_learner" && p == nil:
		g.lastID++
		g.peers = append(g.peers, &peer{address: address, id: g.lastID, learner: true})
	case procedure == "add_learner":
		return refuse("%s is a member already", address)
	case p == nil:
		return refuse("%s is not a member", address)
	case procedure == "upgrade_learner" && p.learner && current:
		p.learner = false
	case procedure == "downgrade_follower" && !p.learner && g.server(p) != g.leader:
		p.learner = true
	case procedure == "drop_learner" && p.learner:
		g.peers = slices.DeleteFunc(g.peers, func(other *peer) bool { return other == p })
	case procedure == "change_leader" && !p.learner && current:
		g.crown(g.server(p))
		return nil
	default:
		return refuse("%s does not apply to %s, which is a %s that is up to date: %t", procedure, address, g.roleOf(p), current)
	}
	g.commit(podAt(address), procedure)
	return nil
}

func (g *group) roleOf(p *peer) string {
	if g.leader != nil && g.server(p) == g.leader {
		return "Leader"
	}
	return roleOf(p.learner)
}
