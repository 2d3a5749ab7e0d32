package workloads

import (
	"cmp"
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// fenceposts follows ResolveFenceposts: the surge rounds up, the other down, and they are never both zero.
func fenceposts(spec *appsv1.DeploymentSpec) (surge, unavailable int32) {
	rolling, replicas := spec.Strategy.RollingUpdate, int(*spec.Replicas)
	if rolling == nil {
		return 0, 0
	}
	over, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxSurge, replicas, true) // both have passed validation
	under, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, replicas, false)
	if over == 0 {
		under = max(under, 1)
	}
	return int32(over), int32(min(under, replicas))
}

// roll follows rolloutRolling: the latest set grows into the surge, and then the old ones shrink.
func (d *deployment) roll() {
	replicas := *d.spec.Replicas
	room := max(0, replicas+d.surge-total(d.sets(), size))
	if d.latest == nil {
		d.createLatest(min(replicas, room))
		return
	}
	if d.scale(d.latest, min(replicas, size(d.latest)+room)) {
		return
	}
	// Old pods that are not available go first, though no faster than new ones become so.
	least := replicas - d.unavailable
	spare := total(d.old, size) + availableIn(d.latest) - least
	if spare <= 0 {
		return
	}
	d.shrinkOld(spare, func(set *appsv1.ReplicaSet) int32 { return size(set) - availableIn(set) })
	d.shrinkOld(total(d.sets(), func(set *appsv1.ReplicaSet) int32 { return min(size(set), availableIn(set)) })-least, size)
}

// shrinkOld takes up to n replicas from the old sets, oldest first, and no more from each than it can spare.
func (d *deployment) shrinkOld(n int32, spare func(*appsv1.ReplicaSet) int32) {
	for _, set := range d.old {
		if cut := min(n, spare(set)); cut > 0 {
			d.scale(set, size(set)-cut)
			n -= cut
		}
	}
}

// recreate follows rolloutRecreate: no new pod is made while an old one may still run.
func (d *deployment) recreate() {
	d.shrinkOld(math.MaxInt32, size)
	mayRun := func(pod *corev1.Pod) bool {
		return !store.Finished(pod) && slices.ContainsFunc(d.old, func(set *appsv1.ReplicaSet) bool { return metav1.IsControlledBy(pod, set) })
	}
	switch {
	case slices.ContainsFunc(store.All[*corev1.Pod](d.Store, d.obj.Namespace), mayRun):
	case d.latest == nil:
		d.createLatest(*d.spec.Replicas)
	default:
		d.scale(d.latest, *d.spec.Replicas)
	}
}

// resized follows isScalingEvent.
func (d *deployment) resized() bool {
	return slices.ContainsFunc(d.sets(), func(set *appsv1.ReplicaSet) bool {
		return size(set) > 0 && set.Annotations[desiredAnnotation] != "" && noted(set, desiredAnnotation) != *d.spec.Replicas
	})
}

// resize follows upstream's scale, which answers a change of replicas without moving a rollout on.
func (d *deployment) resize() {
	replicas, sets := *d.spec.Replicas, d.sets()
	switch inUse := filter(sets, func(set *appsv1.ReplicaSet) bool { return size(set) > 0 }); {
	case len(sets) == 0:
	case len(inUse) == 0:
		d.scale(sets[len(sets)-1], replicas)
	case len(inUse) == 1:
		d.scale(inUse[0], replicas)
	case d.latest != nil && size(d.latest) == replicas && availableIn(d.latest) == replicas && noted(d.latest, desiredAnnotation) == replicas:
		d.shrinkOld(math.MaxInt32, size)
	case replicas == 0:
		d.spread(inUse, 0)
	default:
		d.spread(inUse, replicas+d.surge)
	}
}

// spread shares out replicas in proportion to the sets' sizes. The largest
// takes up the rounding; among equals that is the newest when growing, and else the oldest.
func (d *deployment) spread(sets []*appsv1.ReplicaSet, replicas int32) {
	before := total(sets, size)
	if replicas > before {
		slices.Reverse(sets)
	}
	slices.SortStableFunc(sets, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(size(b), size(a)) })
	left := replicas
	for _, set := range sets[1:] {
		share := min(left, int32(math.Round(float64(size(set))*float64(replicas)/float64(before))))
		d.scale(set, share)
		left -= share
	}
	d.scale(sets[0], left)
}

// scale reports whether the set's size has changed.
func (d *deployment) scale(set *appsv1.ReplicaSet, replicas int32) bool {
	scaled := editSet(d.Store, set, func(set *appsv1.ReplicaSet) { d.setSize(set, replicas) })
	if set == d.latest {
		d.latest = scaled
	} else {
		d.old[slices.Index(d.old, set)] = scaled
	}
	switch before := size(set); {
	case before < replicas:
		d.note("ScalingReplicaSet", "Scaled up replica set %s from %d to %d", set.Name, before, replicas)
	case before > replicas:
		d.note("ScalingReplicaSet", "Scaled down replica set %s from %d to %d", set.Name, before, replicas)
	}
	return size(set) != replicas
}

func (d *deployment) setSize(set *appsv1.ReplicaSet, replicas int32) {
	set.Spec.Replicas = &replicas
	annotate(set, desiredAnnotation, *d.spec.Replicas)
	annotate(set, maxAnnotation, *d.spec.Replicas+d.surge)
}

func size(set *appsv1.ReplicaSet) int32        { return *set.Spec.Replicas }
func availableIn(set *appsv1.ReplicaSet) int32 { return set.Status.AvailableReplicas }

func total(sets []*appsv1.ReplicaSet, of func(*appsv1.ReplicaSet) int32) (sum int32) {
	for _, set := range sets {
		sum += of(set)
	}
	return sum
}
