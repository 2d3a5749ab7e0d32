package kubelet

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/sim/internal/gap"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

const exitKilled = 137

// A run is one life of a container. It implements [engines.Container].
type run struct {
	container  *container
	process    engines.Process
	env        map[string]string
	root       engines.Disk // the container's own filesystem
	startedAt  metav1.Time
	began      time.Duration
	timers     []*loop.Timer
	probes     []*probe
	execs      []func(string, error) // unfinished; nil once finished
	inHook     bool
	stopping   bool
	exitReason string // if not Error or Completed
}

func (c *container) launch(env map[string]string) {
	w := c.worker
	r := &run{container: c, env: env, startedAt: store.Now(), began: w.Loop.Now(), inHook: true}
	c.run = r
	for _, simulation := range w.Simulations {
		if r.process == nil {
			r.process = simulation.Launch(r)
		}
	}
	if r.process == nil {
		r.process = newPlainProcess(r)
	}
	w.event(corev1.EventTypeNormal, "Started", "Started container "+c.spec.Name)
	var postStart *corev1.LifecycleHandler
	if c.spec.Lifecycle != nil {
		postStart = c.spec.Lifecycle.PostStart
	}
	r.hook(postStart, r.started)
}

// started follows the postStart hook. Until then the container still shows as waiting.
func (r *run) started(err error) {
	c := r.container
	if err != nil {
		c.worker.event(corev1.EventTypeWarning, "FailedPostStartHook", "PostStartHook failed")
		r.stop(r.podGrace(), "FailedPostStartHook")
		return
	}
	r.inHook, c.status.RestartCount = false, c.exits
	c.setState(corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: r.startedAt}})
	r.startProbes()
}

func (r *run) alive() bool { return r.container.run == r }

func (r *run) podGrace() time.Duration {
	return time.Duration(*r.Pod().Spec.TerminationGracePeriodSeconds) * time.Second
}

// stop runs the preStop hook and then sends SIGTERM. The grace period covers both.
func (r *run) stop(grace time.Duration, why string) {
	r.After(grace, func() { r.Exit(exitKilled, "") })
	if r.stopping {
		return
	}
	r.stopping = true
	c := r.container
	c.worker.event(corev1.EventTypeNormal, "Killing", why)
	var preStop *corev1.LifecycleHandler
	if c.spec.Lifecycle != nil && grace > 0 {
		preStop = c.spec.Lifecycle.PreStop
	}
	r.hook(preStop, func(err error) {
		if err != nil {
			c.worker.event(corev1.EventTypeWarning, "FailedPreStopHook", "PreStopHook failed")
		}
		r.process.Terminate()
	})
}

// hook calls done when the handler has finished, unless the container has exited.
func (r *run) hook(h *corev1.LifecycleHandler, done func(error)) {
	switch w := r.container.worker; {
	case h == nil || w.suffers(HookSkipped):
		done(nil)
	case w.suffers(HookFails):
		done(errors.New("command terminated with exit code 1"))
	case w.suffers(HookHangs):
		if _, limit := bounded(ptr.Deref(h.Exec, corev1.ExecAction{}).Command, 0); limit > 0 {
			r.After(limit, func() { done(errTimedOut) })
		}
	case h.Sleep != nil:
		r.After(time.Duration(h.Sleep.Seconds)*time.Second, func() { done(nil) })
	default:
		r.standIn("a lifecycle hook of")
		r.check(corev1.ProbeHandler{Exec: h.Exec, HTTPGet: h.HTTPGet}, 0, done)
	}
}

var errTimedOut = errors.New("command timed out")

// bounded takes a leading "timeout N" off a command, and into its limit. Zero is no limit.
func bounded(command []string, limit time.Duration) ([]string, time.Duration) {
	if len(command) > 2 && command[0] == "timeout" {
		if n, err := strconv.Atoi(strings.TrimSuffix(command[1], "s")); err == nil {
			bound := time.Duration(n) * time.Second
			return command[2:], min(bound, cmp.Or(limit, bound))
		}
	}
	return command, limit
}

