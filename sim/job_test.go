package sim_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// newJob makes pods that succeed after a second.
func newJob(name string) *batchv1.Job {
	job := &batchv1.Job{ObjectMeta: named(name)}
	job.Spec.Template.Spec = newPod("").Spec
	job.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "MODE", Value: "plain"}}
	job.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return job
}

// toyJob makes pods that never end, or with the mode "crash" fail after 12 s.
func toyJob(mode string, policy corev1.RestartPolicy) *batchv1.Job {
	job := &batchv1.Job{ObjectMeta: named("j"), Spec: batchv1.JobSpec{Template: toyTemplate("j")}}
	setMode(&job.Spec.Template, mode)
	job.Spec.Template.Spec.RestartPolicy = policy
	return job
}

func jobState(job *batchv1.Job) string {
	state := []string{fmt.Sprintf("%d active, %d succeeded, %d failed", job.Status.Active, job.Status.Succeeded, job.Status.Failed)}
	for _, c := range job.Status.Conditions {
		state = append(state, string(c.Type)+" "+c.Reason)
	}
	return strings.Join(state, "; ")
}

func TestJobRunsItsCompletionsAFewAtATime(t *testing.T) {
	for _, c := range []struct {
		completions *int32
		pods        int
	}{{new(int32(5)), 5}, {nil, 2}} {
		inWorld(t, withToy, func(b bench) {
			job := newJob("j")
			job.Spec.Completions, job.Spec.Parallelism = c.completions, new(int32(2))
			b.create(job)
			var most int32
			b.Await(time.Minute, func() bool {
				b.exists(job)
				most = max(most, job.Status.Active)
				return job.Status.CompletionTime != nil
			})
			equal(b, "at once", most, 2)
			equal(b, "state", jobState(job), fmt.Sprintf("0 active, %d succeeded, 0 failed; SuccessCriteriaMet CompletionsReached; Complete CompletionsReached", c.pods))
			equal(b, "pods", len(b.allPods()), c.pods)
		})
	}
}

func TestJobBacksOffAndGivesUp(t *testing.T) {
	const gaveUp = "; FailureTarget BackoffLimitExceeded; Failed BackoffLimitExceeded"
	inWorld(t, withToy, func(b bench) {
		job := toyJob("crash", corev1.RestartPolicyNever)
		job.Spec.BackoffLimit = new(int32(2))
		b.create(job)
		for i, wait := range []time.Duration{10 * time.Second, 20 * time.Second} {
			b.Await(time.Minute, func() bool { return b.exists(job) && int(job.Status.Failed) > i })
			b.after(wait, wait+time.Second, func() bool { return len(b.allPods()) == i+2 })
		}
		b.settled(job)
		equal(b, "with new pods", jobState(job), "0 active, 0 succeeded, 3 failed"+gaveUp)
		b.contains(b.events("j"), "BackoffLimitExceeded: Job has reached the specified backoff limit")
	})
	inWorld(t, withToy, func(b bench) {
		job := toyJob("crash", corev1.RestartPolicyOnFailure)
		b.launch(job)
		equal(b, "with restarts", jobState(job), "0 active, 0 succeeded, 1 failed"+gaveUp)
		equal(b, "pods", len(b.allPods()), 0)
	})
}

func TestJobFailsOnceItsOverduePodsHaveStopped(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		job := toyJob("v1", corev1.RestartPolicyNever)
		job.Spec.ActiveDeadlineSeconds = new(int64(100))
		b.create(job)
		b.Advance(101 * time.Second)
		b.exists(job)
		equal(b, "while it stops", jobState(job), "0 active, 0 succeeded, 1 failed; FailureTarget DeadlineExceeded")
		b.settled(job)
		equal(b, "after", jobState(job), "0 active, 0 succeeded, 1 failed; FailureTarget DeadlineExceeded; Failed DeadlineExceeded")
	})
}

func TestDeletedJobPodIsAFailureUnlessItWasSurplus(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		job := toyJob("v1", corev1.RestartPolicyNever)
		job.Spec.Parallelism = new(int32(2))
		b.launch(job)
		b.amend(job, func() { *job.Spec.Parallelism = 1 })
		equal(b, "surplus", jobState(job), "1 active, 0 succeeded, 0 failed")
		b.delete(&b.allPods()[0])
		b.settled(job)
		equal(b, "deleted", jobState(job), "1 active, 0 succeeded, 1 failed")
		b.delete(job, client.PropagationPolicy(metav1.DeletePropagationBackground))
		b.settle()
		equal(b, "pods of a deleted job", len(b.allPods()), 0)
	})
}

func TestFinishedJobIsDeletedAfterItsTTL(t *testing.T) {
	for _, ttl := range []time.Duration{0, 5 * time.Minute, 24 * time.Hour} {
		inWorld(t, withToy, func(b bench) {
			job := newJob("j")
			job.Spec.TTLSecondsAfterFinished, job.Spec.ActiveDeadlineSeconds = new(int32(ttl.Seconds())), new(int64(3000))
			b.launch(job)
			equal(b, "job and pods", fmt.Sprint(b.exists(job), len(b.allPods())), "false 0")
			equal(b, "at rest, and not waiting for the deadline", b.Elapsed().Truncate(time.Minute), ttl+time.Minute)
		})
	}
}
