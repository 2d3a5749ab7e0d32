package sim_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// A toy engine runs containers whose command is "toy MODE". It listens after
// 12 s, counts its starts on /data, and answers any query with its name and that count.
type toy struct{ engines.Simulation }

func (toy) Databases() []model.Database { return nil }
func (toy) Review()                     {}

func (toy) Launch(c engines.Container) engines.Process {
	command := c.Command()
	if len(command) != 2 || command[0] != "toy" {
		return nil
	}
	p := &toyProcess{c: c, mode: command[1]}
	p.starts, _ = c.Disk("/data").State.(int)
	p.starts++
	c.Disk("/data").State = p.starts
	c.After(12*time.Second, func() {
		if p.mode == "crash" {
			c.Exit(1, "")
		}
		p.listening = p.mode != "deaf"
		c.Changed()
	})
	return p
}

type toyProcess struct {
	c         engines.Container
	mode      string
	starts    int
	listening bool
}

func (p *toyProcess) Listens(port int) bool { return p.listening && port == 3306 }
func (p *toyProcess) Terminate()            {} // so it must be killed
func (p *toyProcess) Exited()               {}

func (p *toyProcess) Exec(command []string, done func(string, error)) {
	if command[0] == "false" {
		done("", errors.New("exit status 1"))
	}
}

func (p *toyProcess) Connect(int, string, string) (engines.Session, error) {
	return func(string) (engines.Rows, error) {
		return engines.Rows{Columns: []string{"who"}, Values: [][]string{{fmt.Sprint(p.c.Pod().Name, " ", p.starts)}}}, nil
	}, nil
}

var withToy = sim.Config{Engines: []engines.Model{func(engines.World) engines.Simulation { return toy{} }}}

func toyPod(name, mode string, claims ...string) *corev1.Pod {
	pod := newPod(name, claims...)
	pod.Labels, pod.Spec.Hostname, pod.Spec.Subdomain = map[string]string{"app": "toy"}, name, "peers"
	c := &pod.Spec.Containers[0]
	c.Command, c.Env = []string{"toy", "$(MODE)"}, []corev1.EnvVar{{Name: "MODE", Value: mode}}
	c.ReadinessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(3306)}}, PeriodSeconds: 5}
	return pod
}

// states creates the pod and returns what kubectl get --watch would print over d.
func (b bench) states(pod *corev1.Pod, d time.Duration) string {
	var seen []string
	b.Observe(func(sim.Entry) {
		for _, p := range b.Snapshot().Pods {
			seen = append(seen, fmt.Sprintf("%d/%d %s", p.Ready, p.Containers, p.Status))
		}
	})
	b.create(pod)
	b.Advance(d)
	return strings.Join(slices.Compact(seen), ", ")
}

func hook(command ...string) *corev1.Lifecycle {
	return &corev1.Lifecycle{PostStart: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: command}}}
}

func TestContainerStates(t *testing.T) {
	withInit := func(pod *corev1.Pod) { pod.Spec.InitContainers = []corev1.Container{{Name: "init", Image: "init:1"}} }
	for name, tc := range map[string]struct {
		mode   string
		change func(*corev1.Pod)
		want   string
		event  string
	}{
		"init and readiness": {"ok", withInit, "0/1 Pending, 0/1 Init:0/1, 0/1 Running, 1/1 Running", "Readiness probe failed"},
		"crash loop": {"crash", func(*corev1.Pod) {},
			"0/1 Pending, 0/1 ContainerCreating, 0/1 Running, 0/1 Error, 0/1 Running, 0/1 Error, 0/1 CrashLoopBackOff, 0/1 Running", "Back-off restarting failed container"},
		"never restarted": {"crash", func(p *corev1.Pod) { p.Spec.RestartPolicy = corev1.RestartPolicyNever },
			"0/1 Pending, 0/1 ContainerCreating, 0/1 Running, 0/1 Error", "Started"},
		"hung hook holds back the next container": {"ok", func(p *corev1.Pod) {
			withInit(p)
			p.Spec.Containers[0].Lifecycle = hook("hang")
			p.Spec.Containers = append(p.Spec.Containers, corev1.Container{Name: "side", Image: "side:1"})
		}, "0/2 Pending, 0/2 Init:0/1, 0/2 PodInitializing", "Started container main"},
		"bounded hook": {"ok", func(p *corev1.Pod) { p.Spec.Containers[0].Lifecycle = hook("timeout", "5", "hang") },
			"0/1 Pending, 0/1 ContainerCreating, 0/1 Error", "FailedPostStartHook"},
		"failed startup probe": {"deaf", func(p *corev1.Pod) {
			p.Spec.Containers[0].StartupProbe, p.Spec.TerminationGracePeriodSeconds = p.Spec.Containers[0].ReadinessProbe, new(int64(20))
		}, "0/1 Pending, 0/1 ContainerCreating, 0/1 Running, 0/1 Error, 0/1 Running", "failed startup probe, will be restarted"},
		"failed liveness probe": {"ok", func(p *corev1.Pod) {
			p.Spec.Containers[0].LivenessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"false"}}}}
			p.Spec.TerminationGracePeriodSeconds = new(int64(10))
		}, "0/1 Pending, 0/1 ContainerCreating, 0/1 Running, 1/1 Running, 0/1 Error, 0/1 Running", "failed liveness probe, will be restarted"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, withToy, func(b bench) {
				pod := toyPod("a", tc.mode)
				tc.change(pod)
				equal(b, "states", b.states(pod, 40*time.Second), tc.want)
				b.contains(b.events("a"), tc.event)
			})
		})
	}
}

