package check

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/driftsim/driftsim/props/internal/state"
)

// Excuse returns the fault that excuses one object from a rule, or "". These excuses hold for every sort of resource.
func Excuse(s *state.State, rule string, object state.Ref) (fault string) {
	switch rule {
	case LostWrite:
		return s.DiskLoss[object.Name]
	case WriterBehind:
		return s.UnrecoverableBy()
	case Quorum:
		return s.Unnoticed(s.Group(object.Name).Members)
	case Service:
		return first(s.Blockages(), func(b state.Blockage) bool { return b.Vague() || b.Pod == s.LastLeader || servesBesideLeader(s, b.Pod) })
	case Rest: // what depends on a blocked pod may be in a crash loop
		return first(s.Blockages(), func(state.Blockage) bool { return true })
	case Drain: // its budget is rightly spent if its component is a member short
		component := s.Shape.Component(object.Name)
		if object.Kind != state.KindPod {
			component = ""
		}
		if slices.ContainsFunc(s.Disagreements(), func(d state.Disagreement) bool { return component == "" || s.Shape.Component(d.Instance) == component }) {
			return first(s.Blockages(), func(b state.Blockage) bool { return s.HoldsBack(b.Component, component) })
		}
	}
	if IsOwn(rule) && s.AtRest {
		return s.UnrecoverableBy()
	}
	return ""
}

// servesBesideLeader reports whether a client may get a pod in place of the leader, and never only that pod.
func servesBesideLeader(s *state.State, name string) (serves bool) {
	pod, leader := s.Pods[name], s.Pods[s.LastLeader]
	if !state.Ready(pod) || leader == nil {
		return false
	}
	for _, child := range s.Children {
		service, ok := child.Object.(*corev1.Service)
		if !ok || service.Spec.ClusterIP == corev1.ClusterIPNone {
			continue
		}
		switch selector := labels.SelectorFromSet(service.Spec.Selector); {
		case !selector.Matches(labels.Set(pod.Labels)):
		case selector.Matches(labels.Set(leader.Labels)):
			serves = true
		default:
			return false
		}
	}
	return serves
}

func first(blockages []state.Blockage, matches func(state.Blockage) bool) (fault string) {
	if i := slices.IndexFunc(blockages, matches); i >= 0 {
		return blockages[i].Name
	}
	return ""
}

// Blocked returns the fault behind a blockage that covers an object, or "". The blockage of a pod
// covers that pod, its workload, the resource and, if it is a member of a database, the other members.
func Blocked(s *state.State, object state.Ref) (fault string) {
	isMember := func(pod string) bool {
		m := s.Database.Member(pod)
		return m.Registered || m.Running || s.WasVoter[pod]
	}
	return first(append(s.Blockages(), s.LostClaims()...), func(b state.Blockage) bool {
		switch {
		case object == s.Ref:
			return true
		case object.Kind == state.KindPod:
			return b.Pod == object.Name || waitsInOrder(s, object.Name, b.Pod) || (b.Pod == "" || isMember(b.Pod)) && inDatabase(s, object.Name, isMember)
		case b.Pod == "":
			return true
		}
		return s.FamilyOf(b.Pod) == object.Name
	})
}

// waitsInOrder reports whether a StatefulSet may hold one pod back for another, as it does under OrderedReady.
func waitsInOrder(s *state.State, pod, other string) bool {
	if s.Pods[pod] == nil || s.FamilyOf(pod) != s.FamilyOf(other) {
		return false
	}
	set, _ := s.Workload(s.Pods[pod]).(*appsv1.StatefulSet)
	return set != nil && set.Spec.PodManagementPolicy == appsv1.OrderedReadyPodManagement
}

// inDatabase also counts a pod that has yet to join, if it is of a member's family.
func inDatabase(s *state.State, pod string, isMember func(string) bool) bool {
	return isMember(pod) || slices.ContainsFunc(s.Instances(), func(other string) bool {
		return isMember(other) && state.Stem(other) == state.Stem(pod)
	})
}
