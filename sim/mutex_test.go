package sim_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// sharing has two controllers and an event handler share mu. The controllers hold it across slow and a write.
func sharing(mu *sync.Mutex, slow func(ctrl.Manager)) sim.Config {
	return sim.Config{Operator: func(mgr ctrl.Manager) (err error) {
		locking := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request {
			mu.Lock()
			defer mu.Unlock()
			return nil
		})
		for _, name := range []string{"one", "two"} {
			err = errors.Join(err, ctrl.NewControllerManagedBy(mgr).Named(name).For(&model.Cluster{}).Watches(&corev1.Pod{}, locking).
				Complete(reconcile.Func(func(ctx context.Context, r ctrl.Request) (ctrl.Result, error) {
					mu.Lock()
					defer mu.Unlock()
					slow(mgr)
					return ctrl.Result{}, client.IgnoreAlreadyExists(mgr.GetClient().Create(ctx, newConfigMap(name+r.Name)))
				})))
		}
		return err
	}}
}

func TestAMutexHeldAcrossACallIsNamedAndReleased(t *testing.T) {
	var mu sync.Mutex
	config := sharing(&mu, func(mgr ctrl.Manager) { _ = mgr.GetAPIReader().List(context.Background(), &corev1.SecretList{}) })
	err := run(ctx, config, "a", "b", "c")
	equal(t, fmt.Sprint(err), errors.Is(err, sim.ErrMutex) && errors.Is(err, sim.ErrStuck), true)
	bench{TB: t}.contains(err.Error(), "mutex_test.go")
	config.NoParking = true
	equal(t, "the next world, with the same mutex", run(ctx, config, "a", "b", "c"), nil)
}

func TestNoParkingHostsAMutexHeldWhileTimePasses(t *testing.T) {
	request := func(mgr ctrl.Manager) { fetch(sim.Transport(mgr), "http://web/") }
	var mu sync.Mutex
	polling := sharing(&mu, func(ctrl.Manager) {})
	controllers := polling.Operator
	polling.Operator = func(mgr ctrl.Manager) error {
		return errors.Join(controllers(mgr), mgr.Add(manager.RunnableFunc(func(context.Context) error {
			time.Sleep(59 * time.Second)
			mu.Lock()
			defer mu.Unlock()
			request(mgr)
			return nil
		})))
	}
	for name, config := range map[string]sim.Config{
		"sleep":    sharing(&mu, func(ctrl.Manager) { time.Sleep(20 * time.Second) }),
		"request":  sharing(&mu, request),
		"runnable": polling,
	} {
		t.Run(name, func(t *testing.T) {
			config.NoParking = true
			digests := map[uint64]bool{}
			for range 10 {
				inWorld(t, config, func(b bench) {
					b.create(webService(), webPod("web", 8080))
					b.Advance(30 * time.Second)
					b.inject(sim.Hang(key("web")), 0)
					b.Advance(30 * time.Second)
					b.create(newCluster("a"), newCluster("b"), newPod("noise"))
					b.Advance(5 * time.Second)
					b.inject(sim.StopOperator(), time.Second)
					b.settle()
					for _, name := range []string{"onea", "oneb", "twoa", "twob"} {
						equal(b, name, b.exists(newConfigMap(name)), true)
					}
					digests[b.Digest()] = true
				})
			}
			equal(t, "digests", len(digests), 1)
		})
	}
}
