package sim_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

type reconcileFunc func(context.Context, ctrl.Manager, *model.Cluster) (ctrl.Result, error)

// operator reconciles Clusters, which own ConfigMaps, with f.
func operator(f reconcileFunc, predicates ...predicate.Predicate) sim.Config {
	return sim.Config{Operator: func(mgr ctrl.Manager) error {
		return ctrl.NewControllerManagedBy(mgr).
			For(&model.Cluster{}, builder.WithPredicates(predicates...)).
			Owns(&corev1.ConfigMap{}).
			WithOptions(controller.Options{MaxConcurrentReconciles: 3}).
			Complete(reconcile.AsReconciler(mgr.GetClient(), objectReconciler{mgr, f}))
	}}
}

type objectReconciler struct {
	mgr ctrl.Manager
	f   reconcileFunc
}

func (r objectReconciler) Reconcile(ctx context.Context, c *model.Cluster) (ctrl.Result, error) {
	return r.f(ctx, r.mgr, c)
}

func ensureConfigMap(ctx context.Context, mgr ctrl.Manager, c *model.Cluster) (ctrl.Result, error) {
	time.Sleep(time.Second)
	child := newConfigMap(c.Name)
	_, err := ctrl.CreateOrUpdate(ctx, mgr.GetClient(), child, func() error { return ctrl.SetControllerReference(c, child, mgr.GetScheme()) })
	return ctrl.Result{}, err
}

func TestOperatorFollowsOwnedObjects(t *testing.T) {
	inWorld(t, operator(ensureConfigMap), func(b bench) {
		owner, child := newCluster("a"), newConfigMap("a")
		b.create(owner)
		equal(b, "created", b.Await(time.Minute, func() bool { return b.exists(child) }), true)
		equal(b, "after its sleep", b.Elapsed(), time.Second)
		b.delete(child)
		b.settle()
		equal(b, "created again", b.exists(child), true)
		b.delete(owner)
		b.settle()
		equal(b, "outlives its owner", b.exists(child), false)
	})
}

func TestPredicatesRequeuesAndBackOff(t *testing.T) {
	var at []time.Duration
	var start time.Time
	config := operator(func(context.Context, ctrl.Manager, *model.Cluster) (ctrl.Result, error) {
		switch at = append(at, time.Since(start)); len(at) {
		case 1, 2, 3:
			return ctrl.Result{}, errors.New("not yet")
		case 4:
			return ctrl.Result{RequeueAfter: time.Hour}, nil
		}
		return ctrl.Result{}, nil
	}, predicate.GenerationChangedPredicate{})
	inWorld(t, config, func(b bench) {
		start = time.Now()
		c := newCluster("a")
		b.create(c)
		b.Advance(time.Minute)
		c.Labels = map[string]string{"filtered": "out"}
		b.must(b.Client().Update(ctx, c))
		b.settle()
	})
	const ms = time.Millisecond
	if want := []time.Duration{0, 5 * ms, 15 * ms, 35 * ms, time.Hour + 35*ms}; !slices.Equal(at, want) {
		t.Fatalf("reconciled at %v, want %v", at, want)
	}
}

func TestCacheCanLagBehindTheOperatorsOwnWrite(t *testing.T) {
	seen := map[bool]int{}
	for seed := range uint64(40) {
		config := operator(func(ctx context.Context, mgr ctrl.Manager, _ *model.Cluster) (ctrl.Result, error) {
			child := newConfigMap("child")
			key := client.ObjectKeyFromObject(child)
			if err := errors.Join(mgr.GetClient().Create(ctx, child), mgr.GetAPIReader().Get(ctx, key, child)); err != nil {
				t.Error(err)
			}
			seen[mgr.GetClient().Get(ctx, key, child) == nil]++
			return ctrl.Result{}, nil
		})
		config.Seed = seed
		inWorld(t, config, func(b bench) { b.create(newCluster("a")); b.settle() })
	}
	if seen[true] == 0 || seen[false] == 0 {
		t.Fatalf("the cache had the write in %d runs, and lacked it in %d", seen[true], seen[false])
	}
}

