package reconcile

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/driftsim/driftsim/model"
)

// terminate deletes one kind after another, and then lets the Cluster go.
func (c *Core) terminate(ctx context.Context, cluster *model.Cluster) error {
	if err := c.live().Get(ctx, client.ObjectKeyFromObject(cluster), cluster); err != nil || !cluster.Terminating() {
		return client.IgnoreNotFound(err)
	}
	kinds := []client.ObjectList{&corev1.PodList{}, &corev1.ServiceList{}, &corev1.ConfigMapList{}, &policyv1.PodDisruptionBudgetList{}}
	// Any other policy, even one that is misspelt, keeps the data.
	if policy := cluster.Spec.TerminationPolicy; policy == model.Delete || policy == model.WipeOut {
		kinds = append(kinds, &corev1.PersistentVolumeClaimList{}, &corev1.SecretList{})
	}
	for _, list := range kinds {
		if err := c.live().List(ctx, list, client.InNamespace(cluster.Namespace), client.MatchingLabels(clusterLabels(cluster))); err != nil {
			return err
		}
		var left []client.Object
		if err := meta.EachListItem(list, func(obj runtime.Object) error {
			left = append(left, obj.(client.Object))
			return nil
		}); err != nil {
			return err
		}
		if len(left) == 0 {
			continue
		}
		if err := c.writeStatus(ctx, cluster, summary(cluster, model.Deleting, "waiting for "+left[0].GetName()+" to go")); err != nil {
			return err
		}
		return c.delete(ctx, left...)
	}
	if controllerutil.RemoveFinalizer(cluster, finalizer) {
		return c.Client.Update(ctx, cluster)
	}
	return nil
}
