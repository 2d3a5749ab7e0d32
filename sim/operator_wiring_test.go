package sim_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

type shardRequest struct {
	Cluster string
	Shard   int
}

// sharded has a ticker feed one controller through a channel, and another with
// requests of its own follow Clusters through a raw source.
func sharded(mgr ctrl.Manager) error {
	ensure := func(ctx context.Context, name string) error {
		time.Sleep(time.Second)
		return client.IgnoreAlreadyExists(mgr.GetClient().Create(ctx, newConfigMap(name)))
	}
	shards := handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, c *model.Cluster) []shardRequest {
		return []shardRequest{{c.Name, 0}, {c.Name, 1}}
	})
	ticks := make(chan event.GenericEvent)
	return errors.Join(
		builder.TypedControllerManagedBy[shardRequest](mgr).Named("shards").
			WatchesRawSource(source.TypedKind(mgr.GetCache(), &model.Cluster{}, shards)).
			Complete(reconcile.TypedFunc[shardRequest](func(ctx context.Context, r shardRequest) (ctrl.Result, error) {
				return ctrl.Result{}, ensure(ctx, r.Cluster+strconv.Itoa(r.Shard))
			})),
		ctrl.NewControllerManagedBy(mgr).Named("ticks").
			WatchesRawSource(source.Channel(ticks, &handler.EnqueueRequestForObject{})).
			Complete(reconcile.Func(func(ctx context.Context, r ctrl.Request) (ctrl.Result, error) {
				return ctrl.Result{}, ensure(ctx, r.Name)
			})),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			wait.UntilWithContext(ctx, func(ctx context.Context) {
				select {
				case ticks <- event.GenericEvent{Object: newConfigMap("tick")}:
				case <-ctx.Done():
				}
			}, 10*time.Second)
			return nil
		})))
}

func TestSourcesTickersAndOtherRequestTypes(t *testing.T) {
	config := sim.Config{Operator: sharded, Scheme: scheme, CRDs: model.CRDs()}
	bench{TB: t}.contains(fmt.Sprint(sim.Run(config, (*sim.World).Settle)), "sim.RequestsOf[sim_test.shardRequest]()")

	config.Requests = []sim.RequestType{sim.RequestsOf[shardRequest]()}
	digests := map[uint64]bool{}
	for range 20 {
		inWorld(t, config, func(b bench) {
			b.create(newCluster("a"), newCluster("b"))
			b.settle()
			b.delete(newConfigMap("tick"))
			b.settle()
			for _, name := range []string{"a0", "a1", "b0", "b1", "tick"} {
				equal(b, name, b.exists(newConfigMap(name)), true)
			}
			digests[b.Digest()] = true
		})
	}
	equal(t, "digests", len(digests), 1)
}

func TestPollingInsideReconcile(t *testing.T) {
	inWorld(t, operator(func(ctx context.Context, mgr ctrl.Manager, c *model.Cluster) (ctrl.Result, error) {
		pod := newPod(c.Name)
		return ctrl.Result{}, errors.Join(
			mgr.GetClient().Create(ctx, pod),
			wait.PollUntilContextTimeout(ctx, time.Second, time.Minute, true, func(ctx context.Context) (bool, error) {
				err := mgr.GetClient().Get(ctx, key(c.Name), pod)
				return pod.Status.Phase == corev1.PodRunning, client.IgnoreNotFound(err)
			}),
			mgr.GetClient().Create(ctx, newConfigMap("running")))
	}), func(b bench) {
		b.create(newCluster("a"))
		b.settle()
		equal(b, "saw its pod run", b.exists(newConfigMap("running")), true)
	})
}

func TestFailureIsNotHiddenByANamesake(t *testing.T) {
	inWorld(t, operator(func(_ context.Context, _ ctrl.Manager, c *model.Cluster) (ctrl.Result, error) {
		if c.Namespace == "default" {
			return ctrl.Result{}, errors.New("no")
		}
		return ctrl.Result{RequeueAfter: time.Second}, nil
	}), func(b bench) {
		namesake := newCluster("a")
		namesake.Namespace = "kube-system"
		b.create(newCluster("a"), namesake)
		equal(b, "failing", errors.Is(b.Settle(), sim.ErrFailing), true)
	})
}

