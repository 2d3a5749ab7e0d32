package sim_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim"
)

func TestWorkloadDefaults(t *testing.T) {
	inWorld(t, sim.Config{APIOnly: true}, func(b bench) {
		set, d, job := newStatefulSet("a", 0, "data"), newDeployment("a", 0), newJob("a")
		set.Spec.Replicas, d.Spec.Replicas = nil, nil
		set.Spec.Template.Spec.Containers[0].Resources.Limits = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}
		bare := set.DeepCopy()
		b.create(set, d, job)

		s, pod, claim := set.Spec, set.Spec.Template.Spec, set.Spec.VolumeClaimTemplates[0]
		equal(b, "set", fmt.Sprintln(*s.Replicas, s.PodManagementPolicy, s.UpdateStrategy.Type, *s.UpdateStrategy.RollingUpdate.Partition,
			*s.RevisionHistoryLimit, *s.PersistentVolumeClaimRetentionPolicy), "1 OrderedReady RollingUpdate 0 10 {Retain Retain}\n")
		equal(b, "template", fmt.Sprintln(pod.RestartPolicy, *pod.TerminationGracePeriodSeconds, pod.Containers[0].ImagePullPolicy), "Always 30 IfNotPresent\n")
		equal(b, "what only pods get", fmt.Sprint(pod.Tolerations, pod.Priority, pod.Containers[0].Resources.Requests), "[] <nil> map[]")
		equal(b, "claim", fmt.Sprintln(*claim.Spec.VolumeMode, claim.Status.Phase), "Filesystem Pending\n")
		b.must(b.Client().Update(ctx, bare))
		equal(b, "version after an update without the defaults", bare.ResourceVersion, set.ResourceVersion)

		rolling := d.Spec.Strategy.RollingUpdate
		equal(b, "deployment", fmt.Sprint(*d.Spec.Replicas, rolling.MaxSurge, rolling.MaxUnavailable, *d.Spec.ProgressDeadlineSeconds), "1 25% 25% 600")
		b.amend(d, func() { d.Annotations = map[string]string{"a": "b"} })
		equal(b, "a deployment's generation after an annotation", d.Generation, 2)

		equal(b, "job", fmt.Sprint(*job.Spec.Completions, *job.Spec.Parallelism, *job.Spec.BackoffLimit), "1 1 6")
		equal(b, "selector", job.Spec.Selector.MatchLabels[batchv1.ControllerUidLabel], string(job.UID))
		equal(b, "label", job.Spec.Template.Labels["job-name"], "a")
	})
}

func TestWorkloadValidation(t *testing.T) {
	var set *appsv1.StatefulSet
	var d *appsv1.Deployment
	var job *batchv1.Job
	zero := new(intstr.FromInt32(0))
	onCreate := map[string]func() client.Object{
		"`selector` does not match template `labels`":           func() client.Object { set.Spec.Selector = selectApp("b"); return set },
		`containers[0].volumeMounts[0].name: Not found: "data"`: func() client.Object { set.Spec.VolumeClaimTemplates = nil; return set },
		"spec.replicas: Invalid value: -1":                      func() client.Object { *set.Spec.Replicas = -1; return set },
		"must be no more than 63 characters":                    func() client.Object { set.Name = strings.Repeat("a", 64); return set },
		"spec.selector: Required value":                         func() client.Object { d.Spec.Selector = nil; return d },
		"spec.template.spec.containers: Required value":         func() client.Object { d.Spec.Template.Spec.Containers = nil; return d },
		"spec.template.spec.restartPolicy: Required value":      func() client.Object { job.Spec.Template.Spec.RestartPolicy = ""; return job },
		"`selector` not auto-generated":                         func() client.Object { job.Spec.Selector = selectApp("a"); return job },
		"may not be 0 when `maxSurge` is 0": func() client.Object {
			d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: zero, MaxUnavailable: zero}
			return d
		},
	}
	onUpdate := map[string]func() client.Object{
		"spec: Forbidden: updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', " +
			"'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden": func() client.Object {
			set.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests = storage("9Gi")
			return set
		},
		"only allowed for updateStrategy 'RollingUpdate'":         func() client.Object { set.Spec.UpdateStrategy.Type = "OnDelete"; return set },
		"may not be specified when strategy `type` is 'Recreate'": func() client.Object { d.Spec.Strategy.Type = "Recreate"; return d },
		"spec.selector: Invalid value":                            func() client.Object { d.Spec.Selector = selectApp("b"); return d },
		"field is immutable":                                      func() client.Object { setMode(&job.Spec.Template, "v2"); return job },
	}
	for want, spoil := range onCreate {
		inWorld(t, sim.Config{APIOnly: true}, func(b bench) {
			set, d, job = newStatefulSet("a", 1, "data"), newDeployment("a", 1), newJob("a")
			b.refused(b.Client().Create(ctx, spoil()), "422 Invalid "+want)
		})
	}
	for want, spoil := range onUpdate {
		inWorld(t, sim.Config{APIOnly: true}, func(b bench) {
			set, d, job = newStatefulSet("a", 1, "data"), newDeployment("a", 1), newJob("a")
			b.create(set, d, job)
			b.refused(b.Client().Update(ctx, spoil()), "422 Invalid "+want)
		})
	}
}
