package kube

import (
	"maps"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

const (
	monitorGrace  = 50 * time.Second // --node-monitor-grace-period
	monitorPeriod = 5 * time.Second  // --node-monitor-period
	orphanDelay   = 50 * time.Second // the pod garbage collector's quarantine, and part of its period
)

// Nodes is the node lifecycle controller, the taint manager, the pod garbage collector and kubectl drain.
// It has no eviction rate and no special case for a whole zone going silent.
type Nodes struct {
	*Cluster
	actor     *loop.Actor
	todo      *worklist[string]
	verdicts  map[string]*loop.Timer // of the silent nodes
	evictions map[types.UID]*loop.Timer
	cordons   map[string]int
}

func startNodes(c *Cluster) *Nodes {
	n := &Nodes{
		Cluster: c, actor: c.Loop.Actor("node-controller"),
		verdicts: map[string]*loop.Timer{}, evictions: map[types.UID]*loop.Timer{}, cordons: map[string]int{},
	}
	n.todo = newWorklist(n.actor, n.enforceTaints)
	c.Store.Subscribe(func(change store.Change) {
		switch obj := change.New.(type) {
		case *corev1.Node:
			if change.Old != nil {
				n.todo.add(obj.Name, 0)
			}
		case nil:
			if node, ok := change.Old.(*corev1.Node); ok {
				n.actor.After(orphanDelay, func() { n.collectPods(node.Name) })
			}
		case *corev1.Pod:
			if node := store.Find[*corev1.Node](c.Store, "", obj.Spec.NodeName); node != nil && len(node.Spec.Taints) > 0 && obj.DeletionTimestamp == nil {
				n.todo.add(node.Name, 0)
			}
		}
	})
	return n
}

// PodsOn returns the pods that are bound to a node.
func (c *Cluster) PodsOn(node string) []*corev1.Pod {
	return slices.DeleteFunc(store.All[*corev1.Pod](c.Store, ""), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != node })
}

func (n *Nodes) edit(name string, edit func(*corev1.Node)) {
	if node := store.Find[*corev1.Node](n.Store, "", name); node != nil {
		store.Edit(n.Store, node, edit)
	}
}

// Silent tells the controller that a node's heartbeats have stopped. Its pods
// lose Ready, but keep their phase and the states of their containers.
func (n *Nodes) Silent(name string) {
	n.verdicts[name] = n.actor.After(n.actor.Between(monitorGrace, monitorGrace+monitorPeriod), func() {
		n.setReady(name, corev1.NodeCondition{Status: corev1.ConditionUnknown, Reason: "NodeStatusUnknown", Message: "Kubelet stopped posting node status."},
			corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule},
			corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute, TimeAdded: new(store.Now())})
		for _, pod := range n.PodsOn(name) {
			store.Edit(n.Store, pod, func(pod *corev1.Pod) { store.SetCondition(&pod.Status, corev1.PodReady, false, "", "") })
			n.PodEvent(pod, "node-controller", corev1.EventTypeWarning, "NodeNotReady", "Node is not ready")
		}
	})
}

// Heard tells the controller that they have resumed.
func (n *Nodes) Heard(name string) {
	if n.verdicts[name].Pending() {
		n.verdicts[name].Stop()
		return
	}
	n.setReady(name, corev1.NodeCondition{Status: corev1.ConditionTrue, Reason: "KubeletReady"})
}

func (n *Nodes) setReady(name string, ready corev1.NodeCondition, taints ...corev1.Taint) {
	ready.Type, ready.LastTransitionTime = corev1.NodeReady, store.Now()
	n.edit(name, func(node *corev1.Node) {
		node.Status.Conditions = append(slices.DeleteFunc(slices.Clone(node.Status.Conditions), func(c corev1.NodeCondition) bool { return c.Type == ready.Type }), ready)
		node.Spec.Taints = append(slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnreachable }), taints...)
	})
}

// enforceTaints deletes each pod once it no longer tolerates its node's
// NoExecute taints, whatever its disruption budget says.
func (n *Nodes) enforceTaints(name string) {
	node := store.Find[*corev1.Node](n.Store, "", name)
	if node == nil {
		return
	}
	n.taintIfCordoned(node)
	for _, pod := range n.PodsOn(name) {
		switch patience, pending := tolerance(pod, node.Spec.Taints), n.evictions[pod.UID]; {
		case patience == math.MaxInt64:
			pending.Stop()
		case !pending.Pending():
			n.evictions[pod.UID] = n.actor.After(patience, func() {
				if now := store.Find[*corev1.Pod](n.Store, pod.Namespace, pod.Name); now != nil && now.UID == pod.UID {
					store.MarkDisrupted(n.Store, now, "DeletionByTaintManager", "Taint manager: deleting due to NoExecute taint")
					store.Remove(n.Store, now, metav1.DeleteOptions{})
				}
			})
		}
	}
}

// taintIfCordoned follows doNoScheduleTaintingPass.
func (n *Nodes) taintIfCordoned(node *corev1.Node) {
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if slices.Contains(node.Spec.Taints, cordon) == node.Spec.Unschedulable {
		return
	}
	store.Edit(n.Store, node, func(node *corev1.Node) {
		if node.Spec.Taints = slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t corev1.Taint) bool { return t == cordon }); node.Spec.Unschedulable {
			node.Spec.Taints = append(node.Spec.Taints, cordon)
		}
	})
}

// tolerance returns how long a pod may stay under the taints.
func tolerance(pod *corev1.Pod, taints []corev1.Taint) time.Duration {
	least := time.Duration(math.MaxInt64)
	for _, taint := range taints {
		switch i := slices.IndexFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Background(), &taint, false) }); {
		case taint.Effect != corev1.TaintEffectNoExecute:
		case i < 0:
			return 0
		case pod.Spec.Tolerations[i].TolerationSeconds != nil:
			least = min(least, time.Duration(*pod.Spec.Tolerations[i].TolerationSeconds)*time.Second)
		}
	}
	return least
}

// collectPods follows PodGC's gcOrphaned.
func (n *Nodes) collectPods(node string) {
	if store.Find[*corev1.Node](n.Store, "", node) != nil {
		return
	}
	for _, pod := range n.PodsOn(node) {
		pod = store.Edit(n.Store, pod, func(pod *corev1.Pod) {
			pod.Status.Phase = corev1.PodFailed
			store.SetCondition(&pod.Status, corev1.PodReady, false, "PodFailed", "")
		})
		store.MarkDisrupted(n.Store, pod, "DeletionByPodGC", "PodGC: node no longer exists")
		store.Remove(n.Store, pod, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
	}
}

// Replace deletes a Node, and adds one like it under a new name, as a cloud's node group does.
func (n *Nodes) Replace(name string) {
	old := store.Find[*corev1.Node](n.Store, "", name)
	if old == nil {
		return
	}
	store.Remove(n.Store, old, metav1.DeleteOptions{})
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name + "-new", Labels: maps.Clone(old.Labels)}, Spec: corev1.NodeSpec{Taints: old.Spec.Taints}, Status: *old.Status.DeepCopy()}
	metav1.SetMetaDataLabel(&node.ObjectMeta, corev1.LabelHostname, node.Name)
	if store.TryAdd(n.Store, node) == nil { // a user may have taken the name
		n.Heard(node.Name)
	}
}
