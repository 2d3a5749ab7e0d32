package workloads

import (
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

func (s *statefulSet) podName(ordinal int) string { return s.obj.Name + "-" + strconv.Itoa(ordinal) }

// ordinalOf returns -1 for a pod that is not named after the set.
func (s *statefulSet) ordinalOf(pod client.Object) int {
	digits, named := strings.CutPrefix(pod.GetName(), s.obj.Name+"-")
	ordinal, err := strconv.Atoi(digits)
	if !named || err != nil || len(digits) > 1 && digits[0] == '0' {
		return -1
	}
	return ordinal
}

// findPods follows getPodsForStatefulSet: a member needs both the labels and the name.
func (s *statefulSet) findPods() {
	selected := selectedBy(s.spec.Selector)
	pods := dependents[*corev1.Pod](s.turn, func(pod client.Object) bool { return selected(pod) && s.ordinalOf(pod) >= 0 })
	s.pods = make(map[int]*corev1.Pod, len(pods))
	for _, pod := range pods {
		s.pods[s.ordinalOf(pod)] = pod
	}
}

func (s *statefulSet) identity(ordinal int) labels.Set {
	return labels.Set{appsv1.StatefulSetPodNameLabel: s.podName(ordinal), appsv1.PodIndexLabel: strconv.Itoa(ordinal)}
}

// revisionFor follows newVersionedStatefulSetPod: a pod below the partition
// comes back as it was. With no partition given, so does one that the rollout has yet to reach.
func (s *statefulSet) revisionFor(ordinal int) *appsv1.ControllerRevision {
	kept, strategy := s.partition(), s.spec.UpdateStrategy
	if strategy.Type == appsv1.RollingUpdateStatefulSetStrategyType && strategy.RollingUpdate == nil {
		kept = int(s.obj.Status.CurrentReplicas)
	}
	if ordinal < s.first+kept {
		return s.current
	}
	return s.update
}

// create follows CreateStatefulPod: first the claims, then the pod.
func (s *statefulSet) create(ordinal int) error {
	if s.claimsAreDoomed(ordinal) {
		return nil
	}
	revision := s.revisionFor(ordinal)
	pod := s.newPod(templateOf(revision))
	pod.Name, pod.Labels = s.podName(ordinal), labels.Merge(pod.Labels, s.identity(ordinal))
	pod.Labels[appsv1.StatefulSetRevisionLabel] = revision.Name
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, s.spec.ServiceName
	pod.Spec.Volumes = s.withClaims(ordinal, pod.Spec.Volumes)
	err := s.createClaims(ordinal)
	if err == nil {
		err = store.TryAdd(s.Store, pod)
	}
	if err == nil {
		s.retainClaims(ordinal, pod)
	}
	return s.record("Create", pod, err)
}

// mend follows UpdateStatefulPod. The API refuses to add a volume, so a set
// that has adopted a pod without one of its claims is stuck until that pod is deleted.
func (s *statefulSet) mend(ordinal int) error {
	pod := s.pods[ordinal]
	s.retainClaims(ordinal, pod)
	mounted := store.Claims(pod)
	lacksClaim := slices.ContainsFunc(s.spec.VolumeClaimTemplates, func(template corev1.PersistentVolumeClaim) bool {
		return !slices.Contains(mounted, s.claimName(template, ordinal))
	})
	if !lacksClaim && pod.Labels[appsv1.StatefulSetPodNameLabel] == pod.Name {
		return nil
	}
	pod = pod.DeepCopy()
	pod.Labels = labels.Merge(pod.Labels, s.identity(ordinal))
	kind, err := s.Store.Of(pod)
	if err == nil && lacksClaim {
		pod.Spec.Volumes, err = s.withClaims(ordinal, pod.Spec.Volumes), s.createClaims(ordinal)
	}
	if err == nil {
		_, err = s.Store.Update(kind, pod, store.Options{})
	}
	return s.record("Update", pod, err)
}

func (s *statefulSet) delete(pod *corev1.Pod) {
	if !deleted(pod) {
		remove(s.Store, pod)
		s.note("SuccessfulDelete", "delete Pod %s in StatefulSet %s successful", pod.Name, s.obj.Name)
	}
}

// record tells the outcome of a write to a pod in an event, and passes its error on.
func (s *statefulSet) record(verb string, pod *corev1.Pod, err error) error {
	what := strings.ToLower(verb) + " Pod " + pod.Name + " in StatefulSet " + s.obj.Name
	if err != nil {
		s.warn("Failed"+verb, "%s failed error: %v", what, err)
	} else {
		s.note("Successful"+verb, "%s successful", what)
	}
	return err
}
