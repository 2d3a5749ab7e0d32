package model

// A Snapshot is a world at one moment: what Kubernetes says, and what is true
// of the databases. It is plain data in a stable order, with no times or UIDs,
// so go-cmp compares two of them as they are.
type Snapshot struct {
	Nodes     []Node
	Volumes   []Volume
	Pods      []Pod
	Databases []Database
}

// A Node is a Kubernetes node.
type Node struct {
	Name, Zone    string
	Ready         bool
	Unschedulable bool
}

// A Volume is a PersistentVolumeClaim and what is behind it.
type Volume struct {
	Namespace, Claim string
	// Status is the STATUS column of kubectl: Pending, Bound or Terminating.
	Status string
	Size   string
	// Node is where the volume is attached, if anywhere.
	Node string
}

// A Pod is a row of kubectl get pods.
type Pod struct {
	Namespace, Name   string
	Node              string
	Ready, Containers int
	// Status is the STATUS column, such as Running, Init:0/1 or CrashLoopBackOff.
	Status   string
	Restarts int
	// Role is the value of [LabelRole].
	Role string
}

// Up reports whether the pod runs with every container ready.
func (p Pod) Up() bool { return p.Status == "Running" && p.Ready == p.Containers }

// A Database is the ground truth about one simulated database. Operators cannot see it.
type Database struct {
	// Name is the [LabelCluster] of its pods. Without one it is the name of
	// their topmost owner, or else their own with no ordinal.
	Namespace, Name string
	Engine          string
	// ClusterID is that of the cluster first founded, whose registry this is.
	ClusterID string
	// Members are the nodes that the database has registered, and the processes
	// that run without being registered.
	Members []Member
	Groups  []Group
	// Skew names a member that runs a version ahead of the engine's upgrade order, if one does.
	Skew string
}

// A Member is one node of a database.
type Member struct {
	// Pod is the name of the pod that runs it, or would.
	Pod string
	// Role is in the engine's words, in lower case: leader, follower, backend.
	Role string
	// Registered and Alive are what the database's own registry says.
	Registered, Alive bool
	// Running says whether the process really runs.
	Running bool
	// Writable says whether it would acknowledge a write as the leader.
	Writable bool
	// Lacks counts the acknowledged writes that a member has not applied, so that its clients
	// cannot see them. It is zero unless the member is Writable, or would be if its commits got through.
	Lacks    int
	Draining bool
	// ClusterID is the id on its disk, if it runs and has one.
	ClusterID string
	// Shards counts the pieces of data that the registry places on it.
	Shards int
	// Version and Parameters are what its process was started with, if it runs.
	Version    string
	Parameters map[string]string
}

// A Group is something that members replicate: a journal, or a shard of a table.
type Group struct {
	Name string
	// Table is empty for a journal.
	Table string
	// Copies is the number of copies that it is set to keep. Zero means one on
	// each instance of its members' component.
	Copies int
	// Internal marks the engine's own data, whose Copies an operator may change.
	Internal bool
	// Members names the pods registered as holding it, and Up those that could
	// acknowledge a write now. A write needs Quorum of them.
	Members, Up []string
	Quorum      int
	// Lost says that an acknowledged write is on no disk any more.
	Lost bool
	// Unreported says that it is Lost, and the database has yet to find out: it still lists a copy as good.
	Unreported bool
	// Stranded says that too few of its disks are left for it ever to commit
	// again, short of a forced recovery.
	Stranded bool
}

// A Read is the outcome of reading one table of the workload as a client would.
type Read struct {
	Table string
	// Rows is how many rows came back, and Written how many were acknowledged.
	Rows, Written int
	// Error is the database's error, in the words of its command-line client.
	Error string
}

// An Answer is a statement about a database's members, and what it returns.
type Answer struct {
	Statement string
	// Server is the pod that answered. If it is empty, each row is the answer of its own pod.
	Server  string
	Columns []string
	Rows    []Row
}

// A Row is the part of an [Answer] that is about one pod.
type Row struct {
	Pod    string
	Values []string
}

// OK reports whether the read returned every acknowledged row.
func (r Read) OK() bool { return r.Error == "" && r.Rows >= r.Written }

// Member returns the member of the named pod. If there is none, only Pod is set.
func (d *Database) Member(pod string) Member {
	for _, m := range d.Members {
		if m.Pod == pod {
			return m
		}
	}
	return Member{Pod: pod}
}
