// Package host runs an operator's unmodified setup function against a world.
//
// The manager, the controllers and their handlers are controller-runtime's own.
// The host supplies the client, the cache, the work queues and the recorders,
// through which the event loop decides everything that could otherwise race.
package host

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/driftsim/driftsim/sim/internal/admission"
	"github.com/driftsim/driftsim/sim/internal/clients"
	"github.com/driftsim/driftsim/sim/internal/gap"
	"github.com/driftsim/driftsim/sim/internal/kube"
	"github.com/driftsim/driftsim/sim/internal/kubelet"
	"github.com/driftsim/driftsim/sim/internal/loop"
	restapi "github.com/driftsim/driftsim/sim/internal/rest"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// Actor begins the name of every actor that is part of the operator.
const Actor = "operator"

// A World is what an operator is hosted in.
type World struct {
	Loop    *loop.Loop
	Store   *store.Store
	Cluster *kube.Cluster
	Kubelet *kubelet.Kubelet
	Faults  *Faults
	Turns   *Turns
	// Life is the parent of each process's context.
	Life context.Context
	Gaps *gap.Log
	// Go starts a goroutine whose panic reaches the caller of sim.Run.
	Go func(func()) <-chan struct{}

	// Webhooks outlive a process, as their configurations would.
	Webhooks *admission.Webhooks
	// These are documented in sim.Config.
	Namespace    string
	NoParking    bool
	Callers      bool
	RequestTypes []RequestType
}

// The ways in which an operator's own code ends it.
var (
	ErrPanic  = errors.New("the operator panicked")
	ErrExited = errors.New("the operator exited")
	// ErrForbidden is that of one which RBAC kept from starting.
	ErrForbidden = errors.New("the operator exited as it started, for lack of a right")
)

// An Operator is one process of an operator, from its start to its end.
type Operator struct {
	World
	ctx     context.Context
	cancel  context.CancelFunc
	cache   *cache
	direct  client.WithWatch
	elected chan struct{}
	failing map[string]Failure // by actor and namespace
	server  *admission.Server
	calls   pace
	diedAt  *time.Duration  // nil unless it was killed
	values  context.Context // of the manager's BaseContext
	// Busy each describe the reconciles that have run for longer than a limit.
	Busy []func(limit time.Duration) []string
	// Thawed is told when a fault lets go of the watches of a kind.
	Thawed func(kind string)
	// Struck says that a fault has struck one of its writes.
	Struck bool
	// Panic is the first in a reconcile, with its stack.
	Panic error
	// missed are the writes up to version missedAt that its cache starts without.
	missed   []store.Change
	missedAt uint64

	mu        sync.Mutex
	runnables []manager.Runnable // added, and not yet started
	started   bool
	running   []<-chan struct{}
}

// Until it is set, ctrl.Log keeps every logger that is derived from it. It gives up after
// 30 s, which never pass on a world's clock. If the user has set it, this does nothing.
var settleLogger = sync.OnceFunc(func() { log.SetLogger(logr.New(log.NullLogSink{})) })

// New returns an operator that has yet to start.
func New(w World) *Operator {
	settleLogger()
	o := &Operator{World: w, elected: make(chan struct{}), failing: map[string]Failure{}}
	if w.Faults.Missed != nil {
		o.missed, o.missedAt, w.Faults.Missed = w.Faults.Missed(), w.Store.Version(), nil
	}
	o.ctx, o.cancel = context.WithCancel(w.Life)
	o.direct = clients.API{Store: w.Store, Gate: o.Gate}.Client()
	o.server = admission.NewServer(context.WithValue(o.ctx, callerKey{}, caller{actor: Actor + "/webhook"}), o.WebhookPanicked)
	o.cache = newCache(o)
	o.Thawed = o.cache.thaw
	return o
}

// Start calls setup, then starts what it added to the manager. It may park.
func (o *Operator) Start(setup func(manager.Manager) error, opts manager.Options) error {
	if err := o.configure(&opts); err != nil {
		return err
	}
	stock, err := manager.New(restapi.Config(o.ctx, clients.API{Store: o.Store, Gate: o.Gate}, o.Webhooks.Admitter(o.Gate, nil), o.Gaps), opts)
	if err != nil {
		return fmt.Errorf("create the operator's manager: %w", err)
	}
	if err := setup(recording(&Manager{stock, o}, stock.GetEventRecorder)); err != nil {
		return fmt.Errorf("set up the operator: %w", err)
	}
	o.Webhooks.Route(o.server)

	o.mu.Lock()
	defer o.mu.Unlock()
	o.started = true
	close(o.elected)
	o.runnables = append(o.runnables, o.cache)
	o.launch()
	return nil
}

// configure keeps the user's options, but for those that would reach outside the world.
func (o *Operator) configure(opts *manager.Options) error {
	if opts.NewCache != nil || opts.NewClient != nil || opts.Cache.NewInformer != nil {
		return store.Unsupported("the NewCache, NewClient and Cache.NewInformer of manager.Options; say the same with its Cache and Client")
	}
	if err := o.cache.configure(opts.Cache); err != nil {
		return fmt.Errorf("manager.Options.Cache: %w", err)
	}
	if opts.BaseContext != nil {
		o.values = opts.BaseContext()
	}
	opts.Scheme = o.Store.Scheme
	opts.MapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return o.Gaps.Mapper(o.Store.Mapper), nil }
	opts.NewCache = func(*rest.Config, ctrlcache.Options) (ctrlcache.Cache, error) { return o.cache, nil }
	opts.NewClient = o.newClient
	opts.LeaderElection = false
	opts.Metrics = metricsserver.Options{BindAddress: "0"}
	opts.HealthProbeBindAddress, opts.PprofBindAddress = "", ""
	opts.Controller.SkipNameValidation = new(true) // names are unique per process, and worlds are many
	if opts.Logger.GetSink() == nil {
		opts.Logger = logr.New(log.NullLogSink{})
	}
	return nil
}

// Fail ends the world with err. Any goroutine may call it.
func (o *Operator) Fail(err error) { o.Loop.Post(Actor, func() { o.Loop.Fail(o.Gaps.Note(err)) }) }
