package sim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// StopNode cuts a node's power. Kubernetes notices after 50 to 55 s, and deletes
// its pods when their toleration ends, by default 300 s later. They stay
// terminating until it is back.
func StopNode(name string) Fault {
	return onNode(name, "stop", func(w *World) func() { return w.kubelet.StopNode(name) })
}

// RebootTime is how long [RebootNode] takes: too short for Kubernetes to notice.
const RebootTime = 40 * time.Second

// RebootNode stops a node and starts it again. Its pods start over, with new addresses.
func RebootNode(name string) Fault {
	return onNode(name, "reboot", func(w *World) func() {
		w.loop.Actor("faults").After(RebootTime, w.kubelet.StopNode(name))
		return nil
	})
}

// LoseNode stops a node for good. When it heals, the Node is deleted and another,
// NAME-new, takes its place. Kubernetes removes the old one's pods 50 s after
// that, and frees their volumes after six minutes more.
func LoseNode(name string) Fault {
	return onNode(name, "loss", func(w *World) func() {
		w.kubelet.StopNode(name)
		return func() { w.cluster.Nodes.Replace(name) }
	})
}

// PartitionNode cuts a node off the network. To Kubernetes that is [StopNode],
// but its processes run on, and reach each other.
func PartitionNode(name string) Fault {
	return onNode(name, "partition", func(w *World) func() { return w.kubelet.Partition(name) })
}

// Cordon keeps new pods off a node.
func Cordon(name string) Fault {
	return onNode(name, "cordon", func(w *World) func() { return w.cluster.Nodes.Cordon(name) })
}

// Drain cordons a node and evicts its pods as their budgets allow, as kubectl drain does.
func Drain(name string) Fault { return drain(name, func() {}) }

func drain(name string, drained func()) Fault {
	return onNode(name, "drain", func(w *World) func() { return w.cluster.Nodes.Drain(name, drained) })
}

// UpgradeNodes drains each node in turn, and keeps it cordoned while it reboots.
// It waits without limit for a drain. Healing calls off what is left of it.
func UpgradeNodes() Fault {
	return Fault{"nodes", "rolling upgrade", func(w *World) (func(), error) {
		u := &nodeUpgrade{world: w, left: store.All[*corev1.Node](w.store, ""), actor: w.loop.Actor("node-upgrade")}
		if w.deployed() {
			u.left = slices.DeleteFunc(u.left, func(node *corev1.Node) bool { return node.Name == ownNode.Name })
		}
		if len(u.left) == 0 || w.cluster.Nodes == nil {
			return nil, ErrNoTarget
		}
		u.timer = u.actor.After(0, u.next)
		return u.release, nil
	}}
}

type nodeUpgrade struct {
	world    *World
	actor    *loop.Actor
	left     []*corev1.Node
	timer    *loop.Timer
	uncordon func()
}

func (u *nodeUpgrade) release() {
	if u.timer.Stop(); u.uncordon != nil {
		u.uncordon()
	}
}

func (u *nodeUpgrade) next() {
	u.release()
	// A node that has gone since is passed over.
	for u.uncordon = nil; u.uncordon == nil && len(u.left) > 0; u.left = u.left[1:] {
		u.uncordon, _ = u.world.inject(drain(u.left[0].Name, func() { u.timer = u.actor.After(RebootTime, u.next) }), 0)
	}
}

func onNode(name, what string, begin func(*World) func()) Fault {
	return Fault{"Node/" + name, what, func(w *World) (func(), error) {
		if w.cluster.Nodes == nil || store.Find[*corev1.Node](w.store, "", name) == nil {
			return nil, ErrNoTarget
		}
		return begin(w), nil
	}}
}
