package kube

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
	"github.com/driftsim/driftsim/sim/internal/uid"
)

const (
	// Driver is the CSI driver of zonal disks. It serves every StorageClass.
	Driver = "disk.csi.driftsim.dev"
	// VerbDestroy is the trace's verb for the end of a disk.
	VerbDestroy = "destroy"

	volumeProtection = "kubernetes.io/pv-protection"
)

// Volumes is the persistent volume controller, the two protection controllers,
// the attach-detach controller and a CSI driver.
type Volumes struct {
	*Cluster
	actor       *loop.Actor
	claims      *worklist[client.ObjectKey]
	volumes     *worklist[string]
	disks       map[string]*engines.Disk // by the name of the PersistentVolume
	attachments map[string]*attachment
	stuck       map[string]int // counts the faults on each volume
}

func startVolumes(c *Cluster) *Volumes {
	v := &Volumes{Cluster: c, actor: c.Loop.Actor("volumes"), disks: map[string]*engines.Disk{}, attachments: map[string]*attachment{}, stuck: map[string]int{}}
	v.claims, v.volumes = newWorklist(v.actor, v.syncClaim), newWorklist(v.actor, v.syncVolume)
	c.Store.Subscribe(v.observe)
	return v
}

// pause is how long the cloud takes over a disk.
func (v *Volumes) pause() time.Duration { return v.actor.Between(300*time.Millisecond, 2*time.Second) }

func (v *Volumes) observe(c store.Change) {
	switch obj := c.Object().(type) {
	case *corev1.PersistentVolumeClaim:
		if c.New == nil {
			v.volumes.add(obj.Spec.VolumeName, v.pause())
		} else {
			v.claims.add(client.ObjectKeyFromObject(obj), v.pause())
		}
	case *corev1.PersistentVolume:
		if obj.DeletionTimestamp != nil {
			v.volumes.add(obj.Name, v.pause())
		}
	case *corev1.Pod:
		if c.New == nil {
			for _, claim := range store.Claims(obj) {
				v.claims.add(client.ObjectKey{Namespace: obj.Namespace, Name: claim}, 30*time.Millisecond)
			}
		}
	case *storagev1.StorageClass:
		for _, claim := range store.All[*corev1.PersistentVolumeClaim](v.Store, "") {
			v.claims.add(client.ObjectKeyFromObject(claim), v.pause())
		}
	}
}

func classOf(s *store.Store, claim *corev1.PersistentVolumeClaim) *storagev1.StorageClass {
	return store.Find[*storagev1.StorageClass](s, "", ptr.Deref(claim.Spec.StorageClassName, ""))
}

func waitsForConsumer(class *storagev1.StorageClass) bool {
	return class != nil && ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
}

func (v *Volumes) syncClaim(key client.ObjectKey) {
	claim := store.Find[*corev1.PersistentVolumeClaim](v.Store, key.Namespace, key.Name)
	if claim == nil {
		return
	}
	switch pv := store.Find[*corev1.PersistentVolume](v.Store, "", claim.Spec.VolumeName); {
	case claim.DeletionTimestamp != nil:
		if !v.inUse(claim) {
			dropFinalizer(v.Store, claim, store.ClaimProtection)
		}
	case claim.Spec.VolumeName == "":
		v.provision(claim)
	case pv != nil && available(pv, claim):
		v.bind(claim, pv)
	}
}

// inUse follows the PVC protection controller: only a scheduled pod holds a claim.
func (v *Volumes) inUse(claim *corev1.PersistentVolumeClaim) bool {
	return slices.ContainsFunc(store.All[*corev1.Pod](v.Store, claim.Namespace), func(pod *corev1.Pod) bool {
		return pod.Spec.NodeName != "" && slices.Contains(store.Claims(pod), claim.Name)
	})
}

func available(pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) bool {
	return pv.Spec.ClaimRef == nil || volume.IsVolumeBoundToClaim(pv, claim)
}

