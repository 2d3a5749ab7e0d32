package kubelet

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/sim/internal/kube"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// A worker takes one pod from its volumes to its removal. Like the kubelet's
// pod worker it is level-triggered: whatever happens, sync looks at everything.
type worker struct {
	*Kubelet
	actor *loop.Actor
	pod   *corev1.Pod // as last seen in the API
	gone  bool        // removed from the API
	next  *loop.Timer // the next sync

	disks      map[string]*engines.Disk // by volume name; nil while it is being attached
	releases   []func()
	sandboxAt  time.Duration // when the sandbox will be up; zero until it is begun
	ip         string
	containers []*container // the init containers, then the others
	detach     *loop.Timer  // of a pod that was removed while its node was silent
	evicted    bool
	stopping   bool
	ended      bool
}

func newWorker(k *Kubelet, pod *corev1.Pod) *worker {
	w := &worker{Kubelet: k, actor: k.Loop.Actor("kubelet/" + pod.Name), pod: pod, disks: map[string]*engines.Disk{}}
	for i := range pod.Spec.InitContainers {
		w.containers = append(w.containers, newContainer(w, &pod.Spec.InitContainers[i], true))
	}
	for i := range pod.Spec.Containers {
		w.containers = append(w.containers, newContainer(w, &pod.Spec.Containers[i], false))
	}
	w.wake(w.actor.Between(10*time.Millisecond, 200*time.Millisecond))
	return w
}

// wake has sync run no later than d from now.
func (w *worker) wake(d time.Duration) {
	if !w.next.Pending() || w.next.At() > w.Loop.Now()+d {
		w.next.Stop()
		w.next = w.actor.After(d, w.sync)
	}
}

// block has sync run when something that the pod refers to may have appeared.
func (w *worker) block() { w.blocked = append(w.blocked, w) }

func (w *worker) event(eventType, reason, message string) {
	if !w.unheard() {
		w.PodEvent(w.pod, "kubelet", eventType, reason, message)
	}
}

func (w *worker) sync() {
	switch {
	case w.ended:
	case w.unheard():
		w.carryOn()
	case w.gone || w.pod.DeletionTimestamp != nil || w.evicted || w.finished():
		w.shutDown()
	default:
		if w.mount() && w.sandbox() {
			w.startContainers()
		}
		w.report()
	}
}

// mount reports whether every volume is in place.
func (w *worker) mount() bool {
	ready := true
	for _, v := range w.pod.Spec.Volumes {
		if _, begun := w.disks[v.Name]; !begun {
			if err := w.beginMount(v); err != nil {
				w.event(corev1.EventTypeWarning, "FailedMount", fmt.Sprintf("MountVolume.SetUp failed for volume %q : %v", v.Name, err))
				w.block()
			}
		}
		ready = ready && w.disks[v.Name] != nil && !w.lost(v)
	}
	// What is mounted already stays so, until the sandbox has to be made again.
	if ready && w.ip == "" && len(store.Claims(w.pod)) > 0 && w.suffers(NoMount) {
		w.event(corev1.EventTypeWarning, "FailedMount", fmt.Sprintf("MountVolume.MountDevice failed for volume %q : mount failed: exit status 32", store.Claims(w.pod)[0]))
		w.block()
		return false
	}
	return ready
}

// lost reports whether the disk behind a volume no longer exists.
func (w *worker) lost(v corev1.Volume) bool {
	if v.PersistentVolumeClaim == nil {
		return false
	}
	claim := store.Find[*corev1.PersistentVolumeClaim](w.Store, w.pod.Namespace, v.PersistentVolumeClaim.ClaimName)
	return claim != nil && claim.Status.Phase == corev1.ClaimLost
}

func (w *worker) beginMount(v corev1.Volume) error {
	var err error
	switch {
	case v.PersistentVolumeClaim != nil:
		claim := store.Find[*corev1.PersistentVolumeClaim](w.Store, w.pod.Namespace, v.PersistentVolumeClaim.ClaimName)
		if claim == nil || claim.Status.Phase != corev1.ClaimBound {
			return fmt.Errorf("PVC %s/%s is not bound", w.pod.Namespace, v.PersistentVolumeClaim.ClaimName)
		}
		w.disks[v.Name] = nil
		w.releases = append(w.releases, w.Volumes.Attach(claim.Spec.VolumeName, w.pod, func(disk *engines.Disk) {
			w.disks[v.Name] = disk
			w.wake(0)
		}))
		return nil
	case v.Secret != nil:
		_, err = w.secret(v.Secret.SecretName, v.Secret.Optional)
	case v.ConfigMap != nil:
		_, err = w.configMap(v.ConfigMap.Name, v.ConfigMap.Optional)
	}
	if err == nil {
		// Like an emptyDir, any other volume lasts as long as the pod.
		disk := new(engines.Disk)
		w.disks[v.Name], w.releases = disk, append(w.releases, func() { w.destroy(disk, v.Name) })
	}
	return err
}

func (w *worker) destroy(disk *engines.Disk, name string) {
	if disk.State != nil {
		disk.State = nil
		w.Loop.RecordChange(loop.Entry{Verb: kube.VerbDestroy, Subject: "Disk/" + name + "-" + w.pod.Name})
	}
}

// sandbox reports whether the pod has its network.
func (w *worker) sandbox() bool {
	if w.sandboxAt == 0 {
		w.sandboxAt = w.Loop.Now() + w.actor.Between(500*time.Millisecond, 1500*time.Millisecond)
	}
	if wait := w.sandboxAt - w.Loop.Now(); wait > 0 {
		w.wake(wait)
		return false
	}
	if w.ip == "" {
		w.connect()
	}
	return true
}

// startContainers goes in order. An init container holds back the rest until it
// has succeeded, and any container does for as long as its postStart hook runs.
func (w *worker) startContainers() {
	for _, c := range w.containers {
		c.ensure()
		if c.run != nil && c.run.inHook || c.init && !c.initDone {
			return
		}
	}
}

// finished reports whether the pod has nothing more to run.
func (w *worker) finished() bool {
	return slices.ContainsFunc(w.containers, func(c *container) bool { return c.init && c.done() && !c.initDone }) ||
		!slices.ContainsFunc(w.containers, func(c *container) bool { return !c.init && !c.done() })
}

func (w *worker) shutDown() {
	w.stopping = true
	grace := time.Duration(ptr.Deref(w.pod.DeletionGracePeriodSeconds, *w.pod.Spec.TerminationGracePeriodSeconds)) * time.Second
	if w.gone || w.evicted {
		grace = 0
	}
	for _, c := range w.containers {
		if c.run != nil {
			c.run.stop(grace, "Stopping container "+c.spec.Name)
		}
	}
	if slices.ContainsFunc(w.containers, func(c *container) bool { return c.run != nil }) {
		w.report()
		return
	}
	w.end()
	if w.report(); !w.gone && w.pod.DeletionTimestamp != nil {
		store.Remove(w.Store, w.pod, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
	}
}

func (w *worker) end() {
	if w.ended {
		return
	}
	w.ended = true
	w.detach.Stop()
	w.disconnect()
	for _, release := range w.releases {
		release()
	}
	delete(w.workers, w.pod.UID)
}
