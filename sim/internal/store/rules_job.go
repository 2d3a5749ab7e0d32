package store

import (
	"maps"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// admitJob follows the batch/v1 strategy and validation.
func admitJob(job, old *batchv1.Job) (errs field.ErrorList) {
	spec := &job.Spec
	if old != nil {
		errs = validateJobUpdate(spec, &old.Spec)
	} else if !*spec.ManualSelector {
		generateSelector(job)
		defaultJobLabels(job)
	}
	if !*spec.ManualSelector && spec.Selector != nil {
		errs = append(errs, validateGenerated(job)...)
	}
	if policy := spec.Template.Spec.RestartPolicy; policy != corev1.RestartPolicyOnFailure && policy != corev1.RestartPolicyNever {
		errs = append(errs, field.Required(restartPolicyPath, `valid values: "OnFailure", "Never"`))
	}
	return slices.Concat(
		errs,
		validateTemplate(spec.Template, spec.Selector),
		oneOf(specPath.Child("completionMode"), *spec.CompletionMode, batchv1.NonIndexedCompletion, batchv1.IndexedCompletion),
		nonNegative(specPath.Child("parallelism"), spec.Parallelism),
		nonNegative(specPath.Child("completions"), spec.Completions),
		nonNegative(specPath.Child("backoffLimit"), spec.BackoffLimit),
		nonNegative(specPath.Child("activeDeadlineSeconds"), spec.ActiveDeadlineSeconds),
		nonNegative(specPath.Child("ttlSecondsAfterFinished"), spec.TTLSecondsAfterFinished),
	)
}

func defaultJobLabels(job *batchv1.Job) {
	if len(job.Labels) == 0 {
		job.Labels = maps.Clone(job.Spec.Template.Labels)
	}
}

func defaultJob(job *batchv1.Job) {
	defaultJobLabels(job)
	spec := &job.Spec
	if spec.Parallelism == nil {
		fillPointer(&spec.Completions, 1)
	}
	fillPointer(&spec.Parallelism, 1)
	fillPointer(&spec.BackoffLimit, 6)
	fillPointer(&spec.CompletionMode, batchv1.NonIndexedCompletion)
	fillPointer(&spec.Suspend, false)
	fillPointer(&spec.ManualSelector, false)
	if spec.PodFailurePolicy != nil {
		fillPointer(&spec.PodReplacementPolicy, batchv1.Failed)
	}
	fillPointer(&spec.PodReplacementPolicy, batchv1.TerminatingOrFailed)
	defaultPodSpec(&spec.Template.Spec)
}

func generatedLabels(job *batchv1.Job) labels.Set {
	uid := string(job.UID)
	return labels.Set{batchv1.JobNameLabel: job.Name, "job-name": job.Name, batchv1.ControllerUidLabel: uid, "controller-uid": uid}
}

// generateSelector follows the job strategy: a job finds its pods by its UID.
func generateSelector(job *batchv1.Job) {
	spec, selector := &job.Spec, ptr.Deref(job.Spec.Selector, metav1.LabelSelector{})
	selector.MatchLabels = labels.Merge(labels.Set{batchv1.ControllerUidLabel: string(job.UID)}, selector.MatchLabels)
	spec.Selector, spec.Template.Labels = &selector, labels.Merge(generatedLabels(job), spec.Template.Labels)
}

func validateGenerated(job *batchv1.Job) (errs field.ErrorList) {
	generated := generatedLabels(job)
	for _, key := range slices.Sorted(maps.Keys(generated)) {
		path, want := templatePath.Child("metadata", "labels").Key(key), "must be '"+generated[key]+"'"
		if value, ok := job.Spec.Template.Labels[key]; !ok {
			errs = append(errs, field.Required(path, want))
		} else if value != generated[key] {
			errs = append(errs, field.Invalid(path, job.Spec.Template.Labels, want))
		}
	}
	if selector, err := metav1.LabelSelectorAsSelector(job.Spec.Selector); err == nil && !selector.Matches(generated) {
		errs = append(errs, field.Invalid(selectorPath, job.Spec.Selector, "`selector` not auto-generated"))
	}
	return errs
}

// validateJobUpdate leaves the fields that upstream frees for suspended and indexed jobs to those jobs.
func validateJobUpdate(spec, old *batchv1.JobSpec) field.ErrorList {
	errs := slices.Concat(
		validation.ValidateImmutableField(spec.Selector, old.Selector, selectorPath),
		validation.ValidateImmutableField(spec.CompletionMode, old.CompletionMode, specPath.Child("completionMode")),
	)
	if !*old.Suspend {
		errs = append(errs, validation.ValidateImmutableField(spec.Template, old.Template, templatePath)...)
	}
	if *old.CompletionMode != batchv1.IndexedCompletion {
		errs = append(errs, validation.ValidateImmutableField(spec.Completions, old.Completions, specPath.Child("completions"))...)
	}
	return errs
}
