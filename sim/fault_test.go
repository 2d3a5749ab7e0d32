package sim_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

func (b bench) inject(f sim.Fault, d time.Duration) {
	b.Helper()
	b.must(b.Inject(f, d))
}

// after waits for done, and checks how long that took.
func (b bench) after(least, most time.Duration, done func() bool) {
	b.Helper()
	began := b.Elapsed()
	if met := b.Await(most, done); !met || b.Elapsed()-began < least {
		b.Fatalf("happened: %t, after %v; want between %v and %v", met, b.Elapsed()-began, least, most)
	}
}

func (b bench) row() string {
	pod := b.Snapshot().Pods[0]
	return fmt.Sprintf("%d/%d %s", pod.Ready, pod.Containers, pod.Status)
}

// The times are those seen on Kubernetes v1.34.3.
func TestStoppedNodeKeepsTheRealTimetable(t *testing.T) {
	inWorld(t, sim.Config{}, func(b bench) {
		pod := newPod("a", "data")
		b.create(newClaim("data"), pod)
		b.settle()
		b.exists(pod)
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: pod.Spec.NodeName}}
		b.inject(sim.StopNode(node.Name), 0)
		b.after(50*time.Second, 55*time.Second, func() bool { return b.exists(node) && len(node.Spec.Taints) == 2 })
		equal(b, "on the dead node", b.row(), "1/1 Running")
		b.after(300*time.Second, 300*time.Second, func() bool { return b.row() == "1/1 Terminating" })
		b.Advance(time.Hour)

		b.delete(pod, client.GracePeriodSeconds(0))
		b.create(newPod("a", "data"))
		b.after(360*time.Second, 370*time.Second, func() bool { return b.row() == "1/1 Running" })
		b.contains(b.events("a"), "Multi-Attach error")
		b.Heal()
		equal(b, "taints after healing", b.exists(node) && len(node.Spec.Taints) == 0, true)
	})
}

func TestRebootedPodThatCannotMountKeepsItsPhase(t *testing.T) {
	inWorld(t, sim.Config{}, func(b bench) {
		pod := newPod("a", "data")
		b.create(newClaim("data"), pod)
		b.settle()
		b.inject(sim.FailMount(key("a")), time.Hour)
		b.inject(sim.StopNode(b.Snapshot().Pods[0].Node), 2*time.Minute)
		b.Advance(30 * time.Minute)
		b.exists(pod)
		equal(b, "row and phase", b.row()+" "+string(pod.Status.Phase), "0/1 ContainerCreating Running")
		b.settle()
		equal(b, "healed", b.row(), "1/1 Running")
	})
}

func TestStuckDetachHoldsTheNextPod(t *testing.T) {
	inWorld(t, sim.Config{}, func(b bench) {
		b.create(newClaim("data"), newPod("a", "data"))
		b.settle()
		b.inject(sim.StickVolume(key("data")), 0)
		b.delete(newPod("a"))
		b.settle()
		b.create(newPod("b", "data"))
		b.settle()
		equal(b, "held", b.row(), "0/1 ContainerCreating")
		b.contains(b.events("b"), "volume attachment is being deleted")
		b.Heal()
		b.settle()
		equal(b, "healed", b.row(), "1/1 Running")
	})
}

func TestFaultsThatCannotHappenSayWhy(t *testing.T) {
	inWorld(t, sim.Config{}, func(b bench) {
		for want, fault := range map[string]sim.Fault{
			"zero Fault": {}, `no kind "pods"`: sim.FreezeCache("pods"), "nothing to strike": sim.StopNode("nowhere"), "count from 1": sim.Conflict(0),
		} {
			b.contains(fmt.Sprint(b.Inject(fault, 0)), want)
		}
	})
}

func TestPodFaults(t *testing.T) {
	for want, faults := range map[string][]sim.Fault{
		"0/1 OOMKilled":        {sim.OutOfMemory(key("a"))},
		"0/1 Evicted":          {sim.FailPod(key("a"))},
		"0/1 ImagePullBackOff": {sim.BadImage(key("a")), sim.CrashPod(key("a"))},
	} {
		inWorld(t, sim.Config{}, func(b bench) {
			equal(b, "with no pod", errors.Is(b.Inject(faults[len(faults)-1], 0), sim.ErrNoTarget), true)
			b.create(newPod("a"))
			b.settle()
			for _, fault := range faults {
				b.inject(fault, 0)
			}
			b.after(0, time.Minute, func() bool { return b.row() == want })
		})
	}
}

