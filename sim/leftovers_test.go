package sim_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
	"weak"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// ticking leaves a goroutine that reads every ten seconds, and retries at once if that fails.
func ticking() sim.Config {
	config := operator(ensureConfigMap)
	controller := config.Operator
	config.Operator = func(mgr ctrl.Manager) error {
		go func() {
			for range time.Tick(10 * time.Second) {
				mgr.GetEventRecorder("ticker").Eventf(newConfigMap("a"), nil, corev1.EventTypeNormal, "Tick", "Tick", "")
				for err := errors.New("not tried"); err != nil; {
					err = mgr.GetAPIReader().List(context.Background(), &corev1.SecretList{})
				}
			}
		}()
		return controller(mgr)
	}
	return config
}

func TestAGoroutineThatWouldDieWithItsProcessIsNoLeak(t *testing.T) {
	inWorld(t, ticking(), func(b bench) {
		b.create(newCluster("a"))
		for range 5 {
			b.settle()
			b.inject(sim.StopOperator(), time.Second)
		}
		b.settle()
		b.inject(sim.StopOperator(), 0)
		entries := 0
		b.Observe(func(sim.Entry) { entries++ })
		b.Advance(time.Hour)
		equal(b, "entries from dead processes", entries, 0)
	})
}

func TestGoroutinesThatPileUpAreCountedBySite(t *testing.T) {
	err := run(ctx, operator(func(context.Context, ctrl.Manager, *model.Cluster) (ctrl.Result, error) {
		for range 300 {
			go func() { select {} }()
			go time.Sleep(1000 * time.Hour)
		}
		go func() { select {} }()
		return ctrl.Result{}, nil
	}), "a")
	equal(t, fmt.Sprint(err), errors.Is(err, sim.ErrLeak) && strings.Count(err.Error(), "\n300 from ") == 2, true)
	type joined interface{ Unwrap() []error }
	equal(t, "sites", len(err.(joined).Unwrap()[1].(joined).Unwrap()), 2)
}

func TestOneGoroutineOfTheCallbackIsALeak(t *testing.T) {
	err := sim.Run(sim.Config{Operator: func(ctrl.Manager) error { return nil }}, func(*sim.World) error {
		go func() { select {} }()
		return nil
	})
	equal(t, fmt.Sprint(err), errors.Is(err, sim.ErrLeak), true)
}

func TestAGoroutineLeftBehindDoesNotKeepTheObjects(t *testing.T) {
	var objects []weak.Pointer[corev1.ConfigMap]
	inWorld(t, ticking(), func(b bench) {
		b.Observe(func(e sim.Entry) {
			if obj, ok := e.New.(*corev1.ConfigMap); ok {
				objects = append(objects, weak.Make(obj))
			}
		})
		b.create(newCluster("a"))
		b.settle()
	})
	runtime.GC()
	equal(t, "kept", objects[0].Value(), nil)
}
