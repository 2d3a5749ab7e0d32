package workloads

import (
	"cmp"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// A job is one turn of the Job controller.
type job struct {
	turn[*batchv1.Job]
	spec    *batchv1.JobSpec
	status  batchv1.JobStatus
	streaks streaks
	pods    []*corev1.Pod
}

func syncJob(t turn[*batchv1.Job], streaks streaks) {
	j := &job{turn: t, spec: &t.obj.Spec, status: *t.obj.Status.DeepCopy(), streaks: streaks}
	if field := unsimulated(j.spec); field != "" {
		j.refuse(field)
		return
	}
	if end := cmp.Or(j.condition(batchv1.JobComplete), j.condition(batchv1.JobFailed)); end != nil {
		j.expire(end)
		return
	}
	j.status.StartTime = cmp.Or(j.status.StartTime, new(store.Now()))
	j.tally()
	switch verdict := j.judge(); {
	case verdict != nil:
		j.finish(*verdict)
	case !deleted(j.obj):
		j.staff()
	}
	store.Edit(j.Store, j.obj, func(obj *batchv1.Job) { obj.Status = j.status })
}

// unsimulated names a field of the spec that the controller would get wrong.
func unsimulated(spec *batchv1.JobSpec) string {
	switch {
	case *spec.CompletionMode != batchv1.NonIndexedCompletion:
		return "spec.completionMode Indexed"
	case *spec.Suspend:
		return "spec.suspend"
	case spec.PodFailurePolicy != nil:
		return "spec.podFailurePolicy"
	case spec.SuccessPolicy != nil:
		return "spec.successPolicy"
	case spec.BackoffLimitPerIndex != nil:
		return "spec.backoffLimitPerIndex"
	case spec.MaxFailedIndexes != nil:
		return "spec.maxFailedIndexes"
	case *spec.PodReplacementPolicy != batchv1.TerminatingOrFailed:
		return "spec.podReplacementPolicy " + string(*spec.PodReplacementPolicy)
	case ptr.Deref(spec.ManagedBy, batchv1.JobControllerName) != batchv1.JobControllerName:
		return "spec.managedBy"
	}
	return ""
}

// judge follows upstream's syncJob in its order of reasons. It returns the
// condition that announces the job's end, or nil while that is open.
func (j *job) judge() *batchv1.JobCondition {
	if verdict := cmp.Or(j.condition(batchv1.JobFailureTarget), j.condition(batchv1.JobSuccessCriteriaMet)); verdict != nil {
		return verdict
	}
	switch deadline := j.spec.ActiveDeadlineSeconds; {
	case j.status.Failed > *j.spec.BackoffLimit || j.restartedTooOften():
		return j.declare(batchv1.JobFailureTarget, batchv1.JobReasonBackoffLimitExceeded, "Job has reached the specified backoff limit")
	case deadline != nil && j.passed(j.status.StartTime.Add(seconds(*deadline))):
		return j.declare(batchv1.JobFailureTarget, batchv1.JobReasonDeadlineExceeded, "Job was active longer than specified deadline")
	case j.status.Active == 0 && j.status.Succeeded >= ptr.Deref(j.spec.Completions, 1):
		return j.declare(batchv1.JobSuccessCriteriaMet, batchv1.JobReasonCompletionsReached, "Reached expected number of succeeded pods")
	}
	return nil
}

// restartedTooOften follows pastBackoffLimitOnFailure.
func (j *job) restartedTooOften() bool {
	var n int32
	for _, pod := range filter(j.pods, active) {
		n += restarts(pod)
	}
	return j.spec.Template.Spec.RestartPolicy == corev1.RestartPolicyOnFailure && n >= max(1, *j.spec.BackoffLimit)
}

// finish deletes the pods that still run. As upstream since 1.31, the job is Complete or Failed only when they have stopped.
func (j *job) finish(verdict batchv1.JobCondition) {
	for _, pod := range filter(j.pods, active) {
		j.deletePod(pod)
	}
	j.tally()
	if *j.status.Terminating > 0 {
		return
	}
	delete(j.streaks, j.obj.UID)
	if verdict.Type == batchv1.JobFailureTarget {
		j.declare(batchv1.JobFailed, verdict.Reason, verdict.Message)
		j.warn(verdict.Reason, "%s", verdict.Message)
		return
	}
	j.status.CompletionTime = &j.declare(batchv1.JobComplete, verdict.Reason, verdict.Message).LastTransitionTime
	j.note("Completed", "Job completed")
}

// expire is the TTL-after-finished controller.
func (j *job) expire(end *batchv1.JobCondition) {
	if ttl := j.spec.TTLSecondsAfterFinished; ttl != nil && !deleted(j.obj) && j.passed(end.LastTransitionTime.Add(seconds(*ttl))) {
		store.Remove(j.Store, j.obj, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)})
	}
}

func (j *job) condition(typ batchv1.JobConditionType) *batchv1.JobCondition {
	i := slices.IndexFunc(j.status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == typ && c.Status == corev1.ConditionTrue })
	if i < 0 {
		return nil
	}
	return &j.status.Conditions[i]
}

func (j *job) declare(typ batchv1.JobConditionType, reason, message string) *batchv1.JobCondition {
	c := batchv1.JobCondition{Type: typ, Status: corev1.ConditionTrue, Reason: reason, Message: message, LastProbeTime: store.Now(), LastTransitionTime: store.Now()}
	j.status.Conditions = append(j.status.Conditions, c)
	return &c
}
