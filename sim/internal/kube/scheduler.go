package kube

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

const schedulerDelay = 20 * time.Millisecond

// The scheduler follows kube-scheduler's default filters. It has no preemption
// and no topology spread constraints, and scores only by spreading.
type scheduler struct {
	*Cluster
	actor   *loop.Actor
	todo    *worklist[client.ObjectKey]
	waiting []client.ObjectKey // pods that did not fit, or whose claims are being provisioned
	nodes   map[string]*usage
	// assumed has the node that holds room for a pod while its volumes are provisioned.
	assumed map[types.UID]string
	crowded map[client.ObjectKey]int // counts the faults that leave no room for each pod
}

// usage is what is placed on one node.
type usage struct {
	pods      map[types.UID]*corev1.Pod
	shunning  map[types.UID]*corev1.Pod     // those with a required anti-affinity
	requested map[corev1.ResourceName]int64 // in thousandths
}

func startScheduler(c *Cluster) *scheduler {
	s := &scheduler{Cluster: c, actor: c.Loop.Actor("scheduler"), nodes: map[string]*usage{}, assumed: map[types.UID]string{}, crowded: map[client.ObjectKey]int{}}
	s.todo = newWorklist(s.actor, s.schedule)
	c.Store.Subscribe(s.observe)
	return s
}

// Crowd has other tenants take the room that a pod of that name would need, until heal is called.
func (c *Cluster) Crowd(pod client.ObjectKey) (heal func()) {
	c.scheduler.crowded[pod]++
	return func() {
		c.scheduler.crowded[pod]--
		c.scheduler.retry()
	}
}

func (s *scheduler) observe(c store.Change) {
	switch obj := c.Object().(type) {
	case *corev1.Pod:
		if c.Old == nil && obj.Spec.NodeName == "" || c.Old != nil && c.Old.GetGeneration() != obj.Generation {
			s.todo.add(client.ObjectKeyFromObject(obj), schedulerDelay)
		}
		if c.New == nil && s.forget(obj) != "" {
			break
		}
		if obj.Spec.NodeName == "" || !s.usage(obj.Spec.NodeName).track(obj, c.New != nil && !store.Finished(obj)) {
			return
		}
	case *corev1.Node, *corev1.PersistentVolumeClaim, *storagev1.StorageClass:
	default:
		return
	}
	s.retry()
}

func (s *scheduler) retry() {
	for _, key := range s.waiting {
		s.todo.add(key, schedulerDelay)
	}
	s.waiting = nil
}

// forget gives up the room that is held for a pod, and returns where that was.
func (s *scheduler) forget(pod *corev1.Pod) (node string) {
	if node = s.assumed[pod.UID]; node != "" {
		delete(s.assumed, pod.UID)
		s.usage(node).track(pod, false)
	}
	return node
}

func (s *scheduler) usage(node string) *usage {
	if s.nodes[node] == nil {
		s.nodes[node] = &usage{map[types.UID]*corev1.Pod{}, map[types.UID]*corev1.Pod{}, map[corev1.ResourceName]int64{}}
	}
	return s.nodes[node]
}

// track notes whether a pod takes up room, and reports whether that is news.
func (u *usage) track(pod *corev1.Pod, present bool) bool {
	_, was := u.pods[pod.UID]
	sign := int64(1)
	if u.pods[pod.UID] = pod; !present {
		sign = -1
		delete(u.pods, pod.UID)
		delete(u.shunning, pod.UID)
	} else if a := pod.Spec.Affinity; a != nil && a.PodAntiAffinity != nil && len(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0 {
		u.shunning[pod.UID] = pod
	}
	if was == present {
		return false
	}
	for _, r := range requests(pod) {
		u.requested[r.name] += sign * r.amount
	}
	return true
}

func (s *scheduler) schedule(key client.ObjectKey) {
	pod := store.Find[*corev1.Pod](s.Store, key.Namespace, key.Name)
	if pod == nil || pod.Spec.NodeName != "" || pod.DeletionTimestamp != nil ||
		pod.Spec.SchedulerName != corev1.DefaultSchedulerName || len(pod.Spec.SchedulingGates) > 0 {
		return
	}
	nodes, assumed := store.All[*corev1.Node](s.Store, ""), s.forget(pod)
	p, problem := s.newPlacement(pod, nodes)
	var node *corev1.Node
	if s.crowded[key] > 0 {
		problem = fmt.Sprintf("%d Insufficient cpu", len(nodes))
	} else if problem == "" {
		p.assumed = assumed
		node, problem = s.choose(p)
	}
	switch {
	case node == nil:
		s.refuse(pod, fmt.Sprintf("0/%d nodes are available: %s.", len(nodes), problem))
	case len(p.unbound) > 0:
		// The VolumeBinding plugin holds the pod until its volumes exist.
		s.assumed[pod.UID] = node.Name
		s.usage(node.Name).track(pod, true)
		for _, claim := range p.unbound {
			annotate(s.Store, claim, volume.AnnSelectedNode, node.Name)
		}
	default:
		store.Edit(s.Store, pod, func(pod *corev1.Pod) {
			pod.Spec.NodeName = node.Name
			store.SetCondition(&pod.Status, corev1.PodScheduled, true, "", "")
		})
		s.PodEvent(pod, corev1.DefaultSchedulerName, corev1.EventTypeNormal, "Scheduled", "Successfully assigned "+key.String()+" to "+node.Name)
		return
	}
	s.waiting = append(s.waiting, key)
}

// choose returns the best node that fits, or else why each does not.
func (s *scheduler) choose(p *placement) (best *corev1.Node, problem string) {
	refusals, bestScore, ties := map[string]int{}, 0, 0
	for _, node := range p.nodes {
		if reasons := p.filter(node); len(reasons) > 0 {
			for _, reason := range reasons {
				refusals[reason]++
			}
			continue
		}
		score := p.score(node)
		if best == nil || score > bestScore {
			bestScore, ties = score, 0
		}
		if score == bestScore {
			if ties++; s.actor.IntN(ties) == 0 {
				best = node
			}
		}
	}
	if best != nil {
		return best, ""
	}
	var counted []string
	for reason, n := range refusals {
		counted = append(counted, fmt.Sprintf("%d %s", n, reason))
	}
	slices.Sort(counted)
	return nil, strings.Join(counted, ", ")
}

func (s *scheduler) refuse(pod *corev1.Pod, message string) {
	if edited := store.Edit(s.Store, pod, func(pod *corev1.Pod) {
		store.SetCondition(&pod.Status, corev1.PodScheduled, false, corev1.PodReasonUnschedulable, message)
	}); edited != pod {
		s.PodEvent(pod, corev1.DefaultSchedulerName, corev1.EventTypeWarning, "FailedScheduling", message)
	}
}

func annotate(s *store.Store, obj client.Object, key, value string) {
	store.Edit(s, obj, func(obj client.Object) {
		annotations := map[string]string{}
		maps.Copy(annotations, obj.GetAnnotations())
		annotations[key] = value
		obj.SetAnnotations(annotations)
	})
}