func TestRestartsBackOff(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		b.create(toyPod("a", "crash"))
		var gaps []time.Duration
		for restarts := range 9 {
			before := b.Elapsed()
			b.Await(time.Hour, func() bool { return b.Snapshot().Pods[0].Restarts > restarts })
			gaps = append(gaps, b.Elapsed()-before-12*time.Second)
		}
		equal(b, "waits", fmt.Sprint(gaps[1:]), "[10s 20s 40s 1m20s 2m40s 5m0s 5m0s 5m0s]")
	})
}

func TestGracePeriodCoversPreStopAndSigterm(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		polite, stubborn := newPod("polite"), toyPod("stubborn", "ok")
		polite.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 7}}}
		b.create(polite, stubborn)
		b.settle()
		for pod, want := range map[*corev1.Pod]time.Duration{polite: 8 * time.Second, stubborn: 30 * time.Second} {
			before := b.Elapsed()
			b.delete(pod)
			b.Await(time.Hour, func() bool { return !b.exists(pod) })
			equal(b, pod.Name, b.Elapsed()-before, want)
		}
	})
}

func (b bench) ask(host string) string {
	connector, err := b.Connector()("root@tcp(" + host + ")/")
	b.must(err)
	db := sql.OpenDB(connector)
	defer db.Close()
	var who string
	ctx, cancel := context.WithTimeout(b.Context(), time.Second)
	defer cancel()
	if err := db.QueryRowContext(ctx, "SELECT who").Scan(&who); err != nil {
		return err.Error()
	}
	return who
}

func TestServicesAndPodNames(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		front, peers := newService("front"), newService("peers")
		front.Spec.Selector, front.Spec.Ports[0].TargetPort = map[string]string{"app": "toy"}, intstr.FromInt32(3306)
		peers.Spec.Selector, peers.Spec.ClusterIP = front.Spec.Selector, corev1.ClusterIPNone
		ready := toyPod("a", "ok")
		b.create(front, peers, ready, toyPod("b", "deaf"))
		b.settle()
		b.exists(ready)
		for host, want := range map[string]string{
			"front:80":                               "a 1",
			"front.default.svc:80":                   "a 1",
			front.Spec.ClusterIP + ":80":             "a 1",
			"front:3306":                             "dial tcp: connection refused",
			"a.peers:3306":                           "a 1",
			"a.peers.default.svc.cluster.local:3306": "a 1",
			ready.Status.PodIP + ":3306":             "a 1",
			"b.peers:3306":                           "lookup b.peers: no such host",
		} {
			equal(b, host, b.ask(host), want)
		}
		peers.Spec.PublishNotReadyAddresses = true
		b.must(b.Client().Update(ctx, peers))
		equal(b, "an unready pod, published", b.ask("b.peers:3306"), "dial tcp: connection refused")
	})
}

func TestDiskFollowsItsClaim(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		starts := func(prepare func()) string {
			prepare()
			b.settle()
			pod := newPod("a")
			b.exists(pod)
			return b.ask(pod.Status.PodIP + ":3306")
		}
		replace := func(objects ...*corev1.PersistentVolumeClaim) func() {
			return func() {
				b.delete(newPod("a"))
				for _, claim := range objects {
					b.delete(claim)
					b.settle()
					b.create(claim)
				}
				b.settle()
				b.create(toyPod("a", "ok", "data"))
			}
		}
		equal(b, "new", starts(func() { b.create(newClaim("data"), toyPod("a", "ok", "data")) }), "a 1")
		equal(b, "crashed", starts(func() { b.must(b.Inject(sim.CrashPod(key("a")), 0)) }), "a 2")
		equal(b, "new pod", starts(replace()), "a 3")
		equal(b, "new claim", starts(replace(newClaim("data"))), "a 1")
	})
}

func TestExecProbeFollowsAHang(t *testing.T) {
	// The hang ends while the probe's command runs, and after it has timed out.
	for _, lasts := range []time.Duration{5 * time.Second, time.Minute} {
		inWorld(t, sim.Config{}, func(b bench) {
			pod := newPod("a")
			pod.Spec.Containers[0].ReadinessProbe = &corev1.Probe{
				ProbeHandler:  corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}},
				PeriodSeconds: 1, TimeoutSeconds: 10, FailureThreshold: 1,
			}
			b.create(pod)
			b.settle()
			b.must(b.Inject(sim.Hang(key("a")), lasts))
			if !b.Await(time.Minute, func() bool { return !b.Snapshot().Pods[0].Up() }) {
				t.Errorf("the pod stayed ready through a hang of %v", lasts)
			}
			b.settle()
			equal(t, fmt.Sprint("ready after a hang of ", lasts), b.Snapshot().Pods[0].Up(), true)
		})
	}
}
