package apecloudmysqlmodel

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/engines/simulate"
)

const electionTimeout = time.Second // consensus_election_timeout, as the add-on sets it

// A group is one consensus log, and its membership as of the last entry.
type group struct {
	*deployment
	id, lastID int
	peers      []*peer
	quorum     simulate.Quorum[*server]
	term       int
	index      int // of the last entry
	rows       int
	written    int // the rows that its client was told are safe
}

type peer struct {
	address string
	id      int
	learner bool
}

// found makes a group of one.
func (s *server) found() *group {
	g := &group{deployment: s.deployment, id: len(s.groups) + 1, peers: []*peer{{address: s.address, id: 1}}, lastID: 1}
	g.quorum = simulate.Quorum[*server]{
		World: s.World, Voters: g.voters,
		ElectionTimeout: electionTimeout, Elected: g.elected, Lead: g.catchUp,
		Patience: 2 * electionTimeout, Abdicate: g.stepDown,
	}
	s.groups = append(s.groups, g)
	return g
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
	if s := g.server(p); s != nil && g.quorum.Reaches(s.Container) {
		return s
	}
	return nil
}

func (g *group) voters() []*server {
	voters := make([]*server, 0, len(g.peers))
	for _, p := range g.peers {
		if !p.learner {
			voters = append(voters, g.server(p))
		}
	}
	return voters
}

// commit appends an entry for a change that has been made to g.
func (g *group) commit(subject, what string) {
	g.index++
	for _, p := range g.peers {
		if s := g.connected(p); s != nil && (!p.learner || s.data.index == g.index-1) {
			g.replicate(p, s)
		}
	}
	g.Changed(subject, what)
	g.quorum.Review()
}

func (g *group) replicate(p *peer, to *server) {
	*to.data = data{pod: to.pod, password: g.quorum.Leader().data.password, group: g, index: g.index, term: g.term, rows: g.rows, learner: p.learner}
}

func (g *group) elected(leader *server) {
	g.term++
	g.commit(leader.pod, "is the leader")
}

func (g *group) stepDown(leader *server) {
	g.Changed(leader.pod, "stepped down")
	g.quorum.Depose()
	g.quorum.Review()
}

// catchUp sends the log to each member that is behind, or that has an empty disk.
func (g *group) catchUp() {
	for _, p := range g.peers {
		s := g.servers[p.address]
		if s == nil || s.data.group != nil && (s.data.group != g || s.data.index == g.index) {
			continue
		}
		g.quorum.CatchUp(s, func() {
			if slices.Contains(g.peers, p) {
				g.replicate(p, s)
				g.Changed(s.pod, "caught up")
				g.quorum.Review()
			}
		})
	}
}

// change runs one of dbms_consensus' procedures, which has been sent to the working leader.
func (g *group) change(procedure, address string) error {
	p := g.peerAt(address)
	current := p != nil && g.connected(p) != nil && g.server(p).data.index == g.index
	switch {
	case procedure == "add_learner" && p == nil:
		g.lastID++
		g.peers = append(g.peers, &peer{address: address, id: g.lastID, learner: true})
		g.simulation.unite()
	case procedure == "add_learner":
		return refuse("%s is a member already", address)
	case p == nil:
		return refuse("%s is not a member", address)
	case procedure == "upgrade_learner" && p.learner && current:
		p.learner = false
	case procedure == "downgrade_follower" && !p.learner && g.server(p) != g.quorum.Leader():
		p.learner = true
	case procedure == "drop_learner" && p.learner:
		g.peers = slices.DeleteFunc(g.peers, func(other *peer) bool { return other == p })
	case procedure == "change_leader" && !p.learner && current:
		g.quorum.Crown(g.server(p))
		return nil
	default:
		return refuse("%s does not apply to %s, which is a %s that is up to date: %t", procedure, address, g.roleOf(p), current)
	}
	g.commit(podAt(address), procedure)
	return nil
}

func (g *group) roleOf(p *peer) string {
	if g.quorum.Leader() != nil && g.server(p) == g.quorum.Leader() {
		return "Leader"
	}
	return roleOf(p.learner)
}