func TestHangAndDNSGap(t *testing.T) {
	inWorld(t, withToy, func(b bench) {
		peers := newService("peers")
		peers.Spec.Selector, peers.Spec.ClusterIP = map[string]string{"app": "toy"}, corev1.ClusterIPNone
		b.create(peers, toyPod("a", "ok"))
		b.settle()
		b.inject(sim.DropDNS(key("a")), time.Second)
		equal(b, "in the gap", b.ask("a.peers:3306"), "lookup a.peers: no such host")
		b.settle()
		b.inject(sim.Hang(key("a")), 0)
		equal(b, "hung", b.ask("a.peers:3306")+", "+b.row(), "context deadline exceeded, 1/1 Running")
		b.Heal()
		equal(b, "healed", b.ask("a.peers:3306"), "a 1")
	})
}

func TestDrainKeepsToTheBudget(t *testing.T) {
	// With neither field, nothing may be evicted however healthy the pods are.
	for left, least := range map[int]*intstr.IntOrString{3: nil, 2: new(intstr.FromInt(2))} {
		inWorld(t, sim.Config{Nodes: []sim.Node{{Name: "only"}}}, func(b bench) {
			budget := &policyv1.PodDisruptionBudget{ObjectMeta: named("p"), Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}, MinAvailable: least}}
			b.create(budget, newPod("a"), newPod("b"), newPod("c"))
			b.settle()
			b.inject(sim.Drain("only"), 0)
			b.settle()
			s := b.Snapshot()
			equal(b, "pods left on a cordoned node", fmt.Sprint(len(s.Pods), s.Nodes[0].Unschedulable), fmt.Sprint(left, true))
		})
	}
}

// scribe writes three ConfigMaps for each Cluster, and notes each start, each error and each spec that it sees.
func scribe(log *[]string) sim.Config {
	config := operator(func(ctx context.Context, mgr ctrl.Manager, c *model.Cluster) (ctrl.Result, error) {
		*log = append(*log, "saw "+c.Spec.Topology)
		for i := range 3 {
			obj := newConfigMap("n" + strconv.Itoa(i))
			obj.Data["a"] = c.Spec.Topology
			if err := mgr.GetClient().Update(ctx, obj); err != nil {
				*log = append(*log, err.Error()[:4])
				return ctrl.Result{}, err
			}
		}
		return ctrl.Result{}, nil
	})
	setup := config.Operator
	config.Operator = func(mgr ctrl.Manager) error {
		*log = append(*log, "start")
		return setup(mgr)
	}
	return config
}

func TestOperatorFaults(t *testing.T) {
	for name, tc := range map[string]struct {
		fault        sim.Fault
		landed, want string
	}{
		"crash":      {sim.CrashOperator(2), "bb1", "saw b, cont, start, saw c"},
		"lost reply": {sim.LoseReply(2), "bb1", "saw b, read, saw b, saw c"},
		"conflict":   {sim.Conflict(2), "b11", "saw b, Oper, saw b, saw c"},
		"downtime":   {sim.StopOperator(), "111", "start, saw c"},
		"frozen":     {sim.FreezeCache("Cluster"), "111", "saw c"},
		"rewound":    {sim.RewindCache(), "bbb", "saw b, saw c, start, saw 1, saw c"},
	} {
		t.Run(name, func(t *testing.T) {
			var log []string
			inWorld(t, scribe(&log), func(b bench) {
				c, maps := newCluster("a"), []*corev1.ConfigMap{newConfigMap("n0"), newConfigMap("n1"), newConfigMap("n2")}
				c.Spec.Topology = "1"
				b.create(maps[0], maps[1], maps[2], c)
				b.settle()
				edit := func(topology string) {
					c.Spec.Topology = topology
					b.must(b.Client().Update(ctx, c))
				}
				log = nil
				b.inject(tc.fault, time.Minute)
				edit("b")
				b.Advance(0)
				var landed strings.Builder
				for _, obj := range maps {
					b.exists(obj)
					landed.WriteString(obj.Data["a"])
				}
				equal(b, "landed", landed.String(), tc.landed)
				b.Advance(500 * time.Millisecond)
				edit("c")
				b.settle()
				equal(b, "log", strings.Join(log, ", "), tc.want)
			})
		})
	}
}

func TestMissingImageIsNotPulledUntilItIsChanged(t *testing.T) {
	inWorld(t, sim.Config{}, func(b bench) {
		pod := newPod("a")
		pod.Spec.NodeSelector = map[string]string{corev1.LabelArchStable: "amd64"}
		pod.Spec.InitContainers = []corev1.Container{{Name: "init", Image: "app:" + sim.MissingImage}}
		pod.Spec.Containers[0].Image = sim.MissingImage
		b.create(pod)
		for _, mend := range []func(){
			func() { pod.Spec.InitContainers[0].Image = "app:1" },
			func() { pod.Spec.Containers[0].Image = "app:1" },
		} {
			b.settled(pod)
			b.contains(b.row(), "ImagePullBackOff")
			mend()
			b.must(b.Client().Update(ctx, pod))
		}
		b.settle()
		equal(b, "mended", b.row(), "1/1 Running")
	})
}
