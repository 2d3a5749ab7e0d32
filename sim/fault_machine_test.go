package sim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// withToyPod runs f once a toy is up on a claim, and gives it that pod's node.
func withToyPod(t *testing.T, f func(b bench, node string)) {
	t.Helper()
	inWorld(t, withToy, func(b bench) {
		b.create(newClaim("data"), toyPod("a", "ok", "data"))
		b.settle()
		f(b, b.Snapshot().Pods[0].Node)
	})
}

func TestPartitionedNodeKeepsItsProcesses(t *testing.T) {
	withToyPod(t, func(b bench, node string) {
		b.inject(sim.PartitionNode(node), 2*time.Minute)
		b.after(50*time.Second, 55*time.Second, func() bool {
			return slices.ContainsFunc(b.Snapshot().Nodes, func(n model.Node) bool { return !n.Ready })
		})
		b.settle()
		equal(b, "restarts", b.Snapshot().Pods[0].Restarts, 0)
		equal(b, "afterwards", b.row(), "1/1 Running")
	})
}

func TestRebootIsTooShortToNotice(t *testing.T) {
	withToyPod(t, func(b bench, node string) {
		b.inject(sim.RebootNode(node), 0)
		b.settle()
		equal(b, "restarts", b.Snapshot().Pods[0].Restarts, 1)
		equal(b, "noticed", strings.Contains(b.events("a"), "NodeNotReady"), false)
	})
}

// The times are those seen on Kubernetes v1.34.3.
func TestLostNodeIsReplaced(t *testing.T) {
	withToyPod(t, func(b bench, node string) {
		b.inject(sim.LoseNode(node), 0)
		b.Advance(time.Minute)
		b.Heal()
		b.after(50*time.Second, 50*time.Second, func() bool { return len(b.Snapshot().Pods) == 0 })
		b.create(toyPod("a", "ok", "data"))
		b.after(360*time.Second, 385*time.Second, func() bool { return b.row() == "1/1 Running" })
		equal(b, "the replacement", slices.ContainsFunc(b.Snapshot().Nodes, func(n model.Node) bool { return n.Name == node+"-new" && n.Ready }), true)
	})
}

func TestRollingUpgradeTakesOneNodeAtATime(t *testing.T) {
	withToyPod(t, func(b bench, _ string) {
		cordoned := map[string]bool{}
		b.Observe(func(sim.Entry) {
			now := slices.DeleteFunc(b.Snapshot().Nodes, func(n model.Node) bool { return !n.Unschedulable })
			if len(now) > 1 {
				b.Errorf("cordoned together: %v", now)
			} else if len(now) == 1 {
				cordoned[now[0].Name] = true
			}
		})
		b.inject(sim.UpgradeNodes(), 0)
		b.settle()
		equal(b, "nodes upgraded, and pods left", [2]int{len(cordoned), len(b.Snapshot().Pods)}, [2]int{6, 0})
	})
}

func TestLostDiskLeavesItsClaimLost(t *testing.T) {
	withToyPod(t, func(b bench, _ string) {
		b.inject(sim.EmptyDisk(key("data")), 0)
		b.settle()
		equal(b, "on the emptied disk", b.row()+" "+b.Snapshot().Volumes[0].Status, "1/1 Running Bound")
		b.inject(sim.LoseDisk(key("data")), 0)
		b.settle()
		equal(b, "ready, and the claim", fmt.Sprint(b.Snapshot().Pods[0].Ready, " ", b.Snapshot().Volumes[0].Status), "0 Lost")
	})
}

func TestRefusedExpansion(t *testing.T) {
	withToyPod(t, func(b bench, _ string) {
		grow := func() error {
			claim := newClaim("data")
			b.exists(claim)
			claim.Spec.Resources.Requests = storage("3Gi")
			return b.Client().Update(b.Context(), claim)
		}
		b.inject(sim.RefuseExpansion(key("data")), 0)
		b.contains(fmt.Sprint(grow()), "must support resize")
		b.Heal()
		b.must(grow())
	})
}

func TestFaultsThatWaitForAPod(t *testing.T) {
	for want, fault := range map[string]sim.Fault{
		"0/1 Pending":           sim.Unschedulable(key("a")),
		"0/1 ContainerCreating": sim.HangHooks(key("a")),
		"0/1 CrashLoopBackOff":  sim.FailHooks(key("a")),
	} {
		inWorld(t, sim.Config{}, func(b bench) {
			b.inject(fault, 0)
			pod := newPod("a")
			pod.Spec.Containers[0].Lifecycle = hook("true")
			b.create(pod)
			b.Advance(3 * time.Minute)
			equal(b, "the pod", b.row(), want)
		})
	}
	inWorld(t, withToy, func(b bench) {
		b.inject(sim.SkipHooks(key("a")), 0)
		pod := toyPod("a", "ok")
		pod.Spec.Containers[0].Lifecycle = hook("false")
		b.create(pod)
		b.settle()
		equal(b, "with a hook that would fail", b.row(), "1/1 Running")
	})
}
