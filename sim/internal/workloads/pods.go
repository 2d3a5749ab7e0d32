package workloads

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// hashes numbers the templates that a world has seen. Upstream hashes their
// content, but that may hold a random password, and names must repeat with the seed.
type hashes map[string]uint32

// of returns ten characters, which is the longest and the most common length upstream.
func (h hashes) of(template *corev1.PodTemplateSpec, collisions int32) string {
	key := string(encode(template)) + strconv.Itoa(int(collisions))
	if h[key] == 0 {
		h[key] = uint32(len(h) + 1)
	}
	const scatter = 2654435761
	return rand.SafeEncodeString(fmt.Sprintf("%010d", h[key]*scatter))
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	utilruntime.Must(err)
	return data
}

// newPod follows GetPodFromTemplate, which takes only this much of the template's metadata.
func (t turn[T]) newPod(template *corev1.PodTemplateSpec) *corev1.Pod {
	template = template.DeepCopy()
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: t.obj.GetNamespace(), GenerateName: t.obj.GetName() + "-", OwnerReferences: t.asOwner(),
			Labels: template.Labels, Annotations: template.Annotations, Finalizers: template.Finalizers,
		},
		Spec: template.Spec,
	}
}

// createPod and deletePod record the events of upstream's PodControl.
func (t turn[T]) createPod(pod *corev1.Pod) error {
	if err := store.TryAdd(t.Store, pod); err != nil {
		t.warn("FailedCreate", "Error creating: %v", err)
		return err
	}
	t.note("SuccessfulCreate", "Created pod: %s", pod.Name)
	return nil
}

func (t turn[T]) deletePod(pod *corev1.Pod) {
	remove(t.Store, pod)
	t.note("SuccessfulDelete", "Deleted pod: %s", pod.Name)
}

// available follows IsPodAvailable, and asks for a turn when a ready pod will be.
func (t turn[T]) available(pod *corev1.Pod, minReadySeconds int32) bool {
	return ready(pod) && t.passed(readySince(pod).Add(seconds(minReadySeconds)))
}

func ready(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning && store.Holds(&pod.Status, corev1.PodReady)
}

func readySince(pod *corev1.Pod) time.Time {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue {
			return c.LastTransitionTime.Time
		}
	}
	return time.Time{}
}

func active(pod *corev1.Pod) bool { return !deleted(pod) && !store.Finished(pod) }

func restarts(pod *corev1.Pod) (n int32) {
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		n += c.RestartCount
	}
	return n
}

// surplus returns the pods to delete so that keep are left. Like upstream's
// ActivePods it picks those that have come least far, then the cheapest, then the newest.
func surplus(pods []*corev1.Pod, keep int32) []*corev1.Pod {
	progress := func(pod *corev1.Pod) int {
		return slices.Index([]bool{pod.Spec.NodeName == "", pod.Status.Phase == corev1.PodPending, !ready(pod), true}, true)
	}
	cost := func(pod *corev1.Pod) int {
		n, _ := strconv.Atoi(pod.Annotations[corev1.PodDeletionCost]) // zero if there is none
		return n
	}
	return slices.SortedStableFunc(slices.Values(pods), func(a, b *corev1.Pod) int {
		return cmp.Or(progress(a)-progress(b), cmp.Compare(cost(a), cost(b)), readySince(b).Compare(readySince(a)),
			cmp.Compare(restarts(b), restarts(a)), b.CreationTimestamp.Compare(a.CreationTimestamp.Time))
	})[:max(0, len(pods)-int(keep))]
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

func count[T any](all []T, holds func(T) bool) (n int32) {
	for _, item := range all {
		if holds(item) {
			n++
		}
	}
	return n
}
