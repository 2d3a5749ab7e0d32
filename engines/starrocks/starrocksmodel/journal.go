package starrocksmodel

import (
	"errors"
	"slices"
	"time"

	"github.com/driftsim/driftsim/engines/simulate"
)

// A leader without a quorum tries to commit three times, and exits (BDBJEJournal).
const quorumPatience = 30 * time.Second

// journal is the state of the BDB JE replication group.
type journal struct {
	quorum       simulate.Quorum[*frontend]
	position     int // of the last record written
	acknowledged int // of the last that a quorum has
}

func (c *cluster) newQuorum() simulate.Quorum[*frontend] {
	return simulate.Quorum[*frontend]{
		World: c.World, Voters: c.voters,
		ElectionTimeout: time.Second, Elected: c.elected, Lead: c.lead,
		Patience: quorumPatience, Abdicate: func(leader *frontend) { leader.container.Exit(255, "write bdb failed. will exit.") },
	}
}

// voters counts a dead one until it is dropped.
func (c *cluster) voters() []*frontend {
	voters := make([]*frontend, 0, len(c.frontends))
	for _, f := range c.frontends {
		if f.votes() {
			voters = append(voters, c.process(f))
		}
	}
	return voters
}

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
	if up, need := c.quorum.Up(); len(up) >= need {
		c.acknowledged = c.position
	}
	c.Changed(subject, what)
	c.quorum.Review()
}

func (c *cluster) elected(leader *frontend) {
	leader.serve()
	c.commit(leader.pod, "is the leader")
}

func (c *cluster) lead() {
	for _, f := range c.frontends {
		c.catchUp(f)
	}
	c.wakeDaemons()
}

func (c *cluster) depose() {
	c.quorum.Depose()
	for _, f := range c.frontends {
		f.unstable = false
	}
}

// transfer hands the lead to the first of the named voters that runs. A leader
// that loses its role exits (StateChangeExecutor).
func (c *cluster) transfer(names []string) error {
	up, _ := c.quorum.Up()
	next := simulate.First(up, func(fe *frontend) bool { return slices.Contains(names, fe.meta.name) })
	if next == nil {
		return errors.New("MasterTransferFailureException: no candidate became current")
	}
	if next != c.quorum.Leader() {
		c.quorum.Leader().container.Exit(255, "transfer FE type from LEADER to UNKNOWN. exit")
		c.quorum.Crown(next)
	}
	return nil
}

// catchUp replays the journal on a frontend that was cut off or has just started. Only then do its ports open.
func (c *cluster) catchUp(f *frontendEntry) {
	fe := c.process(f)
	if fe == nil || fe.ready && fe.meta.position == c.position {
		return
	}
	c.quorum.CatchUp(fe, func() {
		if slices.Contains(c.frontends, f) {
			f.joined = true
			fe.serve()
			c.commit(fe.pod, "caught up")
		}
	})
}
