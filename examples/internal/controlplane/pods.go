package controlplane

import (
	"context"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Pod is one that a stand-in kubelet runs.
type Pod struct {
	// Pod is the object as it was at the start. Status.PodIP is a loopback address of its own.
	*corev1.Pod
	// Disks holds a folder for each volume that is a claim, by the volume's name
	// in the pod. The folder follows the PersistentVolume.
	Disks map[string]string

	poke     func()
	stop     context.CancelFunc
	volumes  []corev1.UniqueVolumeName
	ready    atomic.Bool
	ended    atomic.Bool
	restarts atomic.Int32
}

// SetReady gives the verdict of the readiness probes. A pod starts not Ready.
func (p *Pod) SetReady(ready bool) {
	if p.ready.Swap(ready) != ready {
		p.poke()
	}
}

// syncPods returns the volumes that the node's pods have mounted.
func (n *Nodes) syncPods(node *corev1.Node, all []corev1.Pod) (inUse []corev1.UniqueVolumeName) {
	for _, obj := range all {
		switch pod := n.pods[obj.UID]; {
		case obj.Spec.NodeName != node.Name:
		case obj.DeletionTimestamp == nil && pod == nil:
			if !n.start(node, &obj) {
				n.reportWaiting(&obj)
			}
		case obj.DeletionTimestamp == nil:
			n.reportPod(&obj, pod)
		case pod != nil && !pod.ended.Load():
			pod.stop()
		case pod != nil && obj.Status.Phase == corev1.PodRunning:
			n.reportPod(&obj, pod)
		case *obj.DeletionGracePeriodSeconds > 0:
			n.ok(n.client.Delete(n.ctx, &obj, client.GracePeriodSeconds(0), client.Preconditions{UID: &obj.UID}))
		}
	}
	for uid, pod := range n.pods {
		if pod.Spec.NodeName != node.Name {
			continue
		}
		if !slices.ContainsFunc(all, func(obj corev1.Pod) bool { return obj.UID == uid }) {
			if pod.stop(); pod.ended.Load() {
				delete(n.pods, uid)
			}
		}
		if !pod.ended.Load() {
			inUse = append(inUse, pod.volumes...)
		}
	}
	slices.Sort(inUse)
	return slices.Compact(inUse)
}

// start runs a pod if its volumes are attached.
func (n *Nodes) start(node *corev1.Node, obj *corev1.Pod) bool {
	pod := &Pod{Pod: obj, Disks: map[string]string{}, poke: n.poke}
	for _, volume := range obj.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		var claim corev1.PersistentVolumeClaim
		var pv corev1.PersistentVolume
		if !n.ok(n.cache.Get(n.ctx, client.ObjectKey{Namespace: obj.Namespace, Name: volume.PersistentVolumeClaim.ClaimName}, &claim)) ||
			!n.ok(n.cache.Get(n.ctx, client.ObjectKey{Name: claim.Spec.VolumeName}, &pv)) || pv.Spec.CSI == nil {
			return false
		}
		name := corev1.UniqueVolumeName("kubernetes.io/csi/" + pv.Spec.CSI.Driver + "^" + pv.Spec.CSI.VolumeHandle)
		if !slices.ContainsFunc(node.Status.VolumesAttached, func(v corev1.AttachedVolume) bool { return v.Name == name }) {
			return false
		}
		pod.volumes, pod.Disks[volume.Name] = append(pod.volumes, name), filepath.Join(n.disks, pv.Name)
	}
	n.address = n.address.Next()
	obj.Status.PodIP, obj.Status.StartTime = n.address.String(), new(metav1.Now().Rfc3339Copy())
	ctx, stop := context.WithCancel(n.ctx)
	pod.stop, n.pods[obj.UID] = stop, pod
	n.running.Go(func() {
		for ctx.Err() == nil {
			if n.run(ctx, pod); ctx.Err() == nil {
				pod.SetReady(false)
			}
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
				pod.restarts.Add(1)
			}
		}
		pod.ended.Store(true)
		n.poke()
	})
	n.poke()
	return true
}

// reportWaiting touches a pod that waits for a volume. The attach-detach controller
// ignores a pod that it sees before its node or volume, until the pod next changes.
func (n *Nodes) reportWaiting(obj *corev1.Pod) {
	if message := "waiting for volumes at " + time.Now().Truncate(heartbeat).Format(time.TimeOnly); obj.Status.Message != message {
		obj.Status.Message = message
		n.ok(n.client.Status().Update(n.ctx, obj))
	}
}

// reportPod writes a pod's status. As with a real kubelet, a deleted pod reaches a terminal phase before it goes.
func (n *Nodes) reportPod(obj *corev1.Pod, pod *Pod) {
	before, status, ready := obj.Status.DeepCopy(), &obj.Status, pod.ready.Load()
	status.Phase, status.Message, status.StartTime = corev1.PodRunning, "", pod.Status.StartTime
	status.PodIP, status.PodIPs = pod.Status.PodIP, []corev1.PodIP{{IP: pod.Status.PodIP}}
	state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: *status.StartTime}}
	if pod.ended.Load() {
		status.Phase, state, ready = corev1.PodSucceeded, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed"}}, false
	}
	status.ContainerStatuses = nil
	for _, c := range obj.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{Name: c.Name, Image: c.Image, State: state, Ready: ready, RestartCount: pod.restarts.Load()})
	}
	setCondition(status, corev1.PodInitialized, true)
	setCondition(status, corev1.ContainersReady, ready)
	gated := slices.ContainsFunc(obj.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		return !slices.ContainsFunc(status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == gate.ConditionType && c.Status == corev1.ConditionTrue
		})
	})
	setCondition(status, corev1.PodReady, ready && !gated)
	if !equality.Semantic.DeepEqual(before, status) {
		n.ok(n.client.Status().Update(n.ctx, obj))
	}
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	if i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i < 0 {
		status.Conditions = append(status.Conditions, condition)
	} else if status.Conditions[i].Status != condition.Status {
		status.Conditions[i] = condition
	}
}
