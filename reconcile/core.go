// Package reconcile is an operator for [model.Cluster] and [model.OpsRequest].
// The same code runs in the simulator, on the stock fake client and against a
// real API server, and it knows no database but through [engines.Definition].
//
// It has two controllers. That of requests only edits a Cluster's spec and reads
// its status. That of clusters makes the pods, claims and membership match the
// spec, in this order:
//
//  1. Have the engine repair what it cannot mend itself, such as a lost primary.
//  2. Label each pod with its role, and keep the Services, budget and configuration current.
//  3. Delete the pod, and then the claims, of each instance that has left.
//  4. Create what is missing, and have it join, one voter at a time.
//  5. Once all that stay are ready, have one instance leave, its data first.
//  6. Replace one outdated pod, if the database says that a quorum remains.
//  7. Move the lead, if the spec asks or its node is cordoned.
//
// Neither remembers anything between calls, so either may crash between any two.
// Whatever they wait for is in status, and a wait with no progress for
// ten minutes makes the component Abnormal and fails its requests.
package reconcile

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
)

const (
	// A database sends no events, so it is polled.
	pollInFlight = 5 * time.Second
	pollAtRest   = 30 * time.Second
	// patience is twice the kubelet's longest back-off. A pod gets half of it to start.
	patience = 10 * time.Minute
)

// Core is the operator.
type Core struct {
	// Engines are the databases that it can run, and Access is its way to them.
	Engines []engines.Definition
	Access  engines.Access
	// Busy, if set, reports whether a pod that is not ready is at work that may
	// take any time, such as a crash recovery. It is then not replaced for being
	// slow, and its component does not count as stalled.
	Busy func(*corev1.Pod) bool

	// SetupWithManager fills in those of these that are nil. Without a manager,
	// Client is enough.
	Client client.Client
	// Reader has no cache. It is asked before any step that cannot be undone.
	Reader   client.Reader
	Recorder events.EventRecorder
}

// The rights that the core needs. An owner reference that blocks deletion takes that on finalizers.
// +kubebuilder:rbac:groups=driftsim.dev,resources=clusters,verbs=get;list;watch;update
// +kubebuilder:rbac:groups=driftsim.dev,resources=opsrequests,verbs=get;list;watch
// +kubebuilder:rbac:groups=driftsim.dev,resources=clusters/status;clusters/finalizers;opsrequests/status,verbs=update
// +kubebuilder:rbac:groups="",resources=pods;persistentvolumeclaims;services;secrets;configmaps,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups="",resources=pods;persistentvolumeclaims,verbs=patch
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims;services,verbs=update
// +kubebuilder:rbac:groups="",resources=nodes,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=events,verbs=list
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// SetupWithManager adds both controllers to mgr.
func (c *Core) SetupWithManager(mgr ctrl.Manager) error {
	if c.Client == nil {
		c.Client = mgr.GetClient()
	}
	if c.Reader == nil {
		c.Reader = mgr.GetAPIReader()
	}
	if c.Recorder == nil {
		c.Recorder = mgr.GetEventRecorder(managedBy)
	}
	clusters := ctrl.NewControllerManagedBy(mgr).
		For(&model.Cluster{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&corev1.Pod{}, byLabel).
		Watches(&corev1.PersistentVolumeClaim{}, byLabel).
		Watches(&corev1.Service{}, byLabel).
		Watches(&corev1.Secret{}, byLabel).
		Watches(&corev1.ConfigMap{}, byLabel).
		Watches(&corev1.Node{}, handler.EnqueueRequestsFromMapFunc(c.ledFrom), builder.WithPredicates(cordoning)).
		Watches(&policyv1.PodDisruptionBudget{}, byLabel, builder.WithPredicates(predicate.GenerationChangedPredicate{}))
	// The requests of one Cluster are reconciled together, as a queue.
	requests := ctrl.NewControllerManagedBy(mgr).
		Named("opsrequest").
		Watches(&model.OpsRequest{}, byCluster).
		Watches(&model.Cluster{}, &handler.EnqueueRequestForObject{})
	return errors.Join(clusters.Complete(reconciler(c.ReconcileCluster)), requests.Complete(reconciler(c.ReconcileRequests)))
}

type reconciler func(context.Context, ctrl.Request) (ctrl.Result, error)

func (r reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	return r(ctx, req)
}

func (c *Core) busy(in *instance) bool {
	return c.Busy != nil && in.pod != nil && !in.up() && c.Busy(in.pod)
}

func (c *Core) live() client.Reader {
	if c.Reader == nil {
		return c.Client
	}
	return c.Reader
}

func (c *Core) event(obj client.Object, eventType, reason, message string) {
	if c.Recorder != nil {
		c.Recorder.Eventf(obj, nil, eventType, reason, reason, "%s", message)
	}
}

var errStale = errors.New("the cache is behind")

// stale reports whether err only says that the pass began from an old view.
func stale(err error) bool {
	return errors.Is(err, errStale) || apierrors.IsConflict(err)
}

// An obstacle is an error that only a person can mend, so it is reported and polled, not retried.
type obstacle string

func (o obstacle) Error() string { return string(o) }

// result asks for the next pass after the given time, or sooner if this one was stale.
func result(after time.Duration, err error) (ctrl.Result, error) {
	switch {
	case stale(err):
		return ctrl.Result{RequeueAfter: time.Second}, nil
	case err != nil && !errors.As(err, new(obstacle)):
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: after}, nil
}