// locking holds one mutex across the calls of all its workers.
func locking() sim.Config {
	var mu sync.Mutex
	return operator(func(ctx context.Context, mgr ctrl.Manager, c *model.Cluster) (ctrl.Result, error) {
		mu.Lock()
		defer mu.Unlock()
		return ctrl.Result{}, errors.Join(
			mgr.GetClient().List(ctx, &corev1.SecretList{}),
			client.IgnoreAlreadyExists(mgr.GetClient().Create(ctx, newConfigMap(c.Name))))
	})
}

func TestNoParkingHostsAMutexHeldAcrossCalls(t *testing.T) {
	digests := map[uint64]bool{}
	for range 20 {
		config := locking()
		config.NoParking = true
		inWorld(t, config, func(b bench) {
			b.inject(sim.CrashOperator(2), time.Minute)
			b.create(newCluster("a"), newCluster("b"), newCluster("c"))
			b.settle()
			equal(b, "all made", b.exists(newConfigMap("a")) && b.exists(newConfigMap("b")) && b.exists(newConfigMap("c")), true)
			digests[b.Digest()] = true
		})
	}
	equal(t, "digests", len(digests), 1)
}

func TestHardMisbehaviourIsNamed(t *testing.T) {
	busy := func(ctx context.Context, mgr ctrl.Manager, _ *model.Cluster) (ctrl.Result, error) {
		for {
			if mgr.GetClient().Get(ctx, key("never"), &corev1.ConfigMap{}) == nil {
				return ctrl.Result{}, nil
			}
		}
	}
	for _, c := range []struct {
		name, says string
		want       error
		config     sim.Config
	}{
		{"busy poll", "sleep between", sim.ErrSpin, operator(busy)},
		{"endless wait", "operator/cluster has been reconciling default/a for 2h", sim.ErrRestless, operator(func(ctx context.Context, _ ctrl.Manager, _ *model.Cluster) (ctrl.Result, error) {
			<-ctx.Done()
			return ctrl.Result{}, nil
		})},
		{"mutex", "NoParking", sim.ErrMutex, locking()},
		{"runnable", "boom", sim.ErrPanic, sim.Config{Operator: func(mgr ctrl.Manager) error {
			return mgr.Add(manager.RunnableFunc(func(context.Context) error { panic("boom") }))
		}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.config.Scheme, c.config.CRDs = scheme, model.CRDs()
			err := sim.Run(c.config, func(w *sim.World) error {
				return errors.Join(w.Client().Create(ctx, newCluster("a")), w.Client().Create(ctx, newCluster("b")), w.Settle())
			})
			equal(t, fmt.Sprint(err), errors.Is(err, c.want), true)
			bench{TB: t}.contains(err.Error(), c.says)
		})
	}
}

type wrappedController struct{ controller.Controller }

// A startingReconciler is a runnable too, and keeps its controller.
type startingReconciler struct {
	reconcile.Func
	controller controller.Controller
}

func (*startingReconciler) Start(context.Context) error { return nil }

func TestAWrappedControllerIsRefusedByName(t *testing.T) {
	idle := reconcile.Func(func(context.Context, ctrl.Request) (ctrl.Result, error) { return ctrl.Result{}, nil })
	err := run(ctx, sim.Config{Operator: func(mgr ctrl.Manager) error {
		c, err := controller.NewUnmanaged("hidden", controller.Options{Reconciler: idle, SkipNameValidation: new(true)})
		return errors.Join(err, mgr.Add(wrappedController{c}))
	}})
	bench{TB: t}.contains(fmt.Sprint(err), "a controller wrapped in a sim_test.wrappedController")

	err = run(ctx, sim.Config{Operator: func(mgr ctrl.Manager) (err error) {
		r := &startingReconciler{Func: idle}
		r.controller, err = ctrl.NewControllerManagedBy(mgr).For(&model.Cluster{}).Build(r)
		return errors.Join(err, mgr.Add(r))
	}})
	equal(t, "a reconciler that is a runnable", err, nil)
}
