package sim

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	restclient "k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/bubble"
	"github.com/driftsim/driftsim/sim/internal/clients"
	"github.com/driftsim/driftsim/sim/internal/gap"
	"github.com/driftsim/driftsim/sim/internal/heartbeat"
	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/kube"
	"github.com/driftsim/driftsim/sim/internal/kubelet"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/rest"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// A World is one simulated cluster. It exists during the callback of [Run].
//
// Nothing else happens while the callback runs. Controllers, databases and the
// operator move when it waits: in Advance, Await or Settle, or in time.Sleep.
type World struct {
	bubble       *bubble.Bubble
	loop         *loop.Loop
	store        *store.Store
	cluster      *kube.Cluster
	kubelet      *kubelet.Kubelet
	operator     *supervisor
	server       *Server
	heartbeats   *heartbeat.Detector
	gaps         *gap.Log
	operatorMade map[types.UID]bool // the objects that it created, and their descendants
	scheduled    map[types.UID]bool // CronJobs, and their descendants
	healers      []func()           // of the faults that last
	refusals     map[string]int     // counts the faults that forbid expansion, by StorageClass

	ctx    context.Context
	cancel context.CancelFunc
	api    clients.API
	client client.WithWatch

	clientsetOnce sync.Once
	clientset     *fake.Clientset
}

const (
	// user is the actor behind whatever the callback does.
	user = "user"
	// quiet is the least time without a change that counts as rest.
	quiet = time.Minute
	// settleLimit is enough for the longest default back-off of a controller to play out.
	settleLimit = 2 * time.Hour
)

// Context returns a context that ends with the world. Derive deadlines from it
// and not from t.Context, whose channel must not be made inside a world.
func (w *World) Context() context.Context { return w.ctx }

// Client returns controller-runtime's fake client over the world's objects.
// Its calls take effect at once, and it reads with no cache.
func (w *World) Client() client.WithWatch { return w.client }

// Clientset returns client-go's fake clientset over the same objects. Reactors
// and Actions work as usual. Its Tracker is not connected: use the clients.
func (w *World) Clientset() *fake.Clientset {
	w.clientsetOnce.Do(func() { w.clientset = w.operator.world.Webhooks.Guard(w.api.Clientset()) })
	return w.clientset
}

// RESTConfig returns the configuration for any client of client-go or
// controller-runtime. Its transport is in memory, with no rate limit.
//
// Each request waits for its turn among the events that are due, and takes no
// virtual time, so informers and other goroutines run in a seeded order. Stop
// them with [World.Context].
func (w *World) RESTConfig() *restclient.Config {
	gate := w.demanding(w.parkingGate)
	return rest.Config(w.ctx, clients.API{Store: w.store, Gate: gate}, w.admitter(gate), nil)
}

func (w *World) parkingGate(ctx context.Context, call clients.Call, serve func() error) error {
	if w.loop.Observing() {
		return w.gateOf(user)(ctx, call, serve)
	}
	return w.loop.Call(ctx, user, call.Verb+" "+call.Kind+" "+call.Name, func(reply func(error)) { reply(serve()) })
}

// gateOf serves an actor's calls at once.
func (w *World) gateOf(actor string) clients.Gate {
	return func(ctx context.Context, _ clients.Call, serve func() error) (err error) {
		if err = ctx.Err(); err == nil {
			w.loop.Do(actor, func() { err = serve() })
		}
		return err
	}
}

// Elapsed returns how much virtual time has passed.
func (w *World) Elapsed() time.Duration { return w.loop.Now() }

// Advance lets d pass. Advance(0) runs whatever is due now.
func (w *World) Advance(d time.Duration) { w.wait(loop.Wait{Limit: d}) }

// Await lets time pass until done returns true, which it reports, or until
// limit. done is asked after every change, so Await returns at the very event
// that satisfies it. It may read the world but not wait.
func (w *World) Await(limit time.Duration, done func() bool) bool {
	return done() || w.wait(loop.Wait{Limit: limit, Until: done})
}

// Settle lets time pass until the world is at rest: nothing is under way, and
// no object or database has changed for a minute, or for the operator's longest
// pending requeue if that is longer. Polls, events and heartbeats are not changes.
// After two virtual hours of changes it returns [ErrRestless], and at rest
// with a reconcile that is still being retried, [ErrFailing].
func (w *World) Settle() error {
	err := w.settle()
	for round := 0; round < maxStirs && err == nil && w.stirs(); round++ {
		err = w.settle()
	}
	return presentable(err)
}

// longestBackOff is that of controller-runtime's default rate limiter, and a little more.
const longestBackOff = 1010 * time.Second

func (w *World) settle() error {
	if err := w.awaitQuiet(); err != nil || w.operator.current().Failing() == nil {
		return err
	}
	// The last error may have been a passing one, so each reconcile gets one more try.
	rested := w.Elapsed()
	w.Await(longestBackOff, func() bool {
		return !slices.ContainsFunc(w.operator.current().Failures(), func(f host.Failure) bool { return f.At <= rested })
	})
	if err := w.awaitQuiet(); err != nil {
		return err
	}
	if err := w.operator.current().Failing(); err != nil {
		return fmt.Errorf("%w: %w", ErrFailing, err)
	}
	return nil
}

func (w *World) awaitQuiet() error {
	limit := w.Elapsed() + settleLimit
	for !w.wait(loop.Wait{Limit: settleLimit, Quiet: quiet}) {
		// A quiet world may be waiting out a requeue of many hours.
		if last := w.loop.LastChange(); last.At > limit-settleLimit/2 || !w.loop.Idle() {
			return fmt.Errorf("%w in %v; the last change was %v", w.operator.restless(), settleLimit, Entry(last))
		}
	}
	return nil
}

func (w *World) wait(wait loop.Wait) bool {
	met, err := w.loop.Wait(wait)
	if err != nil {
		w.bubble.Abort()
	}
	return met
}
