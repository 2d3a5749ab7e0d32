// Package ownoperator is an ordinary operator, which runs each Cache as a
// StatefulSet. Only its test knows of driftsim; "driftsim check" needs not even that.
package ownoperator

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/driftsim/driftsim/examples/ownoperator/api/v1"
)

const port = 11211

// CacheReconciler reconciles Caches.
type CacheReconciler struct {
	client.Client
	Scheme *runtime.Scheme
}

// SetupWithManager adds the controller to mgr.
func (r *CacheReconciler) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&cachev1.Cache{}).
		Owns(&corev1.Service{}).
		Owns(&appsv1.StatefulSet{}).
		Complete(r)
}

// Reconcile makes a Cache's Service and StatefulSet match its spec, and reports how far they are.
func (r *CacheReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var cache cachev1.Cache
	if err := r.Get(ctx, req.NamespacedName, &cache); err != nil || cache.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err := r.ensureService(ctx, &cache); err != nil {
		return ctrl.Result{}, fmt.Errorf("ensure the Service: %w", err)
	}
	set, err := r.ensureStatefulSet(ctx, &cache)
	if err != nil {
		return ctrl.Result{}, fmt.Errorf("ensure the StatefulSet: %w", err)
	}
	if status := statusOf(&cache, set); status != cache.Status {
		cache.Status = status
		return ctrl.Result{}, r.Status().Update(ctx, &cache)
	}
	return ctrl.Result{}, nil
}

func (r *CacheReconciler) ensureService(ctx context.Context, cache *cachev1.Cache) error {
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: cache.Namespace, Name: cache.Name}}
	_, err := ctrl.CreateOrUpdate(ctx, r.Client, service, func() error {
		service.Spec.ClusterIP = corev1.ClusterIPNone
		service.Spec.Selector = labelsOf(cache)
		service.Spec.Ports = []corev1.ServicePort{{Name: "cache", Protocol: corev1.ProtocolTCP, Port: port, TargetPort: intstr.FromInt32(port)}}
		return ctrl.SetControllerReference(cache, service, r.Scheme)
	})
	return err
}

func (r *CacheReconciler) ensureStatefulSet(ctx context.Context, cache *cachev1.Cache) (*appsv1.StatefulSet, error) {
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: cache.Namespace, Name: cache.Name}}
	_, err := ctrl.CreateOrUpdate(ctx, r.Client, set, func() error {
		// Set the rest only once, or each pass would undo the API server's defaults.
		if set.CreationTimestamp.IsZero() {
			set.Spec.ServiceName = cache.Name
			set.Spec.Selector = &metav1.LabelSelector{MatchLabels: labelsOf(cache)}
			set.Spec.Template.Labels = labelsOf(cache)
			set.Spec.Template.Spec.Containers = []corev1.Container{{
				Name:           "cache",
				ReadinessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(port)}}},
			}}
		}
		set.Spec.Replicas = new(cache.Spec.Replicas)
		set.Spec.Template.Spec.Containers[0].Image = cache.Spec.Image
		return ctrl.SetControllerReference(cache, set, r.Scheme)
	})
	return set, err
}

func labelsOf(cache *cachev1.Cache) map[string]string {
	return map[string]string{"app.kubernetes.io/name": "cache", "app.kubernetes.io/instance": cache.Name}
}

func statusOf(cache *cachev1.Cache, set *appsv1.StatefulSet) cachev1.CacheStatus {
	status := cachev1.CacheStatus{ObservedGeneration: cache.Generation, ReadyReplicas: set.Status.ReadyReplicas, Phase: cachev1.Progressing}
	seen, want := set.Status, cache.Spec.Replicas
	if seen.ObservedGeneration == set.Generation && seen.Replicas == want && seen.UpdatedReplicas == want && seen.ReadyReplicas == want {
		status.Phase = cachev1.Ready
	}
	return status
}
