package sim_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (b bench) claimNames() string {
	var list corev1.PersistentVolumeClaimList
	b.must(b.Client().List(ctx, &list, client.MatchingLabels{"app": "r"}))
	var names []string
	for _, claim := range list.Items {
		names = append(names, claim.Name)
	}
	return strings.Join(names, " ")
}

func TestClaimRetentionPolicy(t *testing.T) {
	for _, c := range []struct {
		policy          appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy
		scaled, deleted string
	}{
		{appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{}, "data-r-0 data-r-1", "data-r-0 data-r-1"},
		{appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenScaled: "Delete"}, "data-r-0", "data-r-0"},
		{appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenDeleted: "Delete"}, "data-r-0 data-r-1", ""},
		{appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenScaled: "Delete", WhenDeleted: "Delete"}, "data-r-0", ""},
	} {
		inWorld(t, withToy, func(b bench) {
			set, claim := newStatefulSet("r", 2, "data"), newClaim("data-r-0")
			b.launch(set)
			b.amend(set, func() { set.Spec.PersistentVolumeClaimRetentionPolicy = &c.policy })
			b.exists(claim)
			uid := claim.UID
			b.delete(newPod("r-0"))
			b.settled(claim)
			equal(b, "the claim of a replaced pod", claim.UID, uid)

			b.amend(set, func() { *set.Spec.Replicas = 1 })
			equal(b, fmt.Sprint(c.policy, " scaled"), b.claimNames(), c.scaled)
			b.delete(set)
			b.Advance(100 * time.Millisecond)
			equal(b, "the pod is collected", b.allPods()[0].DeletionTimestamp != nil, true)
			b.settle()
			equal(b, fmt.Sprint(c.policy, " deleted"), b.claimNames(), c.deleted)
		})
	}
}

func TestPodThatReturnsWaitsForItsDoomedClaim(t *testing.T) {
	for seed := range uint64(10) {
		config := withToy
		config.Seed = seed
		inWorld(t, config, func(b bench) {
			set, claim := newStatefulSet("r", 1, "data"), newClaim("data-r-0")
			set.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenScaled: "Delete"}
			b.launch(set)
			b.exists(claim)
			uid := claim.UID
			*set.Spec.Replicas = 0
			b.must(b.Client().Update(ctx, set))
			b.Await(time.Minute, func() bool { return len(b.allPods()) == 0 })
			b.amend(set, func() { *set.Spec.Replicas = 1 })
			equal(b, "ready on a new claim", set.Status.ReadyReplicas == 1 && b.exists(claim) && claim.UID != uid, true)
		})
	}
}

func TestDeletedClaimHoldsThePodBackAndIsMadeAgain(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		set, claim := newStatefulSet("r", 2, "data"), newClaim("data-r-1")
		b.launch(set)
		b.delete(claim)
		b.settled(claim)
		equal(b, "while its pod runs", fmt.Sprintln(claim.Status.Phase, claim.DeletionTimestamp != nil), "Bound true\n")
		b.delete(newPod("r-1"))
		b.settled(set)
		b.contains(b.events("r"), "FailedCreate: create Pod r-1 in StatefulSet r failed error: pvc data-r-1 is being deleted")
		equal(b, "ready on a new claim", set.Status.ReadyReplicas == 2 && b.exists(claim) && claim.DeletionTimestamp == nil, true)
	})
}

// Operators change claim templates in this way, since the API lets them in no other.
func TestOrphanedPodsAreAdoptedByTheNextSet(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		set := newStatefulSet("r", 2, "data")
		b.launch(set)
		story := b.podStory()
		replace := func(next *appsv1.StatefulSet) {
			b.delete(set, client.PropagationPolicy(metav1.DeletePropagationOrphan))
			b.settle()
			b.launch(next)
		}
		larger := newStatefulSet("r", 2, "data")
		larger.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests = storage("9Gi")
		replace(larger)
		equal(b, "with a larger claim", setCounts(larger), "2 replicas, 2 ready, 2 current, 2 updated")

		replace(newStatefulSet("r", 2, "data", "logs"))
		b.contains(b.events("r"), `FailedUpdate: update Pod r-0 in StatefulSet r failed error: Pod "r-0" is invalid: spec: Forbidden`)
		equal(b, "restarts", story(), "")
	})
}
