package workloads

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/sim/internal/store"
)

const deleteClaims = appsv1.DeletePersistentVolumeClaimRetentionPolicyType

func (s *statefulSet) claimName(template corev1.PersistentVolumeClaim, ordinal int) string {
	return template.Name + "-" + s.podName(ordinal)
}

func (s *statefulSet) findClaim(template corev1.PersistentVolumeClaim, ordinal int) *corev1.PersistentVolumeClaim {
	return store.Find[*corev1.PersistentVolumeClaim](s.Store, s.obj.Namespace, s.claimName(template, ordinal))
}

// withClaims follows updateStorage: the claims come first, and displace volumes of the same name.
func (s *statefulSet) withClaims(ordinal int, volumes []corev1.Volume) []corev1.Volume {
	var claims []corev1.Volume
	for _, template := range s.spec.VolumeClaimTemplates {
		source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: s.claimName(template, ordinal)}
		claims = append(claims, corev1.Volume{Name: template.Name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}})
		volumes = filter(volumes, func(v corev1.Volume) bool { return v.Name != template.Name })
	}
	return append(claims, volumes...)
}

// createClaims follows createPersistentVolumeClaims: a claim that exists is used as it is.
func (s *statefulSet) createClaims(ordinal int) error {
	for _, template := range s.spec.VolumeClaimTemplates {
		if claim := s.findClaim(template, ordinal); claim != nil {
			if deleted(claim) {
				return fmt.Errorf("pvc %s is being deleted", claim.Name)
			}
			continue
		}
		claim := template.DeepCopy()
		claim.Namespace, claim.Name = s.obj.Namespace, s.claimName(template, ordinal)
		claim.Labels = labels.Merge(claim.Labels, s.spec.Selector.MatchLabels)
		if err := store.TryAdd(s.Store, claim); err != nil {
			s.warn("FailedCreate", "create Claim %s for Pod %s in StatefulSet %s failed error: %v", claim.Name, s.podName(ordinal), s.obj.Name, err)
			return fmt.Errorf("failed to create PVC %s: %w", claim.Name, err)
		}
		s.note("SuccessfulCreate", "create Claim %s Pod %s in StatefulSet %s success", claim.Name, s.podName(ordinal), s.obj.Name)
	}
	return nil
}

// retainClaims follows updateClaimOwnerRefForSetAndPod. The retention policy only
// picks a claim's owner, and the garbage collector does the rest. A claim that has another controller is left to it.
func (s *statefulSet) retainClaims(ordinal int, pod *corev1.Pod) {
	policy := s.spec.PersistentVolumeClaimRetentionPolicy
	for _, template := range s.spec.VolumeClaimTemplates {
		claim := s.findClaim(template, ordinal)
		if claim == nil {
			continue
		}
		owners := otherOwners(claim, s.obj, pod)
		switch {
		case slices.ContainsFunc(owners, func(ref metav1.OwnerReference) bool { return ptr.Deref(ref.Controller, false) }):
		case policy.WhenScaled == deleteClaims && !s.wanted(ordinal):
			owners = append(owners, *metav1.NewControllerRef(pod, corev1.SchemeGroupVersion.WithKind("Pod")))
		case policy.WhenDeleted == deleteClaims:
			owners = append(owners, s.asOwner()...)
		}
		setOwners(s.Store, claim, owners)
	}
}

// claimsAreDoomed follows PodClaimIsStale: a new pod waits for the claims that go with its predecessor.
func (s *statefulSet) claimsAreDoomed(ordinal int) bool {
	ownedByPod := func(template corev1.PersistentVolumeClaim) bool {
		claim := s.findClaim(template, ordinal)
		return claim != nil && slices.ContainsFunc(claim.OwnerReferences, func(ref metav1.OwnerReference) bool {
			return ref.Kind == "Pod" && ref.Name == s.podName(ordinal)
		})
	}
	return s.spec.PersistentVolumeClaimRetentionPolicy.WhenScaled == deleteClaims && slices.ContainsFunc(s.spec.VolumeClaimTemplates, ownedByPod)
}
