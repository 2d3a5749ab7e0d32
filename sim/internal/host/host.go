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

	"github.com/driftsim/driftsim/sim/internal/clients"
	"github.com/driftsim/driftsim/sim/internal/kube"
	"github.com/driftsim/driftsim/sim/internal/kubelet"
	"github.com/driftsim/driftsim/sim/internal/loop"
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
	// Go starts a goroutine whose panic reaches the caller of sim.Run.
	Go func(func()) <-chan struct{}
}

// An Operator is one process of an operator, from its start to its end.
type Operator struct {
	World
	ctx     context.Context
	cancel  context.CancelFunc
	cache   *cache
	direct  client.WithWatch
	elected chan struct{}
	failing map[string]error // by actor
	// Panic is the first in a reconcile, with its stack.
	Panic error
	// missed are the writes up to version missedAt that its cache starts without.
	missed   []store.Change
	missedAt uint64

	mu        sync.Mutex
	runnables []manager.Runnable // added, and not yet started
	started   bool
	running   []<-chan struct{}
	refused   error // the first thing asked for that cannot be hosted
}

// New returns an operator that has yet to start.
func New(w World) *Operator {
	o := &Operator{World: w, elected: make(chan struct{}), failing: map[string]error{}}
	if w.Faults.Missed != nil {
		o.missed, o.missedAt, w.Faults.Missed = w.Faults.Missed(), w.Store.Version(), nil
	}
	o.ctx, o.cancel = context.WithCancel(context.Background())
	o.direct = clients.API{Store: w.Store, Gate: o.gate}.Client()
	o.cache = newCache(o)
	return o
}

// Start calls setup, then starts what it added to the manager. It may park.
func (o *Operator) Start(setup func(manager.Manager) error, opts manager.Options) error {
	if err := o.configure(&opts); err != nil {
		return err
	}
	stock, err := manager.New(&rest.Config{Host: "http://127.0.0.1", Transport: noREST{}}, opts)
	if err != nil {
		return fmt.Errorf("create the operator's manager: %w", err)
	}
	err = setup(recording(&Manager{stock, o}, stock.GetEventRecorder))

	o.mu.Lock()
	defer o.mu.Unlock()
	if err = errors.Join(err, o.refused); err != nil {
		return fmt.Errorf("set up the operator: %w", err)
	}
	o.started = true
	close(o.elected)
	o.runnables = append(o.runnables, o.cache)
	o.launch()
	return nil
}

// configure keeps the user's options, but for those that would reach outside the world.
func (o *Operator) configure(opts *manager.Options) error {
	c := opts.Cache
	if len(c.ByObject)+len(c.DefaultNamespaces) > 0 || c.DefaultLabelSelector != nil || c.DefaultFieldSelector != nil || c.DefaultTransform != nil || c.SyncPeriod != nil {
		return store.Unsupported("the cache filters, transforms and resync of manager.Options.Cache")
	}
	opts.Scheme = o.Store.Scheme
	opts.MapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return o.Store.Mapper, nil }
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

func (o *Operator) launch() {
	for _, r := range o.runnables {
		o.running = append(o.running, o.Go(func() {
			if err := r.Start(o.ctx); err != nil && o.ctx.Err() == nil {
				o.Fail(fmt.Errorf("the operator's manager stopped: %w", err))
			}
		}))
	}
	o.runnables = nil
}

// Fail ends the world with err. Any goroutine may call it.
func (o *Operator) Fail(err error) { o.Loop.Post(Actor, func() { o.Loop.Fail(err) }) }

// Stop ends the operator and waits for it, so that the clock still moves for a
// reconcile that sleeps. What outlasts the wait is reported as a leak.
func (o *Operator) Stop() {
	o.cancel()
	o.mu.Lock()
	running := o.running
	o.mu.Unlock()
	patience := time.NewTimer(time.Hour)
	defer patience.Stop()
	for _, ended := range running {
		select {
		case <-ended:
		case <-patience.C:
			return
		}
	}
}

type noREST struct{}

func (noREST) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, store.Unsupported("clients built from the manager's rest.Config; use GetClient or GetAPIReader")
}
