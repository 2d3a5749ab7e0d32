package workloads

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// A statefulSet is one turn of the StatefulSet controller.
type statefulSet struct {
	turn[*appsv1.StatefulSet]
	spec       *appsv1.StatefulSetSpec
	ordered    bool
	first, end int                 // the ordinals that are wanted; end is not
	pods       map[int]*corev1.Pod // by ordinal

	current, update *appsv1.ControllerRevision
}

func syncStatefulSet(t turn[*appsv1.StatefulSet], hashes hashes) {
	spec := &t.obj.Spec
	if r := spec.UpdateStrategy.RollingUpdate; r != nil && r.MaxUnavailable != nil && *r.MaxUnavailable != intstr.FromInt32(1) {
		t.refuse("spec.updateStrategy.rollingUpdate.maxUnavailable")
		return
	}
	s := &statefulSet{turn: t, spec: spec, ordered: spec.PodManagementPolicy == appsv1.OrderedReadyPodManagement}
	s.first = int(ptr.Deref(spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
	s.end = s.first + int(*spec.Replicas)
	s.findPods()
	if deleted(s.obj) {
		s.report(s.obj.Status.CurrentRevision, s.obj.Status.UpdateRevision)
		return
	}
	history, before := s.revise(hashes), s.Store.Version()
	// The order is why, under OrderedReady, no new template replaces a pod that is not ready.
	if s.fill() && s.trim() {
		s.roll()
	}
	if s.Store.Version() != before {
		s.findPods()
	}
	s.report(s.current.Name, s.update.Name)
	s.forget(history)
}

func (s *statefulSet) wanted(ordinal int) bool { return s.first <= ordinal && ordinal < s.end }

func (s *statefulSet) healthy(pod *corev1.Pod) bool {
	return pod != nil && !deleted(pod) && s.available(pod, s.spec.MinReadySeconds)
}

// fill follows processReplica: it makes the wanted pods from the lowest ordinal
// up, under OrderedReady each when the last is available. It reports whether the turn may go on.
func (s *statefulSet) fill() bool {
	for ordinal := s.first; ordinal < s.end; ordinal++ {
		var err error
		switch pod := s.pods[ordinal]; {
		case pod == nil:
			err = s.create(ordinal)
		case store.Finished(pod):
			s.delete(pod)
		case pod.Status.Phase == corev1.PodPending && s.createClaims(ordinal) != nil:
			return false
		case !s.ordered || s.healthy(pod):
			err = s.mend(ordinal)
		}
		if err != nil || s.ordered && !s.healthy(s.pods[ordinal]) {
			return false
		}
	}
	return true
}

// trim follows processCondemned: it deletes the other pods from the highest
// ordinal down, under OrderedReady each when the last is gone. It reports whether the turn may go on.
func (s *statefulSet) trim() bool {
	condemned := slices.DeleteFunc(slices.Sorted(maps.Keys(s.pods)), s.wanted)
	for _, ordinal := range condemned {
		s.retainClaims(ordinal, s.pods[ordinal])
	}
	firstUnhealthy := slices.IndexFunc(condemned, func(ordinal int) bool { return !s.healthy(s.pods[ordinal]) })
	for i, ordinal := range slices.Backward(condemned) {
		// An unhealthy pod waits for the unhealthy ones below it.
		if pod := s.pods[ordinal]; !s.ordered || s.healthy(pod) || i == firstUnhealthy {
			s.delete(pod)
		}
		if s.ordered {
			return false
		}
	}
	return true
}

// roll deletes the highest outdated pod down to the partition, once all above it are available.
func (s *statefulSet) roll() {
	if s.spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return
	}
	for ordinal := s.end - 1; ordinal >= s.first+s.partition(); ordinal-- {
		pod := s.pods[ordinal]
		if pod != nil && !store.Finished(pod) && revisionOf(pod) != s.update.Name {
			s.delete(pod)
			return
		}
		if !s.healthy(pod) {
			return
		}
	}
}

func (s *statefulSet) partition() int {
	if rolling := s.spec.UpdateStrategy.RollingUpdate; rolling != nil {
		return int(*rolling.Partition)
	}
	return 0
}

// report follows computeReplicaStatus: a terminating pod belongs to no revision, but still counts as a replica.
func (s *statefulSet) report(current, update string) {
	pods := make([]*corev1.Pod, 0, len(s.pods))
	for _, ordinal := range slices.Sorted(maps.Keys(s.pods)) {
		pods = append(pods, s.pods[ordinal])
	}
	at := func(revision string) int32 {
		return count(pods, func(pod *corev1.Pod) bool { return !deleted(pod) && revisionOf(pod) == revision })
	}
	// As in completeRollingUpdate, the current revision never moves under OnDelete.
	rolling := s.spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType
	if rolling && min(at(update), count(pods, ready)) >= *s.spec.Replicas {
		current = update
	}
	store.Edit(s.Store, s.obj, func(set *appsv1.StatefulSet) {
		set.Status = appsv1.StatefulSetStatus{
			ObservedGeneration: set.Generation,
			Replicas:           int32(len(pods)),
			ReadyReplicas:      count(pods, ready),
			AvailableReplicas:  count(pods, func(pod *corev1.Pod) bool { return s.available(pod, s.spec.MinReadySeconds) }),
			CurrentRevision:    current,
			CurrentReplicas:    at(current),
			UpdateRevision:     update,
			UpdatedReplicas:    at(update),
			CollisionCount:     new(int32(0)),
			Conditions:         set.Status.Conditions,
		}
	})
}
