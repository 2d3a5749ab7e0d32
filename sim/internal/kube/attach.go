package kube

import (
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// An attachment is the state of a volume that is attached or wanted. Disks are
// ReadWriteOnce: one node has it at a time, and pods on others wait.
type attachment struct {
	volume    string
	node      string // empty while detached
	attached  bool
	busy      bool // an attach or a detach is under way
	detaching bool // a detach has begun and is stuck
	users     []*user
}

type user struct {
	pod     *corev1.Pod
	mounted func(*engines.Disk) // nil once called
}

// Attach calls mounted once the volume is attached to the pod's node.
func (v *Volumes) Attach(volume string, pod *corev1.Pod, mounted func(*engines.Disk)) (release func()) {
	a, u := v.attachments[volume], &user{pod, mounted}
	if a == nil {
		a = &attachment{volume: volume}
		v.attachments[volume] = a
	}
	if len(a.users) > 0 && a.node != "" && a.node != pod.Spec.NodeName {
		// A pod that was removed from a silent node still holds its volume.
		why, holder := "exclusively attached to one node and can't be attached to another", a.users[0].pod
		if now := store.Find[*corev1.Pod](v.Store, holder.Namespace, holder.Name); now != nil && now.UID == holder.UID {
			why = "used by pod(s) " + holder.Name
		}
		v.PodEvent(pod, "attachdetach-controller", corev1.EventTypeWarning, "FailedAttachVolume", fmt.Sprintf("Multi-Attach error for volume %q Volume is already %s", volume, why))
	}
	a.users = append(a.users, u)
	v.advance(a)
	return func() {
		a.users = slices.DeleteFunc(a.users, func(other *user) bool { return other == u })
		v.advance(a)
	}
}

// AttachedTo returns the node that has the volume, or "".
func (v *Volumes) AttachedTo(volume string) string {
	if a := v.attachments[volume]; a != nil && a.attached {
		return a.node
	}
	return ""
}

func (v *Volumes) advance(a *attachment) {
	local := func(u *user) bool { return u.pod.Spec.NodeName == a.node }
	switch {
	case a.busy:
	case a.attached && !a.detaching && slices.ContainsFunc(a.users, local):
		if v.disks[a.volume] == nil {
			v.disks[a.volume] = new(engines.Disk)
		}
		for _, u := range slices.Clone(a.users) {
			if mounted := u.mounted; mounted != nil && local(u) {
				u.mounted = nil
				mounted(v.disks[a.volume])
			}
		}
	case v.stuck[a.volume] > 0 && (a.attached || len(a.users) > 0):
		a.detaching = a.attached
		v.volumes.add(a.volume, 0)
		for _, u := range a.users {
			v.PodEvent(u.pod, "kubelet", corev1.EventTypeWarning, "FailedMount", fmt.Sprintf("MountVolume.WaitForAttach failed for volume %q : %s", a.volume, a.why()))
		}
	case a.attached:
		v.operate(a, func(va *storagev1.VolumeAttachment) {
			store.Remove(v.Store, va, metav1.DeleteOptions{})
		})
	case len(a.users) > 0:
		a.node = a.users[0].pod.Spec.NodeName
		_ = store.TryAdd(v.Store, &storagev1.VolumeAttachment{ // one that a user made serves as well
			ObjectMeta: metav1.ObjectMeta{Name: a.name()},
			Spec:       storagev1.VolumeAttachmentSpec{Attacher: Driver, NodeName: a.node, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: new(a.volume)}},
		})
		v.operate(a, func(va *storagev1.VolumeAttachment) {
			store.Edit(v.Store, va, func(va *storagev1.VolumeAttachment) { va.Status.Attached = true })
		})
	default:
		delete(v.attachments, a.volume)
		v.volumes.add(a.volume, 0)
	}
}

func (a *attachment) why() string {
	if a.detaching {
		return "volume attachment is being deleted"
	}
	return "timed out waiting for external-attacher of " + Driver + " CSI driver to attach volume"
}

// Stick keeps a volume from being attached or detached, until heal is called.
func (v *Volumes) Stick(volume string) (heal func()) {
	v.stuck[volume]++
	return func() {
		if v.stuck[volume]--; v.attachments[volume] != nil {
			v.advance(v.attachments[volume])
		}
	}
}

// operate attaches a detached volume, or detaches an attached one, and then
// has report say so in the API.
func (v *Volumes) operate(a *attachment, report func(*storagev1.VolumeAttachment)) {
	a.busy = true
	v.actor.After(v.pause(), func() {
		if va := store.Find[*storagev1.VolumeAttachment](v.Store, "", a.name()); va != nil {
			report(va)
		}
		if a.busy, a.attached = false, !a.attached; !a.attached {
			a.node, a.detaching = "", false
		}
		v.advance(a)
	})
}

// name follows the in-tree CSI plugin's getAttachmentName.
func (a *attachment) name() string {
	return fmt.Sprintf("csi-%x", sha256.Sum256([]byte(a.volume+Driver+a.node)))
}
