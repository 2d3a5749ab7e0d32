package variants

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// loopStyles differ in when a pass runs, and in what runs beside it.
var loopStyles = []Variant{{
	Name:  "polling",
	Story: "It watches no child, and looks again every 30 seconds.",
	change: func(o *operator) {
		o.owned, o.labelled = nil, nil
		o.pass = o.repeatEvery(30 * time.Second)
	},
}, {
	Name:  "error-to-back-off",
	Story: "It returns an error while members are not ready, to be called again with back-off.",
	change: func(o *operator) {
		o.pass = func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
			result, err := o.reconcile(ctx, req)
			if err != nil || !result.IsZero() {
				return result, err
			}
			g := new(grid)
			err = o.read(ctx, req.NamespacedName, g)
			if err == nil && !g.paused() && !isReady(g) {
				err = errors.New("the members are not ready yet")
			}
			return result, client.IgnoreNotFound(err)
		}
	},
}, {
	Name:  "bare-ticker",
	Story: "A goroutine with no context logs the number of passes each minute, for as long as the process lives.",
	change: func(o *operator) {
		var passes atomic.Int64
		o.more = func(context.Context, *grid) error {
			passes.Add(1)
			return nil
		}
		o.start = func(mgr ctrl.Manager) error {
			log := mgr.GetLogger()
			go func() {
				for range time.Tick(time.Minute) {
					log.Info("Still running", "passes", passes.Load())
				}
			}()
			return o.addController(mgr)
		}
	},
}, {
	Name:  "shared-mutex",
	Story: "A second controller keeps the budget, and each holds one mutex for the whole of a pass.",
	change: func(o *operator) {
		var mutex sync.Mutex
		o.budget, o.pass = nothing, locked(&mutex, o.reconcile)
		o.start = func(mgr ctrl.Manager) error {
			budgets := ctrl.NewControllerManagedBy(mgr).Named("budget").For(&grid{}).Owns(&policyv1.PodDisruptionBudget{})
			return errors.Join(o.addController(mgr), budgets.Complete(locked(&mutex, o.reconcileBudget)))
		}
	},
}, {
	Name:   "memo-by-uid",
	Story:  "It renders the configuration once for each generation, and keeps it in a package-level map keyed by UID.",
	change: func(o *operator) { o.render = renderOnce },
}}

// repeatEvery returns a pass that asks for another, for as long as the Grid exists.
func (o *operator) repeatEvery(period time.Duration) reconcile.Func {
	return func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
		err := o.read(ctx, req.NamespacedName, new(grid))
		if err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
		result, err := o.reconcile(ctx, req)
		if err != nil {
			// Back-off could come to wait for longer than the period.
			ctrl.LoggerFrom(ctx).Error(err, "The pass failed")
		}
		return ctrl.Result{RequeueAfter: cmp.Or(result.RequeueAfter, period)}, nil
	}
}

func locked(mutex *sync.Mutex, pass reconcile.Func) reconcile.Func {
	return func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
		mutex.Lock()
		defer mutex.Unlock()
		return pass(ctx, req)
	}
}

func (o *operator) reconcileBudget(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	g := new(grid)
	err := o.read(ctx, req.NamespacedName, g)
	if err != nil || g.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	return ctrl.Result{}, o.putBudget(ctx, g)
}

// renderings maps the UID of a Grid to its last rendering.
var renderings sync.Map

type rendering struct {
	generation int64
	text       string
}

// renderOnce relies on Kubernetes' promise that no two objects ever share a UID.
func renderOnce(g *grid) string {
	kept, _ := renderings.Load(g.UID)
	last, _ := kept.(rendering)
	if last.generation != g.Generation {
		last = rendering{g.Generation, renderConfig(g)}
		renderings.Store(g.UID, last)
	}
	return last.text
}
