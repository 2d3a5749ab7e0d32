package sim

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// StickVolume keeps a claim's volume from being attached or detached.
func StickVolume(claim client.ObjectKey) Fault {
	return onClaim(claim, "stuck attachment", func(w *World, c *corev1.PersistentVolumeClaim) func() {
		return w.cluster.Volumes.Stick(c.Spec.VolumeName)
	})
}

// EmptyDisk destroys what is on a claim's disk, and kills the containers that
// use it. Kubernetes notices nothing: they start again on the empty disk.
func EmptyDisk(claim client.ObjectKey) Fault {
	return onClaim(claim, "emptied disk", func(w *World, c *corev1.PersistentVolumeClaim) func() {
		w.empty(c)
		return nil
	})
}

// LoseDisk is [EmptyDisk], but the volume goes too. The claim becomes Lost, and no pod can use it again.
func LoseDisk(claim client.ObjectKey) Fault {
	return onClaim(claim, "lost disk", func(w *World, c *corev1.PersistentVolumeClaim) func() {
		w.empty(c)
		w.cluster.Volumes.Lose(c)
		return nil
	})
}

func (w *World) empty(claim *corev1.PersistentVolumeClaim) {
	w.kubelet.KillUsers(client.ObjectKeyFromObject(claim))
	w.cluster.Volumes.Empty(claim.Spec.VolumeName, claim.Name)
}

// RefuseExpansion has the StorageClass of a claim forbid the growth of any of its volumes.
func RefuseExpansion(claim client.ObjectKey) Fault {
	return onClaim(claim, "refused expansion", func(w *World, c *corev1.PersistentVolumeClaim) func() {
		name := ptr.Deref(c.Spec.StorageClassName, "")
		class := store.Find[*storagev1.StorageClass](w.store, "", name)
		if class == nil || !ptr.Deref(class.AllowVolumeExpansion, false) && w.refusals[name] == 0 {
			return nil // it never allowed any
		}
		add := func(delta int) {
			w.refusals[name] += delta
			if class := store.Find[*storagev1.StorageClass](w.store, "", name); class != nil {
				store.Edit(w.store, class, func(class *storagev1.StorageClass) { class.AllowVolumeExpansion = new(w.refusals[name] == 0) })
			}
		}
		add(1)
		return func() { add(-1) }
	})
}

func onClaim(claim client.ObjectKey, what string, begin func(*World, *corev1.PersistentVolumeClaim) func()) Fault {
	return Fault{"PersistentVolumeClaim/" + claim.Name, what, func(w *World) (func(), error) {
		found := store.Find[*corev1.PersistentVolumeClaim](w.store, claim.Namespace, claim.Name)
		if found == nil || found.Status.Phase != corev1.ClaimBound || w.cluster.Volumes == nil {
			return nil, ErrNoTarget
		}
		return begin(w, found), nil
	}}
}
