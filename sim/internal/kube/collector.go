package kube

import (
	"slices"
	"time"

	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

const collectorDelay = 20 * time.Millisecond

// The collector's client has twice the manager's --kube-api-qps of 20, and its burst
// of 30. An object takes two calls. This paces an operator that keeps making orphans.
const collectorRate, collectorBurst = 20, 15

// The collector follows kube-controller-manager's garbage collector.
type collector struct {
	store      *store.Store
	objects    map[types.UID]client.Object
	dependents map[types.UID][]types.UID
	todo       *worklist[types.UID]
	limiter    *rate.Limiter
}

func startCollector(c *Cluster) {
	g := &collector{store: c.Store, objects: map[types.UID]client.Object{}, dependents: map[types.UID][]types.UID{}}
	g.limiter = rate.NewLimiter(collectorRate, collectorBurst)
	g.todo = newWorklist(c.Loop.Actor("garbage-collector"), g.collect)
	c.Store.Subscribe(g.observe)
}

func (g *collector) observe(c store.Change) {
	uid := c.Object().GetUID()
	var before, after []metav1.OwnerReference
	if c.Old != nil {
		before = c.Old.GetOwnerReferences()
	}
	if c.New == nil {
		delete(g.objects, uid)
		g.revisit(g.dependents[uid]...)
	} else {
		g.objects[uid], after = c.New, c.New.GetOwnerReferences()
		if holds(c.New, metav1.FinalizerDeleteDependents) || holds(c.New, metav1.FinalizerOrphanDependents) {
			g.revisit(uid)
		}
	}
	if store.Equal(before, after) {
		return
	}
	for _, ref := range before {
		g.dependents[ref.UID] = slices.DeleteFunc(g.dependents[ref.UID], func(d types.UID) bool { return d == uid })
		if holds(g.objects[ref.UID], metav1.FinalizerDeleteDependents) {
			g.revisit(ref.UID)
		}
	}
	for _, ref := range after {
		g.dependents[ref.UID] = append(g.dependents[ref.UID], uid)
		if !g.solid(ref) {
			g.revisit(uid)
		}
	}
}

func (g *collector) revisit(uids ...types.UID) {
	for _, uid := range uids {
		if !g.todo.pending[uid] {
			g.todo.add(uid, max(collectorDelay, g.limiter.Reserve().Delay().Round(time.Millisecond)))
		}
	}
}

// holds reports whether obj is being deleted and waits for the finalizer.
func holds(obj client.Object, finalizer string) bool {
	return obj != nil && obj.GetDeletionTimestamp() != nil && slices.Contains(obj.GetFinalizers(), finalizer)
}

// solid reports whether an owner exists and is not waiting for its dependents to go.
func (g *collector) solid(ref metav1.OwnerReference) bool {
	owner := g.objects[ref.UID]
	return owner != nil && !holds(owner, metav1.FinalizerDeleteDependents)
}

func (g *collector) collect(uid types.UID) {
	switch obj := g.objects[uid]; {
	case obj == nil:
	case holds(obj, metav1.FinalizerOrphanDependents):
		for _, dependent := range slices.Clone(g.dependents[uid]) {
			g.dropOwners(g.objects[dependent], func(ref metav1.OwnerReference) bool { return ref.UID == uid })
		}
		dropFinalizer(g.store, g.objects[uid], metav1.FinalizerOrphanDependents)
	case holds(obj, metav1.FinalizerDeleteDependents):
		for _, dependent := range slices.Clone(g.dependents[uid]) {
			g.deleteIfUnowned(g.objects[dependent])
		}
		if !g.blocked(uid) {
			dropFinalizer(g.store, g.objects[uid], metav1.FinalizerDeleteDependents)
		}
	default:
		g.deleteIfUnowned(obj)
	}
}

func (g *collector) deleteIfUnowned(obj client.Object) {
	owners := obj.GetOwnerReferences()
	if len(owners) == 0 || obj.GetDeletionTimestamp() != nil {
		return
	}
	if slices.ContainsFunc(owners, g.solid) {
		g.dropOwners(obj, func(ref metav1.OwnerReference) bool { return !g.solid(ref) })
		return
	}
	// The collector always names a policy, so a kind's default one does not apply.
	policy := metav1.DeletePropagationBackground
	awaited := slices.ContainsFunc(owners, func(ref metav1.OwnerReference) bool { return g.objects[ref.UID] != nil })
	switch finalizers := obj.GetFinalizers(); {
	case awaited && len(g.dependents[obj.GetUID()]) > 0, slices.Contains(finalizers, metav1.FinalizerDeleteDependents):
		policy = metav1.DeletePropagationForeground
	case slices.Contains(finalizers, metav1.FinalizerOrphanDependents):
		policy = metav1.DeletePropagationOrphan
	}
	store.Remove(g.store, obj, metav1.DeleteOptions{PropagationPolicy: &policy})
}

func (g *collector) blocked(owner types.UID) bool {
	for _, dependent := range g.dependents[owner] {
		for _, ref := range g.objects[dependent].GetOwnerReferences() {
			if ref.UID == owner && ptr.Deref(ref.BlockOwnerDeletion, false) {
				return true
			}
		}
	}
	return false
}

func (g *collector) dropOwners(obj client.Object, drop func(metav1.OwnerReference) bool) {
	store.Edit(g.store, obj, func(obj client.Object) {
		obj.SetOwnerReferences(slices.DeleteFunc(slices.Clone(obj.GetOwnerReferences()), drop))
	})
}

func dropFinalizer(s *store.Store, obj client.Object, finalizer string) {
	store.Edit(s, obj, func(obj client.Object) {
		obj.SetFinalizers(slices.DeleteFunc(slices.Clone(obj.GetFinalizers()), func(f string) bool { return f == finalizer }))
	})
}
