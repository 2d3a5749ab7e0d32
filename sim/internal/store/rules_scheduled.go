package store

import (
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// defaultDaemonSet follows SetDefaults_DaemonSet.
func defaultDaemonSet(spec *appsv1.DaemonSetSpec) {
	fill(&spec.UpdateStrategy.Type, appsv1.RollingUpdateDaemonSetStrategyType)
	if strategy := &spec.UpdateStrategy; strategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
		fillPointer(&strategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
		fillPointer(&strategy.RollingUpdate.MaxUnavailable, intstr.FromInt32(1))
		fillPointer(&strategy.RollingUpdate.MaxSurge, intstr.FromInt32(0))
	}
	fillPointer(&spec.RevisionHistoryLimit, 10)
	defaultPodSpec(&spec.Template.Spec)
}

func validateDaemonSet(set, old *appsv1.DaemonSet) field.ErrorList {
	errs := validateReplicas("DaemonSet", set.Spec.Template, set.Spec.Selector, 0, set.Spec.MinReadySeconds)
	if old != nil {
		errs = append(errs, validation.ValidateImmutableField(set.Spec.Selector, old.Spec.Selector, selectorPath)...)
	}
	return errs
}

// defaultCronJob follows SetDefaults_CronJob.
func defaultCronJob(spec *batchv1.CronJobSpec) {
	fill(&spec.ConcurrencyPolicy, batchv1.AllowConcurrent)
	fillPointer(&spec.Suspend, false)
	fillPointer(&spec.SuccessfulJobsHistoryLimit, 3)
	fillPointer(&spec.FailedJobsHistoryLimit, 1)
	defaultPodSpec(&spec.JobTemplate.Spec.Template.Spec)
}

// Schedule returns that of a CronJob. One with no zone is in UTC, as most controller managers are.
func Schedule(spec *batchv1.CronJobSpec) (cron.Schedule, error) {
	zone := ptr.Deref(spec.TimeZone, time.UTC.String())
	return cron.ParseStandard("TZ=" + zone + " " + spec.Schedule)
}

func validateCronJob(job *batchv1.CronJob) (errs field.ErrorList) {
	const longestName = 52 // leaves room for the time in a Job's
	if len(job.Name) > longestName {
		errs = append(errs, field.Invalid(metadataPath.Child("name"), job.Name, "must be no more than 52 characters"))
	}
	if strings.Contains(job.Spec.Schedule, "TZ") {
		errs = append(errs, field.Invalid(specPath.Child("schedule"), job.Spec.Schedule, "cannot use TZ or CRON_TZ in schedule, use timeZone field instead"))
	} else if _, err := Schedule(&job.Spec); err != nil {
		errs = append(errs, field.Invalid(specPath.Child("schedule"), job.Spec.Schedule, err.Error()))
	}
	pod, path := &job.Spec.JobTemplate.Spec.Template.Spec, specPath.Child("jobTemplate", "spec", "template", "spec")
	errs = append(errs, oneOf(path.Child("restartPolicy"), pod.RestartPolicy, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)...)
	return append(errs, validatePod(pod, path)...)
}
