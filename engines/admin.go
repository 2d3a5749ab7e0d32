package engines

import (
	"context"
	"database/sql/driver"

	"github.com/driftsim/driftsim/model"
)

// An Admin manages one kind of database. It keeps no state between calls, bounds
// each of them, and may be asked the same thing again after a crash. Its errors
// go into status, so they read as the reason for a wait.
type Admin interface {
	// Observe returns the database's own view of its members.
	Observe(context.Context, *Site) (View, error)
	// Repair takes the next step in whatever the database cannot do for itself,
	// such as a failover. It is called when a view says NeedsRepair, and the site is known to be current.
	Repair(context.Context, *Site) error
	// Join takes the next step towards making an instance a full member.
	Join(ctx context.Context, site *Site, instance string) error
	// MinSize returns the fewest instances of a component that can hold the
	// users' data, and what needs that many.
	MinSize(ctx context.Context, site *Site, component string) (n int, why string, err error)
	// CheckStop returns nil if the instance can go down without costing a quorum.
	CheckStop(ctx context.Context, site *Site, instance string) error
	// Switchover makes the instance the leader. The old leader may restart.
	Switchover(ctx context.Context, site *Site, instance string) error
	// Leave takes the next safe step towards removing an instance from the
	// membership, its data first. It has left once Observe no longer lists it.
	Leave(ctx context.Context, site *Site, instance string) error
}

// Access is an operator's way to its databases.
type Access struct {
	// Connector is nil for real connections.
	Connector Connector
	Exec      Exec
}

// A Connector turns a go-sql-driver/mysql DSN into a database/sql connector.
type Connector func(dsn string) (driver.Connector, error)

// Exec runs a command in a pod's container, as kubectl exec does, and returns its output.
type Exec func(ctx context.Context, namespace, pod, container string, command ...string) (string, error)

// A Site is a cluster as Kubernetes sees it.
type Site struct {
	// Cluster's Status.ClusterID, once set, is the only database to believe.
	Cluster   *model.Cluster
	Password  string
	Instances []Instance
}

// An Instance is one that is wanted, or has a pod or a claim.
type Instance struct {
	Name, Component string
	// Up means that its pod is ready and not terminating.
	Up bool
	// Rebuilding means that it is to leave, and return with empty volumes.
	Rebuilding bool
	// Leaving means that it has begun to leave, which is never called off.
	Leaving bool
	// Newcomer holds until a view has shown it alive. A driver that makes it a
	// full member only after that can tell it from a member that has lost its disk.
	Newcomer bool
	// HasDisk means that it has a volume, which a process may have written to.
	HasDisk bool
}

// Instance returns the named instance. If there is none, only Name is set.
func (s *Site) Instance(name string) Instance {
	for _, in := range s.Instances {
		if in.Name == name {
			return in
		}
	}
	return Instance{Name: name}
}

// A View is what a database says of itself.
type View struct {
	ClusterID string
	// Members leaves out any node that is not an instance of the cluster.
	Members []Member
	// Problem is what is wrong with the database although all those members are alive, such as lost data.
	Problem string

	// These two are good even with an error from Observe.

	// Roles has what each instance that answered says it is.
	Roles       map[string]string
	NeedsRepair bool
}

// Add adds the member at an address. One that is no instance only counts, as a problem, when it is dead.
func (v *View) Add(m Member, address string) {
	if m.Instance != "" {
		v.Members = append(v.Members, m)
	} else if !m.Alive {
		v.Problem = address + ", which is no instance of this cluster, is registered and not alive"
	}
}

// A Member is an instance that the database has registered.
type Member struct {
	Instance string
	Leader   bool
	Alive    bool
	// Joining means that it needs [Admin.Join] again to be a full member.
	Joining bool
	// Draining means that its Shards are being moved to other members.
	Draining bool
	Shards   int
	// Problem says why it does not count as alive.
	Problem string
}
