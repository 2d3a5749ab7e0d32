package kube

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// startBudgets starts the disruption controller.
func startBudgets(c *Cluster) {
	todo := newWorklist(c.Loop.Actor("disruption-controller"), func(key client.ObjectKey) {
		if budget := store.Find[*policyv1.PodDisruptionBudget](c.Store, key.Namespace, key.Name); budget != nil {
			syncBudget(c.Store, budget)
		}
	})
	c.Store.Subscribe(func(change store.Change) {
		switch obj := change.Object().(type) {
		case *policyv1.PodDisruptionBudget:
			if obj.Status.ObservedGeneration != obj.Generation {
				todo.add(client.ObjectKeyFromObject(obj), 20*time.Millisecond)
			}
		case *corev1.Pod:
			if old, _ := change.Old.(*corev1.Pod); old != nil && change.New != nil && healthy(old) == healthy(obj) && store.Equal(old.Labels, obj.Labels) {
				return
			}
			for _, budget := range store.All[*policyv1.PodDisruptionBudget](c.Store, obj.Namespace) {
				todo.add(client.ObjectKeyFromObject(budget), 20*time.Millisecond)
			}
		}
	})
}

func healthy(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && store.Holds(&pod.Status, corev1.PodReady)
}

func syncBudget(s *store.Store, budget *policyv1.PodDisruptionBudget) {
	pods := slices.DeleteFunc(store.All[*corev1.Pod](s, budget.Namespace), func(pod *corev1.Pod) bool { return !store.Covers(budget, pod) })
	status := policyv1.PodDisruptionBudgetStatus{ObservedGeneration: budget.Generation, Conditions: slices.Clone(budget.Status.Conditions)}
	for _, pod := range pods {
		if healthy(pod) {
			status.CurrentHealthy++
		}
	}
	// With neither field set nothing is expected, and so nothing is allowed.
	known := true
	switch least, most := budget.Spec.MinAvailable, budget.Spec.MaxUnavailable; {
	case most != nil:
		status.ExpectedPods, known = scaleOf(s, pods)
		status.DesiredHealthy = max(0, status.ExpectedPods-share(most, status.ExpectedPods))
	case least != nil && least.Type == intstr.String:
		status.ExpectedPods, known = scaleOf(s, pods)
		status.DesiredHealthy = share(least, status.ExpectedPods)
	case least != nil:
		status.ExpectedPods, status.DesiredHealthy = int32(len(pods)), least.IntVal
	}
	allowed := metav1.Condition{Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse, Reason: policyv1.InsufficientPodsReason, LastTransitionTime: store.Now()}
	if !known {
		allowed.Reason, allowed.Message = policyv1.SyncFailedReason, "the pods' controller does not implement the scale subresource"
	} else if status.ExpectedPods > 0 && status.CurrentHealthy > status.DesiredHealthy {
		status.DisruptionsAllowed = status.CurrentHealthy - status.DesiredHealthy
		allowed.Status, allowed.Reason = metav1.ConditionTrue, policyv1.SufficientPodsReason
	}
	meta.SetStatusCondition(&status.Conditions, allowed)
	store.Edit(s, budget, func(b *policyv1.PodDisruptionBudget) { b.Status = status })
}

func share(value *intstr.IntOrString, of int32) int32 {
	n, _ := intstr.GetScaledValueFromIntOrPercent(value, int(of), true) // zero if it is malformed
	return int32(n)
}

// scaleOf adds up the replicas of the pods' controllers, if each has a scale.
func scaleOf(s *store.Store, pods []*corev1.Pod) (replicas int32, known bool) {
	counted := map[types.UID]bool{}
	for _, pod := range pods {
		owner := metav1.GetControllerOfNoCopy(pod)
		if owner == nil {
			continue
		}
		uid, scale := scaled(s, pod.Namespace, owner)
		if uid == "" {
			return 0, false
		}
		if !counted[uid] {
			counted[uid] = true
			replicas += ptr.Deref(scale, 1)
		}
	}
	return replicas, true
}

// scaled follows the disruption controller's finders: a Deployment stands for
// all its ReplicaSets, so a rollout's surge does not count. The UID is empty if none is found.
func scaled(s *store.Store, namespace string, owner *metav1.OwnerReference) (types.UID, *int32) {
	if set := store.Find[*appsv1.StatefulSet](s, namespace, owner.Name); set != nil && set.UID == owner.UID {
		return set.UID, set.Spec.Replicas
	}
	if deployment := store.Find[*appsv1.Deployment](s, namespace, owner.Name); deployment != nil && deployment.UID == owner.UID {
		return deployment.UID, deployment.Spec.Replicas
	}
	if set := store.Find[*appsv1.ReplicaSet](s, namespace, owner.Name); set != nil && set.UID == owner.UID {
		if above := metav1.GetControllerOfNoCopy(set); above != nil && above.Kind == "Deployment" {
			return scaled(s, namespace, above)
		}
		return set.UID, set.Spec.Replicas
	}
	return "", nil
}