func (v *Volumes) provision(claim *corev1.PersistentVolumeClaim) {
	class, nodes := classOf(v.Store, claim), store.All[*corev1.Node](v.Store, "")
	if class == nil || len(nodes) == 0 {
		return
	}
	node := store.Find[*corev1.Node](v.Store, "", claim.Annotations[volume.AnnSelectedNode])
	if !waitsForConsumer(class) {
		node = nodes[v.actor.IntN(len(nodes))]
	} else if node == nil {
		return
	}
	name := "pvc-" + uid.Canonical(string(claim.UID))
	pv := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Finalizers: []string{volumeProtection}},
		Spec: corev1.PersistentVolumeSpec{
			AccessModes:                   claim.Spec.AccessModes,
			VolumeMode:                    claim.Spec.VolumeMode,
			StorageClassName:              class.Name,
			PersistentVolumeReclaimPolicy: ptr.Deref(class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete),
			PersistentVolumeSource:        corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: Driver, VolumeHandle: name}},
		},
	}
	if zone, ok := node.Labels[corev1.LabelTopologyZone]; ok {
		pv.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}}},
		}}}}
	}
	v.bind(claim, store.Add(v.Store, pv))
}

// bind also grows a bound volume to what its claim now asks for.
func (v *Volumes) bind(claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) {
	pv = store.Edit(v.Store, pv, func(pv *corev1.PersistentVolume) {
		if size := claim.Spec.Resources.Requests.Storage(); size.Cmp(*pv.Spec.Capacity.Storage()) > 0 {
			pv.Spec.Capacity = corev1.ResourceList{corev1.ResourceStorage: *size}
		}
		pv.Spec.ClaimRef = &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
		pv.Status.Phase = corev1.VolumeBound
	})
	store.Edit(v.Store, claim, func(claim *corev1.PersistentVolumeClaim) {
		claim.Spec.VolumeName = pv.Name
		claim.Status.Phase, claim.Status.AccessModes, claim.Status.Capacity = corev1.ClaimBound, pv.Spec.AccessModes, pv.Spec.Capacity
	})
}

// syncVolume reclaims a volume whose claim is gone, once it is detached.
func (v *Volumes) syncVolume(name string) {
	pv := store.Find[*corev1.PersistentVolume](v.Store, "", name)
	if pv == nil {
		return
	}
	if ref := pv.Spec.ClaimRef; ref != nil {
		if claim := store.Find[*corev1.PersistentVolumeClaim](v.Store, ref.Namespace, ref.Name); claim != nil && claim.UID == ref.UID {
			return
		}
		pv = store.Edit(v.Store, pv, func(pv *corev1.PersistentVolume) { pv.Status.Phase = corev1.VolumeReleased })
	}
	destroy := pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete && pv.Spec.ClaimRef != nil
	a := v.attachments[name]
	// A detach that is stuck only keeps the volume: nothing can use its data again.
	if destroy && (a == nil || len(a.users) == 0) {
		v.Empty(name, pv.Spec.ClaimRef.Name)
		delete(v.disks, name)
	}
	if a == nil && (destroy || pv.DeletionTimestamp != nil) {
		v.remove(pv)
	}
}

func (v *Volumes) remove(pv *corev1.PersistentVolume) {
	delete(v.disks, pv.Name)
	store.Remove(v.Store, pv, metav1.DeleteOptions{})
	if pv = store.Find[*corev1.PersistentVolume](v.Store, "", pv.Name); pv != nil {
		dropFinalizer(v.Store, pv, volumeProtection)
	}
}

// Empty destroys what is on the disk of a volume.
func (v *Volumes) Empty(volume, claim string) {
	if disk := v.disks[volume]; disk != nil {
		disk.State = nil
		v.Loop.RecordChange(loop.Entry{Verb: VerbDestroy, Subject: "Disk/" + claim})
	}
}

// Lose removes the volume of a bound claim, which the persistent volume controller then calls Lost.
func (v *Volumes) Lose(claim *corev1.PersistentVolumeClaim) {
	store.Edit(v.Store, claim, func(claim *corev1.PersistentVolumeClaim) { claim.Status.Phase = corev1.ClaimLost })
	if pv := store.Find[*corev1.PersistentVolume](v.Store, "", claim.Spec.VolumeName); pv != nil {
		v.remove(pv)
	}
}
