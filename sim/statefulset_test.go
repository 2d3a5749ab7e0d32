package sim_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/sim"
)

func newStatefulSet(name string, replicas int32, claims ...string) *appsv1.StatefulSet {
	set := &appsv1.StatefulSet{ObjectMeta: named(name), Spec: appsv1.StatefulSetSpec{
		Replicas: &replicas, ServiceName: "peers", Selector: selectApp(name), Template: toyTemplate(name),
	}}
	set.Spec.Template.Spec.Containers[0].VolumeMounts = newPod("", claims...).Spec.Containers[0].VolumeMounts
	for _, claim := range claims {
		set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates, *newClaim(claim))
	}
	return set
}

func setCounts(set *appsv1.StatefulSet) string {
	s := set.Status
	return fmt.Sprintf("%d replicas, %d ready, %d current, %d updated", s.Replicas, s.ReadyReplicas, s.CurrentReplicas, s.UpdatedReplicas)
}

func TestStatefulSetGoesOnePodAtATime(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		set, story := newStatefulSet("r", 3), b.podStory()
		b.launch(set)
		equal(b, "up", story(), "+r-0 r-0! +r-1 r-1! +r-2 r-2!")
		pod := b.allPods()[1]
		equal(b, "identity", fmt.Sprintln(pod.Spec.Hostname, pod.Spec.Subdomain, pod.Labels[appsv1.StatefulSetPodNameLabel], pod.Labels[appsv1.PodIndexLabel]), "r-1 peers r-1 1\n")

		b.amend(set, func() { setMode(&set.Spec.Template, "v2") })
		equal(b, "rollout", story(), "-r-2 r-2. +r-2 r-2! -r-1 r-1. +r-1 r-1! -r-0 r-0. +r-0 r-0!")
		equal(b, "status", setCounts(set), "3 replicas, 3 ready, 3 current, 3 updated")
		equal(b, "revision", set.Status.CurrentRevision, b.allPods()[0].Labels[appsv1.StatefulSetRevisionLabel])
		equal(b, "observed", set.Status.ObservedGeneration, 2)

		b.amend(set, func() { *set.Spec.Replicas = 1 })
		equal(b, "down", story(), "-r-2 r-2. -r-1 r-1.")
		b.amend(set, func() { set.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: 5} })
		equal(b, "a new start", story(), "+r-5 r-5! -r-0 r-0.")
	})
}

func TestParallelStatefulSetScalesAtOnce(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		set, story := newStatefulSet("r", 3), b.podStory()
		set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
		b.launch(set)
		b.contains(story(), "+r-0 +r-1 +r-2")
		b.amend(set, func() { setMode(&set.Spec.Template, "v2") })
		equal(b, "rollout", story(), "-r-2 r-2. +r-2 r-2! -r-1 r-1. +r-1 r-1! -r-0 r-0. +r-0 r-0!")
		b.amend(set, func() { *set.Spec.Replicas = 0 })
		b.contains(story(), "-r-2 -r-1 -r-0")
	})
}

func TestRevertMendsAStuckRolloutOnlyInParallel(t *testing.T) {
	stuck := func(b bench, policy appsv1.PodManagementPolicyType) *appsv1.StatefulSet {
		set := newStatefulSet("r", 3)
		set.Spec.PodManagementPolicy = policy
		b.launch(set)
		b.amend(set, func() { setMode(&set.Spec.Template, "deaf") })
		equal(b, "stuck", setCounts(set), "3 replicas, 2 ready, 2 current, 1 updated")
		b.amend(set, func() { setMode(&set.Spec.Template, "v1") })
		equal(b, "revision after the revert", set.Status.UpdateRevision, set.Status.CurrentRevision)
		return set
	}
	inWorld(t, withToy, func(b bench) {
		stuck(b, appsv1.ParallelPodManagement)
		equal(b, "reverted in parallel", b.modes(), "v1 v1 v1")
	})
	inWorld(t, withToy, func(b bench) {
		set := stuck(b, appsv1.OrderedReadyPodManagement)
		equal(b, "reverted in order", b.modes(), "v1 v1 deaf")
		b.amend(set, func() { setMode(&set.Spec.Template, "v2") })
		equal(b, "with a good template", b.modes(), "v1 v1 deaf")
		b.delete(newPod("r-2"))
		b.settle()
		equal(b, "after a deletion by hand", b.modes(), "v2 v2 v2")
	})
}

