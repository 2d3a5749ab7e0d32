// Package kube is Kubernetes' control plane beyond the API server: the
// scheduler, the controllers of volumes, nodes, budgets and endpoints, the
// garbage collector and events. Each is a callback in the event loop that reacts to the store.
package kube

import (
	"time"

	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// A Cluster is the controllers of one world.
type Cluster struct {
	Loop  *loop.Loop
	Store *store.Store
	// Volumes and Nodes are nil until StartControllers.
	Volumes *Volumes
	Nodes   *Nodes

	scheduler *scheduler
	dormant   map[string]func(*Cluster) // the controllers yet to be demanded, by the kind that they write
	events    map[eventKey]string       // the name of the Event that a repeat counts on
}

// New returns a cluster that only records events, as envtest would.
func New(l *loop.Loop, s *store.Store) *Cluster {
	return &Cluster{Loop: l, Store: s, events: map[eventKey]string{}}
}

// StartControllers starts the rest.
func (c *Cluster) StartControllers() {
	startCollector(c)
	c.scheduler = startScheduler(c)
	startBudgets(c)
	c.dormant = map[string]func(*Cluster){"Endpoints": startEndpoints, "EndpointSlice": startEndpointSlices}
	c.Volumes, c.Nodes = startVolumes(c), startNodes(c)
}

// OnDemand returns the name of the controller that writes a kind, if it starts
// only when someone reads that kind. Most worlds never do, and so do not pay for it.
func OnDemand(kind string) (controller string, ok bool) {
	switch kind {
	case "Endpoints":
		return endpointsController, true
	case "EndpointSlice":
		return sliceController, true
	}
	return "", false
}

// Demand starts such a controller, which catches up at once.
func (c *Cluster) Demand(kind string) {
	if start := c.dormant[kind]; start != nil {
		delete(c.dormant, kind)
		start(c)
	}
}

// A worklist runs work once for each key added, some time after it was added.
// A controller cannot write while it is being told of a write, so each has one.
type worklist[K comparable] struct {
	actor   *loop.Actor
	work    func(K)
	pending map[K]bool
}

func newWorklist[K comparable](actor *loop.Actor, work func(K)) *worklist[K] {
	return &worklist[K]{actor, work, map[K]bool{}}
}

func (w *worklist[K]) add(key K, after time.Duration) {
	if w.pending[key] {
		return
	}
	w.pending[key] = true
	w.actor.After(after, func() {
		delete(w.pending, key)
		w.work(key)
	})
}
