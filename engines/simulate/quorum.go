package simulate

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/voters"
)

// A Peer is embedded in each process that may belong to a [Quorum].
type Peer struct {
	Container  engines.Container
	catchingUp bool
}

func (p *Peer) peer() *Peer { return p } //nolint:unused // called through the Process constraint

// A Process is a pointer to a struct that embeds [Peer].
type Process interface {
	comparable
	peer() *Peer
	// Position is that of the last log entry on its disk.
	Position() int
}

// A Quorum is a group that has a leader while a majority of its voters run and
// reach each other, as under Raft or Paxos. The model keeps the membership and
// the log. It sets every field, and calls [Quorum.Review] when either has changed,
// when a process starts or exits, and from [engines.Simulation.Review].
type Quorum[P Process] struct {
	World engines.World
	// Voters returns a new slice with the process of each voter, and nil for each that does not run.
	Voters func() []P

	// An election takes from one to three times ElectionTimeout. A voter with the newest log wins.
	ElectionTimeout time.Duration
	// Elected is told of a new leader. It must lead to a Review, as a commit does.
	Elected func(leader P)
	// Lead starts a leader's work, such as [Quorum.CatchUp]. Each Review calls it while the group is working.
	Lead func()

	// Abdicate is called once a leader has been without a majority for Patience.
	// It must lead to [Quorum.Depose] and a Review, as the leader's exit does.
	Abdicate func(leader P)
	Patience time.Duration

	leader               P
	election, abdication Alarm
}

// Leader returns the process that believes that it leads, or nil.
func (q *Quorum[P]) Leader() P { return q.leader }

// Working reports whether the group can commit: it has a leader, with a majority.
func (q *Quorum[P]) Working() bool { return exists(q.leader) && q.quorate() }

// Reaches reports whether there is a leader, and no partition between it and the container.
func (q *Quorum[P]) Reaches(c engines.Container) bool {
	return exists(q.leader) && c.Side() == side(q.leader)
}

// Up returns the voters that can commit or elect together, and how many that takes.
// They are those on the leader's side of any partition or, with no leader, on the side that has the most.
func (q *Quorum[P]) Up() (up []P, need int) {
	up = q.Voters()
	need = voters.Majority(len(up))
	up = slices.DeleteFunc(up, func(p P) bool { return !exists(p) })
	chosen := q.decidingSide(up)
	return slices.DeleteFunc(up, func(p P) bool { return side(p) != chosen }), need
}

func (q *Quorum[P]) decidingSide(running []P) (chosen string) {
	if exists(q.leader) {
		return side(q.leader)
	}
	most := 0
	for _, p := range running {
		own, n := side(p), 0
		for _, other := range running {
			if side(other) == own {
				n++
			}
		}
		if n > most {
			chosen, most = own, n
		}
	}
	return chosen
}

func (q *Quorum[P]) quorate() bool {
	up, need := q.Up()
	return len(up) >= need
}

// Review starts whatever the state of the group now calls for.
func (q *Quorum[P]) Review() {
	switch led, quorate := exists(q.leader), q.quorate(); {
	case !led && quorate:
		q.election.Set(q.World, Between(q.World, q.ElectionTimeout, 3*q.ElectionTimeout), q.elect)
	case !led:
		q.election.Cancel()
	case !quorate:
		q.abdication.Set(q.World, q.Patience, func() { q.Abdicate(q.leader) })
	default:
		q.abdication.Cancel()
		q.Lead()
	}
}

func (q *Quorum[P]) elect() {
	up, _ := q.Up()
	newest := slices.MaxFunc(up, func(a, b P) int { return a.Position() - b.Position() }).Position()
	up = slices.DeleteFunc(up, func(p P) bool { return p.Position() < newest })
	q.Crown(up[q.World.Rand().IntN(len(up))])
}

// Crown makes a voter the leader with no election, as a switchover does.
func (q *Quorum[P]) Crown(p P) {
	q.election.Cancel()
	q.leader = p
	q.Elected(p)
}

// Depose leaves the group with no leader. Call it when the leader exits or steps down.
func (q *Quorum[P]) Depose() {
	q.leader = *new(P)
	q.abdication.Cancel()
}

// CatchUp sends the log to a process that is behind, unless that is under way or
// the leader cannot reach it. That takes one to six seconds and the container's
// lag. Then done is called, if the group is still working and still reaches the process.
func (q *Quorum[P]) CatchUp(p P, done func()) {
	peer := p.peer()
	if peer.catchingUp || !q.Reaches(peer.Container) {
		return
	}
	peer.catchingUp = true
	peer.Container.After(Between(q.World, time.Second, 6*time.Second)+peer.Container.Lag(), func() {
		if peer.catchingUp = false; q.Working() && q.Reaches(peer.Container) {
			done()
		}
	})
}

func exists[P Process](p P) bool { return p != *new(P) }

func side[P Process](p P) string { return p.peer().Container.Side() }