func TestPartitionKeepsTheLowerPodsAsTheyWere(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		set := newStatefulSet("r", 3)
		set.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: 1}
		b.launch(set)
		b.amend(set, func() {
			*set.Spec.UpdateStrategy.RollingUpdate.Partition = 2
			setMode(&set.Spec.Template, "v2")
		})
		b.delete(newPod("r-2"))
		b.settle()
		equal(b, "held", b.modes(), "v1 v1 v2")
		b.amend(set, func() { *set.Spec.UpdateStrategy.RollingUpdate.Partition = 0 })
		equal(b, "released", b.modes(), "v2 v2 v2")
	})
}

func TestOnDeleteWaitsForEachDeletion(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		set := newStatefulSet("r", 2)
		set.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
		b.launch(set)
		b.amend(set, func() { setMode(&set.Spec.Template, "v2") })
		b.delete(newPod("r-0"))
		b.Advance(time.Second)
		b.exists(set)
		equal(b, "while one terminates", setCounts(set), "2 replicas, 2 ready, 1 current, 0 updated")
		b.settle()
		equal(b, "after one", b.modes(), "v2 v1")
		b.delete(newPod("r-1"))
		b.settled(set)
		equal(b, "after both", setCounts(set), "2 replicas, 2 ready, 0 current, 2 updated")
	})
}

func TestMinReadySecondsHoldsTheNextPod(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		set := newStatefulSet("r", 2)
		set.Spec.MinReadySeconds = 300
		b.create(set)
		b.Await(time.Minute, func() bool { return b.exists(set) && set.Status.ReadyReplicas == 1 })
		equal(b, "available at first", set.Status.AvailableReplicas, 0)
		b.after(299*time.Second, 301*time.Second, func() bool { return b.exists(newPod("r-1")) })
		b.settled(set)
		equal(b, "available at last", set.Status.AvailableReplicas, 2)
	})
}

func TestRevisionsAreReusedAndTrimmed(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		set := newStatefulSet("r", 1)
		set.Spec.RevisionHistoryLimit = new(int32(1))
		b.launch(set)
		first := set.Status.UpdateRevision
		for _, mode := range []string{"v2", "v1", "v3"} {
			b.amend(set, func() { setMode(&set.Spec.Template, mode) })
		}
		var revisions appsv1.ControllerRevisionList
		b.must(b.Client().List(ctx, &revisions))
		numbers := map[string]int64{}
		for _, revision := range revisions.Items {
			numbers[revision.Name] = revision.Revision
			b.contains(string(revision.Data.Raw), `{"spec":{"template":{"$patch":"replace","metadata":`)
		}
		equal(b, "numbers", fmt.Sprint(numbers), fmt.Sprint(map[string]int64{first: 3, set.Status.UpdateRevision: 4}))
	})
}

func TestStatefulSetReplacesAFailedPodButNotALostOne(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		b.launch(newStatefulSet("r", 1))
		story := b.podStory()
		b.inject(sim.FailPod(key("r-0")), 0)
		b.settle()
		equal(b, "failed", story(), "-r-0 +r-0 r-0!")
		b.inject(sim.StopNode(b.allPods()[0].Spec.NodeName), 0)
		b.Advance(time.Hour)
		equal(b, "on a stopped node", story(), "-r-0")
	})
}

func TestStatefulSetReleasesAPodThatStopsMatching(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		set, pod := newStatefulSet("r", 1), newPod("r-0")
		b.launch(set)
		b.amend(pod, func() { pod.Labels = nil })
		equal(b, "owners", len(pod.OwnerReferences), 0)
		b.contains(b.events("r"), `FailedCreate: create Pod r-0 in StatefulSet r failed error: pods "r-0" already exists`)
		b.amend(pod, func() {
			pod.Labels = map[string]string{"app": "r", appsv1.StatefulSetRevisionLabel: set.Status.UpdateRevision}
		})
		equal(b, "adopted", metav1.IsControlledBy(pod, set), true)
		equal(b, "its name label", pod.Labels[appsv1.StatefulSetPodNameLabel], "r-0")
	})
}

func TestLongStatefulSetNameGetsNoPod(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		fits, long := strings.Repeat("a", 52), strings.Repeat("b", 53)
		b.create(newStatefulSet(fits, 1), newStatefulSet(long, 1))
		b.settle()
		equal(b, "pods", fmt.Sprint(b.exists(newPod(fits+"-0")), len(b.allPods())), "true 1")
		b.contains(b.events(long), "FailedCreate: create Pod "+long+"-0")
		b.contains(b.events(long), "must be no more than 63")
	})
}
