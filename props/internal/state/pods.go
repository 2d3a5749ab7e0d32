package state

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Ready reports whether Kubernetes calls a pod ready. It is false for nil.
func Ready(pod *corev1.Pod) bool {
	return pod != nil && hasCondition(pod, corev1.PodReady, corev1.ConditionTrue)
}

func hasCondition(pod *corev1.Pod, typ corev1.PodConditionType, status corev1.ConditionStatus) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == typ && c.Status == status })
}

// Serving reports whether a pod is ready, and not about to go.
func Serving(pod *corev1.Pod) bool { return Ready(pod) && pod.DeletionTimestamp == nil }

// Finished reports whether a pod has done its work, or is a failed one that its Deployment or Job leaves behind.
func Finished(pod *corev1.Pod) bool {
	if pod == nil {
		return false
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed && owner != nil && (owner.Kind == "ReplicaSet" || owner.Kind == "Job")
}

// InHook reports whether a pod may be waiting for a postStart hook.
func InHook(pod *corev1.Pod) bool {
	return !Ready(pod) && slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Lifecycle != nil && c.Lifecycle.PostStart != nil })
}

// Pulling reports whether a pod cannot pull an image.
func Pulling(pod *corev1.Pod) bool {
	return slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), func(c corev1.ContainerStatus) bool {
		return c.State.Waiting != nil && c.State.Waiting.Reason == "ImagePullBackOff"
	})
}

// Mounting reports whether a pod waits for its volumes.
func Mounting(pod *corev1.Pod) bool {
	return hasCondition(pod, corev1.PodReadyToStartContainers, corev1.ConditionFalse)
}

// started reports whether any container shows as running. None does while a postStart hook holds the pod up.
func started(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Running != nil })
}

// WhyUnschedulable is empty for a pod that only lacks its claim, which is the operator's to mend.
func WhyUnschedulable(pod *corev1.Pod) string {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && !strings.Contains(c.Message, "persistentvolumeclaim ") {
			return c.Message
		}
	}
	return ""
}

// ClaimsOf returns the names of a pod's claims.
func ClaimsOf(pod *corev1.Pod) (names []string) {
	for _, v := range pod.Spec.Volumes {
		if v.PersistentVolumeClaim != nil {
			names = append(names, v.PersistentVolumeClaim.ClaimName)
		}
	}
	return names
}

// PodNames returns them in alphabetical order.
func (s *State) PodNames() []string { return slices.Sorted(maps.Keys(s.Pods)) }

// Unschedulable returns the first pod that no node has room for, or nil. An outdated one is the operator's to replace.
func (s *State) Unschedulable() *corev1.Pod {
	for _, name := range s.PodNames() {
		if s.lacksNode(s.Pods[name]) {
			return s.Pods[name]
		}
	}
	return nil
}

func (s *State) lacksNode(pod *corev1.Pod) bool {
	return WhyUnschedulable(pod) != "" && !s.Shape.Outdated(pod)
}

// Instances returns every name that is wanted, has a pod, or is known to the database.
func (s *State) Instances() []string {
	names, _ := s.Shape.Wanted()
	names = slices.AppendSeq(names, maps.Keys(s.Pods))
	for _, m := range s.Database.Members {
		names = append(names, m.Pod)
	}
	return s.inOrder(names)
}

// PodsOf returns the pods of a component, by ordinal.
func (s *State) PodsOf(component string) []string {
	return s.inOrder(slices.DeleteFunc(slices.Collect(maps.Keys(s.Pods)), func(name string) bool { return s.Shape.Component(name) != component }))
}

// PodsOn returns the pods on a node.
func (s *State) PodsOn(node string) []string {
	return slices.DeleteFunc(s.Instances(), func(name string) bool { return s.Pods[name] == nil || s.Pods[name].Spec.NodeName != node })
}

// inOrder returns instance names by component and ordinal, each once.
func (s *State) inOrder(names []string) []string {
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(s.Shape.Component(a), s.Shape.Component(b)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
	return slices.Compact(names)
}

// A Family is the resource's pods of one [Inventory.FamilyOf], without those that have finished.
type Family struct {
	Name string
	Pods []*corev1.Pod
	// Wanted is its workload's replicas, or else the number of its pods.
	Wanted, Serving int
}

// PodFamilies returns each family that there has been, in order, though it may now be empty.
func (s *State) PodFamilies() []Family {
	names := slices.Compact(slices.Sorted(maps.Values(s.families)))
	families := make([]Family, len(names))
	for i, name := range names {
		families[i].Name = name
	}
	replicas := map[string]int{}
	if wanted, _, ok := Replicas(s.Resource); ok && s.Lives > 0 {
		replicas[s.Ref.Name] = wanted
	}
	for _, child := range s.Children {
		if wanted, _, ok := Replicas(child.Object); ok {
			replicas[child.Ref.Name] = wanted
		}
	}
	for _, name := range s.PodNames() {
		pod := s.Pods[name]
		if s.FamilyOf(name) == "" || Finished(pod) {
			continue
		}
		f := &families[slices.Index(names, s.FamilyOf(name))]
		f.Pods, f.Wanted = append(f.Pods, pod), f.Wanted+1
		if Serving(pod) {
			f.Serving++
		}
	}
	for i, f := range families {
		if wanted, ok := replicas[f.Name]; ok {
			families[i].Wanted = wanted
		}
	}
	return families
}
