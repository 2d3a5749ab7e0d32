package controlplane

import (
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// syncVolumes does the work of a CSI driver's provisioner and attacher. The controller manager does the rest.
func (n *Nodes) syncVolumes() {
	var claims corev1.PersistentVolumeClaimList
	var volumes corev1.PersistentVolumeList
	var attachments storagev1.VolumeAttachmentList
	if !n.ok(n.cache.List(n.ctx, &claims)) || !n.ok(n.cache.List(n.ctx, &volumes)) || !n.ok(n.cache.List(n.ctx, &attachments)) {
		return
	}
	for _, claim := range claims.Items {
		// The persistent volume controller adds the annotation once it is time to provision.
		if name := "pvc-" + string(claim.UID); claim.Spec.VolumeName == "" && claim.Annotations[volume.AnnStorageProvisioner] != "" &&
			!slices.ContainsFunc(volumes.Items, func(pv corev1.PersistentVolume) bool { return pv.Name == name }) {
			n.provision(name, &claim)
		}
	}
	for _, va := range attachments.Items {
		if !va.Status.Attached {
			va.Status.Attached = true
			n.ok(n.client.Status().Update(n.ctx, &va))
		}
	}
	for _, pv := range volumes.Items {
		attached := slices.ContainsFunc(attachments.Items, func(va storagev1.VolumeAttachment) bool { return *va.Spec.Source.PersistentVolumeName == pv.Name })
		if !attached && pv.DeletionTimestamp == nil && pv.Status.Phase == corev1.VolumeReleased && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete &&
			n.ok(os.RemoveAll(filepath.Join(n.disks, pv.Name))) {
			n.ok(n.client.Delete(n.ctx, &pv))
		}
	}
}

// provision makes a disk in the zone of the node that the scheduler chose, if it chose one.
func (n *Nodes) provision(name string, claim *corev1.PersistentVolumeClaim) {
	var class storagev1.StorageClass
	if !n.ok(n.cache.Get(n.ctx, client.ObjectKey{Name: *claim.Spec.StorageClassName}, &class)) || !n.ok(os.MkdirAll(filepath.Join(n.disks, name), 0o700)) {
		return
	}
	pv := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{volume.AnnDynamicallyProvisioned: class.Provisioner}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      claim.Spec.Resources.Requests,
			AccessModes:                   claim.Spec.AccessModes,
			StorageClassName:              class.Name,
			PersistentVolumeReclaimPolicy: *class.ReclaimPolicy,
			PersistentVolumeSource:        corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: class.Provisioner, VolumeHandle: name}},
			ClaimRef:                      &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
		},
	}
	var node corev1.Node
	if n.ok(n.cache.Get(n.ctx, client.ObjectKey{Name: claim.Annotations[volume.AnnSelectedNode]}, &node)) && node.Labels[corev1.LabelTopologyZone] != "" {
		zone := corev1.NodeSelectorRequirement{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{node.Labels[corev1.LabelTopologyZone]}}
		pv.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{zone}}}}}
	}
	n.ok(n.client.Create(n.ctx, pv))
}
