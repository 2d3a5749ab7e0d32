package kubelet

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/sim/internal/store"
	"github.com/driftsim/driftsim/sim/internal/uid"
)

// The kubelet restarts a container at once the first time, then waits 10 s,
// doubling to 5 minutes, and forgets after a run of 10 minutes.
const (
	backOffInitial = 10 * time.Second
	backOffMax     = 5 * time.Minute
	backOffReset   = 10 * time.Minute
)

// MissingImage is part of the name of any image that cannot be pulled.
const MissingImage = "no-such-image"

// A container is one of a pod's containers, across its restarts.
type container struct {
	worker   *worker
	spec     *corev1.Container
	init     bool
	initDone bool // it has succeeded or, if a sidecar, started
	run      *run // nil unless it is running
	status   corev1.ContainerStatus

	exits     int32
	backOff   time.Duration // before the restart after next
	restartAt time.Duration
}

func newContainer(w *worker, spec *corev1.Container, init bool) *container {
	c := &container{worker: w, spec: spec, init: init}
	c.status = corev1.ContainerStatus{Name: spec.Name, Image: spec.Image, Started: new(false)}
	if len(w.pod.Spec.InitContainers) > 0 {
		c.wait("PodInitializing", "")
	} else {
		c.wait("ContainerCreating", "")
	}
	return c
}

func (c *container) sidecar() bool {
	return c.init && ptr.Deref(c.spec.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

func (c *container) setState(state corev1.ContainerState) {
	if c.status.State.Terminated != nil {
		c.status.LastTerminationState = c.status.State
	}
	c.status.State = state
}

func (c *container) wait(reason, message string) {
	c.setState(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}})
}

// done reports whether the container has exited and will not be restarted.
func (c *container) done() bool {
	exit, policy := c.status.State.Terminated, c.worker.pod.Spec.RestartPolicy
	if exit == nil || c.run != nil || c.sidecar() {
		return false
	}
	return policy == corev1.RestartPolicyNever || exit.ExitCode == 0 && (c.init || policy == corev1.RestartPolicyOnFailure)
}

// ensure starts the container if it should run and its time has come.
func (c *container) ensure() {
	w := c.worker
	if c.run != nil {
		c.followImage()
		return
	}
	if c.done() {
		return
	}
	if wait := c.restartAt - w.Loop.Now(); wait > 0 {
		w.wake(wait)
		return
	}
	if w.suffers(NoImage) || strings.Contains(c.image(), MissingImage) {
		c.wait("ImagePullBackOff", fmt.Sprintf("Back-off pulling image %q", c.image()))
		w.event(corev1.EventTypeWarning, "Failed", "Error: ImagePullBackOff")
		w.block()
		return
	}
	env, err := w.environment(c.spec)
	if err != nil {
		c.wait("CreateContainerConfigError", err.Error())
		w.event(corev1.EventTypeWarning, "Failed", "Error: "+err.Error())
		w.block()
		return
	}
	c.status.Image = c.image()
	c.launch(env)
}

// image is the one part of a container's spec that can change under it.
func (c *container) image() string {
	specs := c.worker.pod.Spec.Containers
	if c.init {
		specs = c.worker.pod.Spec.InitContainers
	}
	for _, spec := range specs {
		if spec.Name == c.spec.Name {
			return spec.Image
		}
	}
	return c.spec.Image
}

func (c *container) followImage() {
	if c.image() != c.status.Image {
		c.run.stop(c.run.podGrace(), "Container "+c.spec.Name+" definition changed, will be restarted")
	}
}

// exited records the end of a run, and when the next may begin.
func (c *container) exited(r *run, code int, message string) {
	w := c.worker
	exit := &corev1.ContainerStateTerminated{ExitCode: int32(code), Reason: cmp.Or(r.exitReason, "Error"), Message: message, StartedAt: r.startedAt, FinishedAt: store.Now()}
	if code == 0 {
		exit.Reason = "Completed"
	}
	c.run, c.status.RestartCount, c.exits = nil, c.exits, c.exits+1
	c.setState(corev1.ContainerState{Terminated: exit})
	c.initDone = c.initDone || c.init && code == 0 && !c.sidecar()
	c.status.Ready, c.status.Started = c.initDone && !c.sidecar(), new(false)
	w.wake(0)

	if exit.FinishedAt.Sub(r.startedAt.Time) >= backOffReset {
		c.backOff = 0
	}
	wait := c.backOff
	c.backOff = min(max(2*wait, backOffInitial), backOffMax)
	c.restartAt = w.Loop.Now() + max(wait, time.Second)
	if wait == 0 || c.done() {
		return
	}
	// kubectl shows Error for a moment, and then the back-off.
	w.actor.After(time.Second, func() {
		if c.status.State.Terminated != nil && !w.ended && w.pod.DeletionTimestamp == nil {
			id := fmt.Sprintf("%s_%s(%s)", w.pod.Name, w.pod.Namespace, uid.Canonical(string(w.pod.UID)))
			c.wait("CrashLoopBackOff", fmt.Sprintf("back-off %v restarting failed container=%s pod=%s", wait, c.spec.Name, id))
			w.event(corev1.EventTypeWarning, "BackOff", "Back-off restarting failed container "+c.spec.Name+" in pod "+id)
			w.wake(0)
		}
	})
}
