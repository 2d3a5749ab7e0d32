package reconcile

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
)

// An instance is a name that is wanted, or that has a pod, a claim or a membership.
type instance struct {
	component *component
	name      string
	ordinal   int
	wanted    bool
	pod       *corev1.Pod
	claims    map[string]*corev1.PersistentVolumeClaim // by volume
	member    *engines.Member
	// trouble is what its node or its events say, where the pod itself does not.
	trouble string
}

func (in *instance) setClaim(claim *corev1.PersistentVolumeClaim) {
	if in.claims == nil {
		in.claims = map[string]*corev1.PersistentVolumeClaim{}
	}
	in.claims[claim.Labels[labelVolume]] = claim
}

// data returns the claim that also carries the instance's durable marks, or nil.
func (in *instance) data() *corev1.PersistentVolumeClaim { return in.claims[engines.DataVolume] }

func (in *instance) mark(annotation string) string {
	if in.data() == nil {
		return ""
	}
	return in.data().Annotations[annotation]
}

// up is Kubernetes' word, and ready adds the database's.
func (in *instance) up() bool {
	return in.holds(corev1.PodReady) && in.pod.DeletionTimestamp == nil
}

// justUp means that the database may not have noticed yet.
func (in *instance) justUp() bool {
	return in.up() && time.Since(in.condition(corev1.PodReady).LastTransitionTime.Time) < pollAtRest
}

// catchingUp means that it has lately come up, and replicates, though it is no full member yet.
func (in *instance) catchingUp() bool {
	joining := in.member != nil && in.member.Joining && in.member.Alive
	return joining && in.up() && time.Since(in.condition(corev1.PodReady).LastTransitionTime.Time) < patience/2
}

// condition returns a condition of the pod, empty if there is no such thing.
func (in *instance) condition(typ corev1.PodConditionType) *corev1.PodCondition {
	if in.pod != nil {
		if i := slices.IndexFunc(in.pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == typ }); i >= 0 {
			return &in.pod.Status.Conditions[i]
		}
	}
	return &corev1.PodCondition{}
}

func (in *instance) holds(typ corev1.PodConditionType) bool {
	return in.condition(typ).Status == corev1.ConditionTrue
}

func (in *instance) ready() bool { return in.up() && in.joined() && in.member.Alive }

func (in *instance) joined() bool { return in.member != nil && !in.member.Joining }

func (in *instance) leads() bool { return in.member != nil && in.member.Leader }

// running reports whether a container may run. It can be voting long before it
// is ready, and shows as waiting for as long as its postStart hook lasts.
func (in *instance) running() bool {
	return in.pod != nil && (in.holds(corev1.PodReadyToStartContainers) && in.blocked() == "" ||
		slices.ContainsFunc(in.pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Running != nil }))
}

// starting returns how long the kubelet has been starting a container, with nothing to say of it.
func (in *instance) starting() time.Duration {
	if !in.holds(corev1.PodReadyToStartContainers) || in.blocked() != "" {
		return 0
	}
	began := in.condition(corev1.PodReadyToStartContainers).LastTransitionTime
	for _, c := range in.pod.Status.ContainerStatuses {
		if exit := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated); exit != nil && began.Before(&exit.FinishedAt) {
			began = exit.FinishedAt
		}
		if c.State.Running == nil {
			return time.Since(began.Time)
		}
	}
	return 0
}

// newcomer goes by the cluster's stored status. With none, any instance may have been a member.
func (in *instance) newcomer(cluster *model.Cluster) bool {
	component := cluster.Status.Component(in.component.Name)
	status, listed := component.Instance(in.name)
	return status.Newcomer || !listed && component.Name != ""
}

func (in *instance) hasDisk() bool {
	return in.data() != nil && in.data().Status.Phase == corev1.ClaimBound && in.data().DeletionTimestamp == nil
}

// lost returns a claim whose volume no longer exists, or nil.
func (in *instance) lost() *corev1.PersistentVolumeClaim {
	for _, volume := range in.component.spec.Volumes {
		if claim := in.claims[volume.Name]; claim != nil && claim.Status.Phase == corev1.ClaimLost {
			return claim
		}
	}
	return nil
}

func (in *instance) outdated() bool {
	return in.pod != nil && (in.pod.Labels[labelRevision] != in.component.revision || in.pod.Labels[labelVersion] != in.component.version)
}

// growing returns a claim that is smaller than the spec asks, or nil.
func (in *instance) growing() *corev1.PersistentVolumeClaim {
	for _, volume := range in.component.spec.Volumes {
		if claim := in.claims[volume.Name]; claim != nil && claim.Status.Phase == corev1.ClaimBound && volume.Size.Cmp(*claim.Status.Capacity.Storage()) > 0 {
			return claim
		}
	}
	return nil
}

// leaving means that it has begun to leave. It finishes even if it is wanted
// again, since a dropped voter cannot return with its old disk.
func (in *instance) leaving() bool {
	return in.mark(annotationLeaving) != "" || in.data() != nil && in.data().DeletionTimestamp != nil && in.lost() == nil
}

// rebuilding means that it is to leave, and then return with empty volumes.
func (in *instance) rebuilding() bool {
	asked := in.component.spec.Rebuilds[in.name]
	return in.wanted && (in.leaving() || in.data() != nil && asked != "" && asked != in.mark(annotationRebuild))
}

// stays reports whether it should be a member for now. A surplus instance does
// while another is rebuilt, to hold that one's data.
func (in *instance) stays() bool {
	if in.wanted {
		return !in.rebuilding()
	}
	// One whose claim was lost gets another, or the data would have nowhere to go.
	exists := in.data() != nil || in.member != nil && !in.member.Draining
	return exists && !in.leaving() && in.component.find((*instance).rebuilding) != nil
}
