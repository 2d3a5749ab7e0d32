package search

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/props/internal/compare"
	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/state"
)

// A Survey says what there is for faults to strike.
type Survey struct {
	Pods                    int
	Claims, Hooks, Database bool
	// Calls says that the operator, or a probe, asks something of a process.
	Calls bool
	// Watched are the kinds that may be in the operator's cache, the likeliest first.
	Watched []string
	// Replaceable are the kinds of child that hold nothing which could not be made again.
	Replaceable []string
	// Unowned are the children that no garbage collector will delete.
	Unowned []state.Ref
	// Writes is about as many as the operator makes for one step.
	Writes int
}

// Assume returns the survey of a resource that has not been seen, and may have anything.
func Assume(database bool, watched ...string) Survey {
	return Survey{Pods: 3, Claims: true, Hooks: true, Calls: true, Database: database, Watched: watched, Writes: 32}
}

// SurveyOf returns that of a resource's creation.
func SurveyOf(kind string, created *compare.Reference) Survey {
	s := Survey{Database: created.Database, Calls: created.Calls || created.Database, Watched: []string{kind, state.KindPod}, Writes: 4}
	for _, write := range created.Writes {
		s.Writes = max(s.Writes, write.Nth)
	}
	for _, child := range created.Children {
		_, _, isWorkload := state.Replicas(child.Object)
		kind := child.Ref.Kind
		if pod, ok := child.Object.(*corev1.Pod); ok && !state.Finished(pod) {
			s.addPod(pod)
		}
		if (child.ByOperator || kind == state.KindClaim) && !slices.Contains(s.Watched, kind) {
			s.Watched = append(s.Watched, kind)
		}
		if child.ByOperator && len(child.GetOwnerReferences()) == 0 {
			s.Unowned = append(s.Unowned, child.Ref)
		}
		replaceable := slices.Contains([]string{"Service", "ConfigMap", "PodDisruptionBudget"}, kind) || isWorkload && !s.Database
		if child.ByOperator && replaceable && !slices.Contains(s.Replaceable, kind) {
			s.Replaceable = append(s.Replaceable, kind)
		}
	}
	return s
}

func (s *Survey) addPod(pod *corev1.Pod) {
	s.Pods, s.Claims = s.Pods+1, s.Claims || state.ClaimsOf(pod) != nil
	for _, c := range pod.Spec.Containers {
		s.Hooks = s.Hooks || c.Lifecycle != nil
		s.Calls = s.Calls || slices.ContainsFunc([]*corev1.Probe{c.ReadinessProbe, c.LivenessProbe}, func(p *corev1.Probe) bool { return p != nil && p.Exec != nil })
	}
}

func (s Survey) canStrike(verb string) bool {
	switch verb {
	case "stick-volume", "fail-mount", "empty-disk", "lose-disk", "refuse-expansion":
		return s.Claims
	case "hang-hooks", "fail-hooks", "skip-hooks":
		return s.Hooks
	case "isolate", "lag", "write":
		return s.Database
	case "hang", "drop-dns":
		return s.Calls
	case "delete-child":
		return len(s.Replaceable) > 0
	}
	return s.Pods > 0 || !plan.VerbNamed(verb).Takes(plan.Instance)
}
