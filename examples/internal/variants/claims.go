package variants

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func storage(g *grid) resource.Quantity {
	return *resource.NewQuantity(int64(g.Spec.StorageGiB)<<30, resource.BinarySI)
}

func claimSpec(g *grid) corev1.PersistentVolumeClaimSpec {
	return corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: storage(g)}},
	}
}

func tooSmall(g *grid, claim *corev1.PersistentVolumeClaim) bool {
	return claim.Spec.Resources.Requests.Storage().Cmp(storage(g)) < 0
}

// growClaims judges each claim by its own size. Only a bound one can grow, and binding starts another pass.
func (o *operator) growClaims(ctx context.Context, g *grid) error {
	var claims corev1.PersistentVolumeClaimList
	err := o.List(ctx, &claims, partOf(g, member))
	if err != nil {
		return err
	}
	for _, old := range claims.Items {
		if old.Status.Phase != corev1.ClaimBound || !tooSmall(g, &old) {
			continue
		}
		claim := old.DeepCopy()
		claim.Spec.Resources.Requests[corev1.ResourceStorage] = storage(g)
		err = o.update(ctx, &old, claim)
		if err != nil {
			return err
		}
	}
	return nil
}

// The rest is for variants.

// removeSurplusClaims deletes the claim of each member that was scaled in, once its pod is gone.
func (o *operator) removeSurplusClaims(ctx context.Context, g *grid) error {
	var pods corev1.PodList
	err := o.live.List(ctx, &pods, partOf(g, member))
	if err != nil {
		return err
	}
	return o.removeIf(ctx, &corev1.PersistentVolumeClaimList{}, partOf(g, member), func(claim client.Object) bool {
		used := slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return ordinal(&pod) == ordinal(claim) })
		return surplus(g)(claim) && !used
	})
}

// replaceSetToGrow makes the operator delete a StatefulSet whose claim template is
// too small, and then take a step. The next StatefulSet adopts the pods.
func (o *operator) replaceSetToGrow(then step) {
	o.members = func(ctx context.Context, g *grid) error {
		set := &appsv1.StatefulSet{ObjectMeta: g.child("")}
		found, err := findOwn(ctx, o.live, g, set)
		if err != nil {
			return err
		}
		if !found || !tooSmall(g, &set.Spec.VolumeClaimTemplates[0]) {
			return o.putSet(ctx, g)
		}
		err = o.Delete(ctx, set, client.Preconditions{UID: &set.UID}, client.PropagationPolicy(metav1.DeletePropagationOrphan))
		if err != nil {
			return err
		}
		return cmp.Or(then(ctx, g), errNotYet)
	}
	// A Grid may be deleted while these have no owner.
	o.cleanUp = inOrder(o.removeSet, o.removeAll(&corev1.Pod{}), o.removeAll(&appsv1.ControllerRevision{}))
}

// removeSet deletes the StatefulSet and waits until it is gone, so that it makes nothing again.
func (o *operator) removeSet(ctx context.Context, g *grid) error {
	set := &appsv1.StatefulSet{ObjectMeta: g.child("")}
	found, err := find(ctx, o.live, set)
	if !found {
		return err
	}
	return cmp.Or(o.remove(ctx, set), errNotYet)
}

// removeAll returns the step that deletes every object of a kind that has the members' labels.
func (o *operator) removeAll(kind client.Object) step {
	return func(ctx context.Context, g *grid) error {
		return o.DeleteAllOf(ctx, kind, client.InNamespace(g.Namespace), client.MatchingLabels(g.labels(member)))
	}
}
