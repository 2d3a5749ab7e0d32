package starrocksmodel

import (
	"errors"
	"slices"
	"time"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
	"github.com/driftsim/driftsim/engines/voters"
)

// A leader without a quorum tries to commit three times, and exits (BDBJEJournal).
const quorumPatience = 30 * time.Second

// journal is the state of the BDB JE replication group.
type journal struct {
	leader       *frontend
	position     int // of the last record written
	acknowledged int // of the last that a quorum has
	election     simulate.Alarm
	abdication   simulate.Alarm
}

// quorum returns the voters that can commit or elect together, and how many
// that takes. A dead voter counts until it is dropped.
func (c *cluster) quorum() (up []*frontend, need int) {
	voting := 0
	for _, f := range c.frontends {
		if f.votes() {
			if voting++; c.process(f) != nil {
				up = append(up, c.process(f))
			}
		}
	}
	return simulate.Together(up, c.leader, func(fe *frontend) engines.Container { return fe.container }), voters.Majority(voting)
}

func (c *cluster) quorate() bool {
	up, need := c.quorum()
	return len(up) >= need
}

// working reports whether the cluster can commit.
func (c *cluster) working() bool { return c.leader != nil && c.quorate() }

// commit journals a change that has been made to c.
func (c *cluster) commit(subject, what string) {
	c.position++
	view := make([]membership, len(c.frontends))
	for i, f := range c.frontends {
		view[i] = f.membership
	}
	for _, f := range c.frontends {
		if fe := c.process(f); fe != nil && c.reaches(&fe.node) && (f.votes() || fe.ready) {
			fe.meta.position, fe.meta.view = c.position, view
		}
	}
	if c.quorate() {
		c.acknowledged = c.position
	}
	c.Changed(subject, what)
	c.review()
}

// review starts whatever the state of the group now calls for.
func (c *cluster) review() {
	switch quorate := c.quorate(); {
	case c.leader == nil && quorate:
		c.election.Set(c, simulate.Between(c, time.Second, 3*time.Second), c.elect)
	case c.leader == nil:
		c.election.Cancel()
	case !quorate:
		c.abdication.Set(c, quorumPatience, func() { c.leader.container.Exit(255, "write bdb failed. will exit.") })
	default:
		c.abdication.Cancel()
		for _, f := range c.frontends {
			c.catchUp(f)
		}
		c.wakeDaemons()
	}
}

func (c *cluster) elect() {
	up, _ := c.quorum()
	c.crown(simulate.Elect(c, up, func(fe *frontend) int { return fe.meta.position }))
}

func (c *cluster) crown(fe *frontend) {
	c.election.Cancel()
	c.leader = fe
	fe.serve()
	c.commit(fe.pod, "is the leader")
}

func (c *cluster) depose() {
	c.leader = nil
	c.abdication.Cancel()
	for _, f := range c.frontends {
		f.unstable = false
	}
}

// transfer hands the lead to the first of the named voters that runs. A leader
// that loses its role exits (StateChangeExecutor).
func (c *cluster) transfer(names []string) error {
	up, _ := c.quorum()
	next := simulate.First(up, func(fe *frontend) bool { return slices.Contains(names, fe.meta.name) })
	if next == nil {
		return errors.New("MasterTransferFailureException: no candidate became current")
	}
	if next != c.leader {
		c.leader.container.Exit(255, "transfer FE type from LEADER to UNKNOWN. exit")
		c.crown(next)
	}
	return nil
}

// catchUp replays the journal on a frontend that was cut off or has just started. Only then do its ports open.
func (c *cluster) catchUp(f *frontendEntry) {
	fe := c.process(f)
	if fe == nil || fe.ready && fe.meta.position == c.position || fe.catchingUp || !c.reaches(&fe.node) {
		return
	}
	fe.catchingUp = true
	fe.container.After(simulate.Between(c, time.Second, 6*time.Second)+fe.container.Lag(), func() {
		if fe.catchingUp = false; c.working() && c.reaches(&fe.node) && slices.Contains(c.frontends, f) {
			f.joined = true
			fe.serve()
			c.commit(fe.pod, "caught up")
		}
	})
}