func TestIndexesRecordersAndRunnables(t *testing.T) {
	config := sim.Config{Operator: func(mgr ctrl.Manager) error {
		return errors.Join(
			mgr.GetFieldIndexer().IndexField(ctx, &corev1.ConfigMap{}, "a", func(obj client.Object) []string {
				return []string{obj.(*corev1.ConfigMap).Data["a"]}
			}),
			mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
				<-mgr.Elected()
				time.Sleep(time.Second)
				var list corev1.ConfigMapList
				err := mgr.GetClient().List(ctx, &list, client.MatchingFields{"a": "2"})
				for i := range list.Items {
					mgr.GetEventRecorder("test").Eventf(&list.Items[i], nil, corev1.EventTypeNormal, "Found", "Look", "one of %d", len(list.Items))
				}
				return err
			})))
	}}
	inWorld(t, config, func(b bench) {
		two := newConfigMap("two")
		two.Data["a"] = "2"
		b.create(newConfigMap("one"), two)
		time.Sleep(time.Minute) // the world moves during a plain sleep too
		equal(b, "events", b.events("one")+b.events("two"), "Found: one of 1")
	})
}

func TestSameSeedSameDigest(t *testing.T) {
	digest := func(seed uint64) (d uint64) {
		config := operator(ensureConfigMap)
		config.Seed = seed
		inWorld(t, config, func(b bench) {
			for i := range 6 {
				b.create(newCluster("c"+strconv.Itoa(i)), newPod("p"+strconv.Itoa(i)))
			}
			b.settle()
			d = b.Digest()
		})
		return d
	}
	first := digest(1)
	for range 30 {
		equal(t, "digest", digest(1), first)
	}
	equal(t, "another seed, the same digest", digest(2) == first, false)
}

func TestMisbehaviourIsNamed(t *testing.T) {
	count := func(ctx context.Context, mgr ctrl.Manager, c *model.Cluster) error {
		c.Status.ObservedGeneration++
		return mgr.GetClient().Status().Update(ctx, c)
	}
	for want, config := range map[error]sim.Config{
		sim.ErrSpin: operator(func(ctx context.Context, mgr ctrl.Manager, c *model.Cluster) (ctrl.Result, error) {
			return ctrl.Result{}, count(ctx, mgr, c)
		}),
		sim.ErrRestless: operator(func(ctx context.Context, mgr ctrl.Manager, _ *model.Cluster) (ctrl.Result, error) {
			return ctrl.Result{RequeueAfter: 5 * time.Minute}, mgr.GetClient().Create(ctx, newConfigMap(strconv.FormatInt(time.Now().Unix(), 10)))
		}, predicate.GenerationChangedPredicate{}),
		sim.ErrLeak: operator(func(context.Context, ctrl.Manager, *model.Cluster) (ctrl.Result, error) {
			for range 5 {
				go func() { select {} }()
			}
			return ctrl.Result{}, nil
		}),
		sim.ErrPanic: operator(func(context.Context, ctrl.Manager, *model.Cluster) (ctrl.Result, error) {
			if time.Now().Second() == 0 {
				panic("boom")
			}
			return ctrl.Result{}, nil
		}),
		sim.ErrFailing: operator(func(context.Context, ctrl.Manager, *model.Cluster) (ctrl.Result, error) {
			return ctrl.Result{}, errors.New("no")
		}),
		errors.ErrUnsupported: {Operator: func(mgr ctrl.Manager) error { return mgr.GetCache().RemoveInformer(ctx, &corev1.Pod{}) }},
	} {
		config.Scheme, config.CRDs = scheme, model.CRDs()
		err := sim.Run(config, func(w *sim.World) error { return errors.Join(w.Client().Create(ctx, newCluster("a")), w.Settle()) })
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
