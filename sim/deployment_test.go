package sim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim"
)

func newDeployment(name string, replicas int32) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: named(name), Spec: appsv1.DeploymentSpec{Replicas: &replicas, Selector: selectApp(name), Template: toyTemplate(name)}}
}

func deploymentState(d *appsv1.Deployment) string {
	var conditions []string
	for _, c := range d.Status.Conditions {
		conditions = append(conditions, fmt.Sprintf("%s=%s %s", c.Type, c.Status, c.Reason))
	}
	slices.Sort(conditions)
	return fmt.Sprintf("%d replicas, %d updated, %d available; %s", d.Status.Replicas, d.Status.UpdatedReplicas, d.Status.AvailableReplicas, strings.Join(conditions, ", "))
}

// replicaSets returns "revision:mode*replicas" for each.
func (b bench) replicaSets() string {
	var list appsv1.ReplicaSetList
	b.must(b.Client().List(ctx, &list))
	var sets []string
	for _, set := range list.Items {
		sets = append(sets, fmt.Sprintf("%s:%s*%d", set.Annotations["deployment.kubernetes.io/revision"], set.Spec.Template.Spec.Containers[0].Env[0].Value, *set.Spec.Replicas))
	}
	slices.Sort(sets)
	return strings.Join(sets, " ")
}

func TestRollingDeploymentKeepsWithinItsBounds(t *testing.T) {
	for seed := range uint64(5) {
		config := withToy
		config.Seed = seed
		inWorld(t, config, func(b bench) {
			d := newDeployment("web", 6) // a quarter is a surge of 2, and 1 unavailable
			b.launch(d)
			most, fewestUp := int32(0), 6
			b.Observe(func(sim.Entry) {
				var sets appsv1.ReplicaSetList
				b.must(b.Client().List(ctx, &sets))
				wanted, up := int32(0), 0
				for _, set := range sets.Items {
					wanted += *set.Spec.Replicas
				}
				for _, pod := range b.Snapshot().Pods {
					if pod.Up() {
						up++
					}
				}
				most, fewestUp = max(most, wanted), min(fewestUp, up)
			})
			b.amend(d, func() { setMode(&d.Spec.Template, "v2") })
			equal(b, "fewest pods up", fewestUp, 5)
			equal(b, "most pods wanted", most, 8)
			equal(b, "sets", b.replicaSets(), "1:v1*0 2:v2*6")
			equal(b, "state", deploymentState(d), "6 replicas, 6 updated, 6 available; Available=True MinimumReplicasAvailable, Progressing=True NewReplicaSetAvailable")
			equal(b, "observed", d.Status.ObservedGeneration, d.Generation)
		})
	}
}

func TestRecreateWaitsUntilTheOldPodsAreGone(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		d := newDeployment("web", 2)
		d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
		b.launch(d)
		setMode(&d.Spec.Template, "v2")
		b.must(b.Client().Update(ctx, d))
		b.after(30*time.Second, 31*time.Second, func() bool { return strings.Contains(b.modes(), "v2") })
		equal(b, "pods", b.modes(), "v2 v2")
		b.exists(d)
		b.contains(deploymentState(d), "Available=False MinimumReplicasUnavailable")
	})
}

func TestStalledDeploymentTimesOutScalesAndRollsBack(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		d := newDeployment("web", 10)
		d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(3)), MaxUnavailable: new(intstr.FromInt32(2))}
		b.launch(d)
		setMode(&d.Spec.Template, "deaf")
		b.must(b.Client().Update(ctx, d))
		b.after(599*time.Second, 601*time.Second, func() bool { return b.exists(d) && strings.Contains(deploymentState(d), "Deadline") })
		equal(b, "state", deploymentState(d), "13 replicas, 5 updated, 8 available; Available=True MinimumReplicasAvailable, Progressing=False ProgressDeadlineExceeded")

		// These are the figures of the example of proportional scaling in Kubernetes' documentation.
		b.amend(d, func() { *d.Spec.Replicas = 15 })
		equal(b, "scaled", b.replicaSets(), "1:v1*11 2:deaf*7")
		b.amend(d, func() { setMode(&d.Spec.Template, "v1") })
		equal(b, "rolled back", b.replicaSets(), "2:deaf*0 3:v1*15")
		b.contains(deploymentState(d), "Progressing=True NewReplicaSetAvailable")
	})
}

func TestPausedDeploymentOnlyScales(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		d := newDeployment("web", 1)
		d.Spec.RevisionHistoryLimit = new(int32(0))
		b.launch(d)
		b.amend(d, func() {
			d.Spec.Paused, *d.Spec.Replicas = true, 2
			setMode(&d.Spec.Template, "v2")
		})
		equal(b, "paused", b.replicaSets(), "1:v1*2")
		b.contains(deploymentState(d), "Progressing=Unknown DeploymentPaused")
		b.amend(d, func() { d.Spec.Paused = false })
		equal(b, "resumed, with no history", b.replicaSets(), "2:v2*2")
	})
}

func TestReplicaSetReplacesPodsAndDropsTheCheapest(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		d := newDeployment("web", 3)
		b.launch(d)
		failed, dear := b.allPods()[0], b.allPods()[1]
		b.inject(sim.FailPod(key(failed.Name)), 0)
		b.amend(&dear, func() { dear.Annotations = map[string]string{corev1.PodDeletionCost: "9"} })
		equal(b, "pods, with the failed one", len(b.allPods()), 4)
		b.amend(d, func() { *d.Spec.Replicas = 1 })
		equal(b, "left", fmt.Sprint(len(b.allPods()), b.exists(&failed), b.exists(&dear)), "2 true true")
	})
}

func TestDeploymentMadeAgain(t *testing.T) {
	for policy, keepsPod := range map[metav1.DeletionPropagation]bool{
		metav1.DeletePropagationOrphan: true, metav1.DeletePropagationBackground: false, metav1.DeletePropagationForeground: false,
	} {
		inWorld(t, withToy, func(b bench) {
			first, second := newDeployment("web", 1), newDeployment("web", 1)
			b.launch(first)
			pod := b.allPods()[0]
			b.delete(first, client.PropagationPolicy(policy))
			b.Await(time.Minute, func() bool { return !b.exists(first) })
			b.launch(second)
			equal(b, string(policy), fmt.Sprintln(b.replicaSets(), second.Status.AvailableReplicas, b.exists(&pod)), fmt.Sprintln("1:v1*1 1", keepsPod))
		})
	}
}

func TestDeploymentSaysWhyItHasNoPods(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		refused, long := newDeployment("web", 1), newDeployment("long", 1)
		refused.Spec.Template.Finalizers, long.Name = []string{"not a name"}, strings.Repeat("a", 250)
		b.launch(refused)
		b.contains(deploymentState(refused), "ReplicaFailure=True FailedCreate")
		b.launch(long)
		b.contains(deploymentState(long), "Progressing=False ReplicaSetCreateError")
	})
}
