package workloads

import (
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// After a failure the Job controller waits 10 s, doubling to 10 minutes, and forgets at a success.
const (
	backOffInitial = 10 * time.Second
	backOffMax     = 10 * time.Minute
)

// streaks holds each job's run of failures, which upstream too keeps only in memory.
type streaks map[types.UID]streak

type streak struct {
	backOff time.Duration
	retryAt time.Time
}

// tally counts each pod that has ended once, by taking off its tracking
// finalizer. As in isPodFailed, a pod that is deleted before it succeeds has failed.
func (j *job) tally() {
	j.pods = dependents[*corev1.Pod](j.turn, selectedBy(j.spec.Selector))
	for _, pod := range j.pods {
		if active(pod) || !tracked(pod) {
			continue
		}
		if pod.Status.Phase == corev1.PodSucceeded {
			j.status.Succeeded++
			delete(j.streaks, j.obj.UID)
		} else {
			j.status.Failed++
			backOff := min(max(2*j.streaks[j.obj.UID].backOff, backOffInitial), backOffMax)
			j.streaks[j.obj.UID] = streak{backOff, time.Now().Add(backOff)}
		}
		untrack(j.Store, pod)
	}
	j.status.Active = count(j.pods, active)
	j.status.Ready = new(count(filter(j.pods, active), ready))
	j.status.Terminating = new(count(j.pods, func(pod *corev1.Pod) bool { return deleted(pod) && !store.Finished(pod) }))
	j.status.UncountedTerminatedPods = &batchv1.UncountedTerminatedPods{}
}

// staff follows manageJob. A job without completions starts no more pods after its first success.
func (j *job) staff() {
	want := *j.spec.Parallelism
	if j.spec.Completions != nil {
		want = max(0, min(want, *j.spec.Completions-j.status.Succeeded))
	} else if j.status.Succeeded > 0 {
		want = min(want, j.status.Active)
	}
	for _, pod := range surplus(filter(j.pods, active), want) {
		j.deletePod(untrack(j.Store, pod)) // so that it is no failure
		j.status.Active--
	}
	for ; j.status.Active < want && j.passed(j.streaks[j.obj.UID].retryAt); j.status.Active++ {
		pod := j.newPod(&j.spec.Template)
		pod.Finalizers = append(pod.Finalizers, batchv1.JobTrackingFinalizer)
		if j.createPod(pod) != nil {
			return
		}
	}
}

// syncJobPod follows syncOrphanPod: it lets go of a pod that no job is left to count.
func syncJobPod(t turn[*corev1.Pod]) {
	if owner := metav1.GetControllerOfNoCopy(t.obj); owner != nil {
		if job := store.Find[*batchv1.Job](t.Store, t.obj.Namespace, owner.Name); job != nil && job.UID == owner.UID && !deleted(job) {
			return
		}
	}
	untrack(t.Store, t.obj)
}

func tracked(pod *corev1.Pod) bool {
	return slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer)
}

func untrack(s *store.Store, pod *corev1.Pod) *corev1.Pod {
	return store.Edit(s, pod, func(pod *corev1.Pod) {
		pod.Finalizers = filter(pod.Finalizers, func(f string) bool { return f != batchv1.JobTrackingFinalizer })
	})
}
