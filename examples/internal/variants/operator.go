package variants

import (
	"cmp"
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const finalizer = "grid.example.com/clean-up"

// errNotYet ends a pass that must wait for an object to go. It is no failure.
var errNotYet = errors.New("waiting for a deletion")

// An operator reconciles Grids. Its fields are the parts that a variant may replace.
type operator struct {
	// Client reads from the cache.
	client.Client
	// live reads from the API server, for where an old view would do harm.
	live client.Reader

	// A change to an owned object starts a pass, and so does one to an object with a Grid's label.
	owned, labelled []client.Object
	start           func(ctrl.Manager) error
	pass            reconcile.Func
	read            func(context.Context, client.ObjectKey, *grid) error

	// work brings a Grid's objects into line. It takes the steps below, in order.
	work                                                                   step
	secrets, config, service, metrics, budget, members, roll, more, claims step
	// cleanUp, if it is set, runs under a finalizer.
	cleanUp step

	render       func(*grid) string
	shapeService func(*grid, *corev1.Service)
	shapeBudget  func(*grid, *policyv1.PodDisruptionBudget)
	shapeSet     func(*grid, *appsv1.StatefulSet)
	shapePod     func(*grid, *corev1.PodTemplateSpec)

	put    func(ctx context.Context, from client.Reader, g *grid, obj client.Object, shape func()) error
	update func(ctx context.Context, old, obj client.Object) error

	count     func(context.Context, *grid) (census, error)
	summarize func(*grid, census)
}

type step func(context.Context, *grid) error

// newOperator returns the plain operator.
func newOperator(mgr ctrl.Manager) *operator {
	o := &operator{Client: mgr.GetClient(), live: mgr.GetAPIReader()}
	o.owned = []client.Object{&appsv1.StatefulSet{}, &corev1.Service{}, &corev1.ConfigMap{}, &corev1.Secret{}, &policyv1.PodDisruptionBudget{}}
	o.labelled = []client.Object{&corev1.PersistentVolumeClaim{}}
	o.start, o.pass, o.read, o.work = o.addController, o.reconcile, o.readGrid, o.takeSteps

	o.secrets, o.config, o.service, o.metrics = o.ensureSecrets, o.putConfig, o.putService, o.switchMetrics
	o.budget, o.members, o.roll, o.claims, o.more = o.putBudget, o.putSet, o.replaceStuck, o.growClaims, nothing

	o.render, o.shapeService, o.shapeBudget = renderConfig, shapeService, shapeBudget
	o.shapeSet, o.shapePod = o.shapeStatefulSet, o.shapeMember
	o.put, o.update = o.createOrUpdate, o.replace
	o.count, o.summarize = o.countSet, summarize
	return o
}

func (o *operator) addController(mgr ctrl.Manager) error {
	b := ctrl.NewControllerManagedBy(mgr).For(&grid{})
	for _, kind := range o.owned {
		b.Owns(kind)
	}
	for _, kind := range o.labelled {
		b.Watches(kind, handler.EnqueueRequestsFromMapFunc(gridOf))
	}
	return b.Complete(o.pass)
}

func gridOf(_ context.Context, obj client.Object) []ctrl.Request {
	name := obj.GetLabels()[instanceLabel]
	if name == "" {
		return nil
	}
	namespace := cmp.Or(obj.GetNamespace(), obj.GetLabels()[namespaceLabel])
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}}}
}

// readGrid goes past the cache, which after a restart may hold a spec that has long been replaced.
func (o *operator) readGrid(ctx context.Context, key client.ObjectKey, g *grid) error {
	return o.live.Get(ctx, key, g)
}

func (o *operator) reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	g := new(grid)
	err := o.read(ctx, req.NamespacedName, g)
	if err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if g.DeletionTimestamp != nil {
		err = o.finalize(ctx, g)
	} else {
		err = o.converge(ctx, g)
	}
	if errors.Is(err, errNotYet) {
		return ctrl.Result{RequeueAfter: 5 * time.Second}, nil
	}
	return ctrl.Result{}, err
}

func (o *operator) converge(ctx context.Context, g *grid) error {
	err := o.addFinalizer(ctx, g)
	if err != nil {
		return err
	}
	// The status is due even if the work fails.
	err = o.work(ctx, g)
	return errors.Join(err, o.report(ctx, g, err == nil))
}

func (o *operator) takeSteps(ctx context.Context, g *grid) error {
	// Claims go last, so that a volume that cannot grow holds up nothing else.
	return inOrder(o.secrets, o.config, o.service, o.metrics, o.budget, o.members, o.roll, o.more, o.claims)(ctx, g)
}

func (o *operator) addFinalizer(ctx context.Context, g *grid) error {
	if o.cleanUp == nil || controllerutil.ContainsFinalizer(g, finalizer) {
		return nil
	}
	controllerutil.AddFinalizer(g, finalizer)
	return o.Update(ctx, g)
}

func (o *operator) finalize(ctx context.Context, g *grid) error {
	if !controllerutil.ContainsFinalizer(g, finalizer) {
		return nil
	}
	err := o.cleanUp(ctx, g)
	if err != nil {
		return err
	}
	controllerutil.RemoveFinalizer(g, finalizer)
	return client.IgnoreNotFound(o.Update(ctx, g))
}

func nothing(context.Context, *grid) error { return nil }

// inOrder makes one step of several. It stops at the first error.
func inOrder(steps ...step) step {
	return func(ctx context.Context, g *grid) error {
		for _, take := range steps {
			err := take(ctx, g)
			if err != nil {
				return err
			}
		}
		return nil
	}
}
