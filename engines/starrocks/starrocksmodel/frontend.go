package starrocksmodel

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
)

// A frontend is the process of one FE container.
type frontend struct {
	node
	simulate.Peer
	disk *engines.Disk
	// meta is set once it has opened its journal, and takes part in the group.
	meta *meta
	// ready means that its ports are open. They stay open whatever happens next.
	ready   bool
	onReady func() // a hook that waits for that
}

// meta is what a frontend keeps on its disk.
type meta struct {
	cluster  *cluster
	name     string
	position int          // the last journal record that it has
	view     []membership // the frontends, as of that record
}

func (fe *frontend) Position() int { return fe.meta.position }

func launchFrontend(n node, script func(*frontend)) *frontend {
	fe := &frontend{node: n, Peer: simulate.Peer{Container: n.container}, disk: n.container.Disk("/opt/starrocks/fe/meta")}
	fe.begin(func() { script(fe) })
	return fe
}

// entrypoint follows fe_entrypoint.sh.
func (fe *frontend) entrypoint() {
	if fe.disk.State != nil {
		fe.boot("")
		return
	}
	fe.poll(func(c *cluster, waited time.Duration) bool {
		switch {
		case c != nil:
			_ = c.addFrontend(fe.address, editLogPort, false) // the script ignores errors too
			if c.frontendAt(fe.address) != nil {
				fe.boot(c.quorum.Leader().address)
				return true
			}
		case waited >= 30*time.Second && strings.HasSuffix(fe.pod, "-0"):
			fe.boot("")
			return true
		}
		if waited >= 120*time.Second {
			fe.container.Exit(1, "Timed out, abort!")
		}
		return false
	})
}

// boot follows NodeMgr.getClusterIdAndRoleOnStartup. Metadata on the disk overrides the helper.
func (fe *frontend) boot(helper string) {
	fe.container.After(simulate.Between(fe, 6*time.Second, 12*time.Second), func() {
		fe.startedAt = time.Now()
		switch stored, _ := fe.disk.State.(*meta); {
		case stored != nil && stored.cluster.frontendNamed(stored.name) == nil:
			fe.container.Exit(255, "current node is not added to the cluster, will exit")
		case stored != nil:
			fe.open(stored)
		case helper != "":
			fe.askHelper(helper)
		default:
			c := fe.found()
			fe.Changed(fe.pod, "founded cluster "+strconv.Itoa(c.id))
			fe.open(&meta{cluster: c, name: c.frontends[0].name})
		}
	})
}

// askHelper goes on for ever, until the helper has heard that this node was added.
func (fe *frontend) askHelper(helper string) {
	if peer, err := asFrontend(fe.container.Dial(helper, feHTTPPort)); err == nil {
		if i := slices.IndexFunc(peer.meta.view, func(m membership) bool { return m.host == fe.address }); i >= 0 {
			fe.open(&meta{cluster: peer.meta.cluster, name: peer.meta.view[i].name})
			return
		}
	}
	fe.container.After(5*time.Second, func() { fe.askHelper(helper) })
}

func (fe *frontend) open(m *meta) {
	if fe.disk.State = m; !slices.Contains(m.cluster.metaDisks, fe.disk) {
		m.cluster.metaDisks = append(m.cluster.metaDisks, fe.disk)
	}
	fe.meta, fe.frontends[fe.address] = m, fe
	fe.Changed(fe.pod, "opened its journal")
	fe.review()
}

func (fe *frontend) serve() {
	if !fe.ready {
		fe.ready = true
		if fe.container.Changed(); fe.onReady != nil {
			fe.container.After(time.Second, fe.onReady)
		}
	}
}

// Listens is all that /api/health checks: it passes with no leader, after a drop and in a split brain.
func (fe *frontend) Listens(port int) bool {
	return fe.ready && (port == queryPort || port == feHTTPPort || port == feRPCPort) || fe.meta != nil && port == editLogPort
}

func (fe *frontend) Exited() {
	if fe.meta == nil {
		return
	}
	delete(fe.frontends, fe.address)
	if c := fe.meta.cluster; c.quorum.Leader() == fe {
		c.depose()
	}
	fe.Changed(fe.pod, "exited")
	fe.review()
}

// Exec adds two commands to those of any node: BDB JE's DbGroupAdmin, and the hook of KubeBlocks' add-on.
func (fe *frontend) Exec(command []string, done func(string, error)) {
	switch {
	case slices.Contains(command, "-transferMaster"):
		c, err := fe.forward()
		if err == nil {
			err = c.transfer(strings.Split(flagValue(command, "-force"), ","))
		}
		fe.container.After(time.Second, func() { done("", err) })
	case slices.ContainsFunc(command, func(word string) bool { return strings.HasSuffix(word, "fe-post-start.sh") }):
		fe.postStart(func() { done("", nil) })
	default:
		fe.node.Exec(command, done)
	}
}

// postStart follows fe-post-start.sh: on ordinal 0 it waits without limit for
// the frontend to answer, and sets root's password if that is still empty.
func (fe *frontend) postStart(done func()) {
	if !strings.HasSuffix(fe.pod, "-0") {
		done()
		return
	}
	fe.onReady = func() {
		if c, err := fe.forward(); err == nil && c.password == "" {
			c.setPassword(fe.container.Getenv("MYSQL_PWD"))
		}
		done()
	}
	if fe.ready {
		fe.onReady()
	}
}

func (fe *frontend) authenticate(user, password string) error {
	return simulate.Authenticate(user, password, fe.meta.cluster.password)
}

// forward returns the cluster if this frontend can get a statement to a working
// leader. LeaderOpExecutor waits minutes for one that is gone.
func (fe *frontend) forward() (*cluster, error) {
	switch {
	case fe.meta == nil:
	case fe.meta.cluster.frontendNamed(fe.meta.name) == nil:
		return nil, refuse("Internal error processing forward")
	case fe.meta.cluster.quorum.Working() && fe.meta.cluster.reaches(&fe.node):
		return fe.meta.cluster, nil
	}
	return nil, engines.ErrNoAnswer
}
