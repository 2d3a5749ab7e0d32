package starrocksmodel

import (
	"errors"
	"time"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
)

// A backend is the process of one BE or CN container.
type backend struct {
	node
	disk *engines.Disk
}

// storage is what a backend keeps on its disk.
type storage struct {
	cluster  *cluster
	versions map[int]int // of each tablet that it has, by id
}

// launchBackend follows be_entrypoint.sh and cn_entrypoint.sh, which register the
// node at every start. So none can start while the frontends have no leader.
func launchBackend(n node) *backend {
	be := &backend{node: n, disk: n.container.Disk("/opt/starrocks/" + n.kind + "/storage")}
	be.begin(func() {
		be.poll(func(c *cluster, waited time.Duration) bool {
			if c != nil {
				_ = c.addBackends([]endpoint{{be.address, heartbeatPort}}, be.kind == "cn") // the script ignores errors too
				be.container.After(simulate.Between(be, 2*time.Second, 5*time.Second), be.start)
			} else if waited >= 60*time.Second {
				be.container.Exit(1, "Time out, abort!")
			}
			return c != nil
		})
	})
	return be
}

func (be *backend) start() {
	be.startedAt, be.backends[be.address] = time.Now(), be
	be.container.Changed()
	be.Changed(be.pod, "started")
	be.review()
}

func (be *backend) storage() *storage {
	s, _ := be.disk.State.(*storage)
	return s
}

// Listens is all that /api/health checks: it passes whether or not the backend is registered.
func (be *backend) Listens(port int) bool {
	return be.backends[be.address] == be && (port == heartbeatPort || port == bePort || port == beHTTPPort || port == brpcPort)
}

func (be *backend) Connect(int, string, string) (engines.Session, error) {
	return nil, errors.New("a StarRocks backend does not speak the MySQL protocol")
}

// Terminate follows the trap in cn_entrypoint.sh: once a compute node has stopped, it drops itself.
func (be *backend) Terminate() {
	if be.kind != "cn" {
		be.node.Terminate()
		return
	}
	be.container.After(simulate.Between(be, time.Second, 4*time.Second), func() {
		be.Exited()
		be.poll(func(c *cluster, _ time.Duration) bool {
			if c != nil {
				_ = c.dropComputeNodes([]endpoint{{be.address, heartbeatPort}}) // the script only asks that it be gone
				be.container.Exit(143, "")
			}
			return c != nil
		})
	})
}

func (be *backend) Exited() {
	if be.backends[be.address] == be {
		delete(be.backends, be.address)
		be.Changed(be.pod, "exited")
		be.review()
	}
}