// exec calls done exactly once, unless the command hangs with no limit.
func (r *run) exec(command []string, limit time.Duration, done func(string, error)) {
	command, limit = bounded(command, limit)
	if !slices.ContainsFunc(r.execs, func(f func(string, error)) bool { return f != nil }) {
		r.execs = r.execs[:0]
	}
	slot, finished := len(r.execs), false
	finish := func(output string, err error) {
		if !finished {
			finished, r.execs[slot] = true, nil
			done(output, err)
		}
	}
	r.execs = append(r.execs, finish)
	if w := r.container.worker; !w.suffers(NoAnswer) {
		r.process.Exec(command, func(output string, err error) {
			if !w.suffers(NoAnswer) {
				finish(output, err)
			}
		})
	}
	if limit > 0 && !finished {
		r.After(limit, func() { finish("", errTimedOut) })
	}
}

func (r *run) Pod() *corev1.Pod          { return r.container.worker.pod }
func (r *run) Getenv(name string) string { return r.env[name] }
func (r *run) Hostname() string          { return r.container.worker.fqdn() }

func (r *run) Image() string { return r.container.status.Image }

func (r *run) Lag() time.Duration {
	if r.container.worker.suffers(Lagging) {
		return lag
	}
	return 0
}

func (r *run) File(name string) string {
	for _, mount := range r.container.spec.VolumeMounts {
		if rest, ok := strings.CutPrefix(name, mount.MountPath); ok {
			files, _ := r.container.worker.filesOf(mount.Name) // one that was deleted has no files
			if len(files) == 0 {
				continue
			}
			return files[path.Join(mount.SubPath, strings.TrimPrefix(rest, "/"))]
		}
	}
	return ""
}

func (r *run) Command() []string {
	command := slices.Concat(r.container.spec.Command, r.container.spec.Args)
	for i := range command {
		command[i] = expand(command[i], r.env)
	}
	return command
}

func (r *run) Disk(name string) *engines.Disk {
	disk, longest := &r.root, 0
	for _, mount := range r.container.spec.VolumeMounts {
		if dir := strings.TrimSuffix(mount.MountPath, "/") + "/"; strings.HasPrefix(name+"/", dir) && len(dir) > longest {
			disk, longest = r.container.worker.disks[mount.Name], len(dir)
		}
	}
	return disk
}

func (r *run) After(d time.Duration, f func()) {
	if r.alive() {
		r.timers = slices.DeleteFunc(r.timers, func(t *loop.Timer) bool { return !t.Pending() })
		r.timers = append(r.timers, r.container.worker.actor.After(d, f))
	}
}

func (r *run) Exit(code int, message string) {
	if !r.alive() {
		return
	}
	for _, t := range r.timers {
		t.Stop()
	}
	r.container.exited(r, code, message)
	for _, finish := range r.execs {
		if finish != nil {
			finish("", fmt.Errorf("command terminated with exit code %d", exitKilled))
		}
	}
	r.process.Exited()
	r.container.worker.destroy(&r.root, r.container.spec.Name)
}

// A plainProcess is a container that no model recognises.
type plainProcess struct{ run *run }

func (r *run) plain() bool {
	_, plain := r.process.(plainProcess)
	return plain
}

// standIn tells of a use of the container that succeeds only because nothing runs in it.
func (r *run) standIn(use string) {
	if r.plain() {
		r.container.worker.StoodIn(r.Pod(), gap.Unrecognised(use))
	}
}

// newPlainProcess lets an init container, or a pod that is not to be restarted, do its job and succeed.
func newPlainProcess(r *run) plainProcess {
	if c := r.container; !c.sidecar() && (c.init || r.Pod().Spec.RestartPolicy != corev1.RestartPolicyAlways) {
		r.After(time.Second, func() { r.Exit(0, "") })
	}
	return plainProcess{r}
}

func (plainProcess) Listens(int) bool                          { return true }
func (plainProcess) Exec(_ []string, done func(string, error)) { done("", nil) }
func (plainProcess) Exited()                                   {}
func (p plainProcess) Terminate()                              { p.run.After(time.Second, func() { p.run.Exit(0, "") }) }

func (p plainProcess) Connect(int, string, string) (engines.Session, error) {
	return nil, gap.Refusal(gap.Unrecognised("SQL to"), fmt.Errorf("no model in sim.Config.Engines recognises pod %s", p.run.Pod().Name))
}
