package engines

import (
	"errors"
	"math/rand/v2"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
)

// A Model makes the [Simulation] of one kind of database for each new world.
//
// Everything that it makes runs in the world's event loop: it needs no locks,
// starts no goroutines, never blocks, and never acts in map order.
type Model func(World) Simulation

// A Simulation is all the databases of one kind in one world.
type Simulation interface {
	// Launch does what the image's entrypoint does. It returns nil for a
	// container that is not of this engine.
	Launch(Container) Process
	// Review is called when a container's Side may have changed.
	Review()
	// Databases returns the ground truth, in a stable order.
	Databases() []model.Database
	// Write and Read are a client of the named database. The first Write
	// creates its tables. A Write that fails may have written to some of them.
	Write(namespace, database string) error
	Read(namespace, database string) []model.Read
}

// World is what a model may use of the cluster around it.
type World interface {
	// After runs f after d. The world is not at rest while it is pending, so a
	// model schedules the next thing that will change, never a steady tick.
	After(d time.Duration, f func()) (stop func())
	Rand() *rand.Rand
	// Dial returns the process that a client finds behind a Service name, a pod's
	// DNS name or a pod IP. The error is a *net.DNSError if the name is unknown.
	Dial(namespace, host string, port int) (Process, error)
	// Services returns those of a namespace, by name. They must not be changed.
	Services(namespace string) []*corev1.Service
	// Owner returns the name of the last in a pod's chain of owners, or "" if it has none.
	Owner(*corev1.Pod) string
	// Changed adds a line to the trace. Call it whenever [Simulation.Databases]
	// would give a new answer.
	Changed(subject, what string)
}

// A Container is one run of a container, from its start to its exit.
type Container interface {
	Pod() *corev1.Pod
	// Command is the command and its arguments, with $(VAR) expanded.
	Command() []string
	Getenv(name string) string
	// Image is the one that it was started from.
	Image() string
	// File returns the content of a file that is mounted from a ConfigMap, or "".
	File(path string) string
	// Hostname is the output of hostname -f.
	Hostname() string
	// Disk returns the storage that holds path. Unless that is on a volume, it
	// ends with this run.
	Disk(path string) *Disk
	// Side is empty unless a partition has cut the container off. Members reach
	// each other only if they are on the same side.
	Side() string
	// Dial is [World.Dial] from this side.
	Dial(host string, port int) (Process, error)
	// Lag is how much longer than usual it takes to apply what it has been sent.
	Lag() time.Duration
	// After runs f after d, unless the container has exited by then.
	After(d time.Duration, f func())
	// Changed tells the kubelet that a probe may now get another answer.
	Changed()
	// Exit ends the container, and calls its process's Exited.
	Exit(code int, message string)
}

// A Disk is storage that follows its volume from pod to pod.
type Disk struct {
	// State belongs to the model. It is nil on an empty disk, and on a destroyed one.
	State any
}

// A Process is what runs in a container.
type Process interface {
	// Listens answers TCP and HTTP probes, and Dial.
	Listens(port int) bool
	// Exec runs a hook, an exec probe or a pod exec. A command that hangs never calls done.
	Exec(command []string, done func(output string, err error))
	// Connect opens a SQL session on a port that the process listens on.
	Connect(port int, user, password string) (Session, error)
	// Terminate is SIGTERM. Unless the process exits, it is killed when its grace period ends.
	Terminate()
	// Exited tells the process that it is dead, for whatever reason.
	Exited()
}

// A Session answers the statements of one connection.
type Session func(statement string) (Rows, error)

// ErrNoAnswer leaves the caller of a [Session] or of Connect waiting until its deadline.
var ErrNoAnswer = errors.New("the server does not answer")

// Rows is a result set in the text protocol.
type Rows struct {
	Columns []string
	// Values holds a value for each column of each row, with [Null] for NULL.
	Values [][]string
}

// Null stands for SQL's NULL in [Rows].
const Null = "\x00NULL"
