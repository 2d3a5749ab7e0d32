package workloads

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// alarms has each CronJob's next turn. The world does not wait for one to come to rest, as it may be a year off.
type alarms map[types.UID]*loop.Timer

// syncCronJob follows upstream's function of that name.
func syncCronJob(t turn[*batchv1.CronJob], alarms alarms) {
	spec, status := &t.obj.Spec, batchv1.CronJobStatus{LastScheduleTime: t.obj.Status.LastScheduleTime, LastSuccessfulTime: t.obj.Status.LastSuccessfulTime}
	jobs := filter(store.All[*batchv1.Job](t.Store, t.obj.Namespace), func(job *batchv1.Job) bool { return metav1.IsControlledBy(job, t.obj) && !deleted(job) })
	slices.SortStableFunc(jobs, func(a, b *batchv1.Job) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	succeeded, failed := filter(jobs, ended(batchv1.JobComplete)), filter(jobs, ended(batchv1.JobFailed))
	running := filter(jobs, func(job *batchv1.Job) bool { return !slices.Contains(succeeded, job) && !slices.Contains(failed, job) })
	if len(succeeded) > 0 {
		status.LastSuccessfulTime = succeeded[len(succeeded)-1].Status.CompletionTime
	}
	for _, job := range slices.Concat(allButLast(succeeded, *spec.SuccessfulJobsHistoryLimit), allButLast(failed, *spec.FailedJobsHistoryLimit)) {
		remove(t.Store, job)
	}
	alarms[t.obj.UID].Stop()
	if !*spec.Suspend && !deleted(t.obj) {
		due, next := dueTimes(t.obj)
		if !next.IsZero() {
			alarms[t.obj.UID] = t.actor.Background(time.Until(next), func() { t.schedule(client.ObjectKeyFromObject(t.obj), 0) })
		}
		if !due.IsZero() && (len(running) == 0 || spec.ConcurrencyPolicy != batchv1.ForbidConcurrent) {
			running, status.LastScheduleTime = startJob(t, due, running), new(metav1.NewTime(due))
		}
	}
	for _, job := range running {
		status.Active = append(status.Active, corev1.ObjectReference{APIVersion: "batch/v1", Kind: "Job", Namespace: job.Namespace, Name: job.Name, UID: job.UID})
	}
	store.Edit(t.Store, t.obj, func(job *batchv1.CronJob) { job.Status = status })
}

func ended(how batchv1.JobConditionType) func(*batchv1.Job) bool {
	return func(job *batchv1.Job) bool {
		return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == how && c.Status == corev1.ConditionTrue })
	}
}

func allButLast(jobs []*batchv1.Job, n int32) []*batchv1.Job {
	return jobs[:max(0, len(jobs)-int(max(n, 0)))]
}

// dueTimes follows mostRecentScheduleTime. Either is zero if there is none.
func dueTimes(job *batchv1.CronJob) (missed, next time.Time) {
	schedule, _ := store.Schedule(&job.Spec) // it has passed validation
	since := cmp.Or(job.Status.LastScheduleTime, &job.CreationTimestamp).Time
	if deadline := job.Spec.StartingDeadlineSeconds; deadline != nil && time.Since(since) > seconds(*deadline) {
		since = time.Now().Add(-seconds(*deadline))
	}
	for next = schedule.Next(since); !next.IsZero() && !next.After(time.Now()); next = schedule.Next(next) {
		missed = next
	}
	return missed, next
}

// startJob returns those that then run.
func startJob(t turn[*batchv1.CronJob], due time.Time, running []*batchv1.Job) []*batchv1.Job {
	if t.obj.Spec.ConcurrencyPolicy == batchv1.ReplaceConcurrent {
		for _, job := range running {
			remove(t.Store, job)
		}
		running = nil
	}
	template := t.obj.Spec.JobTemplate.DeepCopy()
	job := &batchv1.Job{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: t.obj.Namespace, Name: fmt.Sprint(t.obj.Name, "-", due.Unix()/60), OwnerReferences: t.asOwner(), Labels: template.Labels, Annotations: template.Annotations,
	}}
	if err := store.TryAdd(t.Store, job); err != nil {
		t.warn("FailedCreate", "Error creating job: %v", err)
		return running
	}
	t.note("SuccessfulCreate", "Created job %s", job.Name)
	return append(running, job)
}
