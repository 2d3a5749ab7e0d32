package kubelet

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// A probe fires on the kubelet's schedule, but only while its verdict may
// change: once settled it sleeps until the process says that something did.
type probe struct {
	run     *run
	kind    string
	spec    *corev1.Probe
	verdict func(ok bool) // called when a threshold is reached
	armed   bool
	stale   bool // something changed while its command ran
	ended   bool
	ok      bool
	streak  int32
}

func (r *run) startProbes() {
	c := r.container
	kill := func(kind string) {
		r.stop(r.podGrace(), "Container "+c.spec.Name+" failed "+kind+" probe, will be restarted")
	}
	setReady := func(ok bool) {
		c.status.Ready = ok && (!c.init || c.sidecar())
		c.worker.wake(0)
	}
	started := func() {
		c.status.Started, c.initDone = new(true), c.initDone || c.sidecar()
		setReady(c.spec.ReadinessProbe == nil)
		r.probe("Readiness", c.spec.ReadinessProbe, setReady)
		r.probe("Liveness", c.spec.LivenessProbe, func(ok bool) {
			if !ok {
				kill("liveness")
			}
		})
	}
	if c.spec.StartupProbe == nil {
		started()
		return
	}
	c.worker.wake(0)
	r.probe("Startup", c.spec.StartupProbe, func(ok bool) {
		if r.probes[0].ended = true; ok {
			started()
		} else {
			kill("startup")
		}
	})
}

func (r *run) probe(kind string, spec *corev1.Probe, verdict func(bool)) {
	if spec != nil {
		p := &probe{run: r, kind: kind, spec: spec, verdict: verdict}
		r.probes = append(r.probes, p)
		p.arm(0)
	}
}

// Changed wakes the probes.
func (r *run) Changed() {
	for _, p := range r.probes {
		p.arm(0)
	}
}

// wakeCommands wakes the probes that run a command, which are those that a hang affects.
func (r *run) wakeCommands() {
	for _, p := range r.probes {
		if p.spec.Exec != nil {
			p.arm(0)
		}
	}
}

// arm schedules the first tick that is at least so far away.
func (p *probe) arm(atLeast time.Duration) {
	if p.armed || p.ended {
		p.stale = true
		return
	}
	p.armed = true
	period := time.Duration(p.spec.PeriodSeconds) * time.Second
	first := p.run.began + time.Duration(p.spec.InitialDelaySeconds)*time.Second
	now := p.run.container.worker.Loop.Now()
	ticks := (max(now+atLeast-first, 0) + period - 1) / period
	p.run.After(first+ticks*period-now, func() {
		p.stale = false
		if p.spec.Exec != nil {
			p.run.standIn("an exec probe of")
		}
		p.run.check(p.spec.ProbeHandler, time.Duration(p.spec.TimeoutSeconds)*time.Second, p.record)
	})
}

func (p *probe) record(err error) {
	if ok := err == nil; ok != p.ok {
		p.ok, p.streak = ok, 0
	}
	threshold := p.spec.SuccessThreshold
	if p.armed, p.streak = false, p.streak+1; !p.ok {
		threshold = p.spec.FailureThreshold
		p.run.container.worker.event(corev1.EventTypeWarning, "Unhealthy", p.kind+" probe failed: "+err.Error())
	}
	if p.streak == threshold {
		p.verdict(p.ok)
	}
	if p.streak < threshold || p.stale {
		p.arm(1)
	}
}

// check runs a probe or a hook, and calls done unless the container has exited.
func (r *run) check(h corev1.ProbeHandler, limit time.Duration, done func(error)) {
	var port int
	switch {
	case h.Exec != nil:
		r.exec(h.Exec.Command, limit, func(_ string, err error) {
			if r.alive() {
				done(err)
			}
		})
		return
	case h.HTTPGet != nil:
		port = portNumber(h.HTTPGet.Port, *r.container.spec)
	case h.TCPSocket != nil:
		port = portNumber(h.TCPSocket.Port, *r.container.spec)
	case h.GRPC != nil:
		port = int(h.GRPC.Port)
	}
	if r.process.Listens(port) {
		done(nil)
	} else {
		done(fmt.Errorf("dial tcp %s:%d: connect: connection refused", r.container.worker.ip, port))
	}
}

func portNumber(port intstr.IntOrString, containers ...corev1.Container) int {
	for _, c := range containers {
		for _, named := range c.Ports {
			if port.Type == intstr.String && named.Name == port.StrVal {
				return int(named.ContainerPort)
			}
		}
	}
	return int(port.IntVal)
}
