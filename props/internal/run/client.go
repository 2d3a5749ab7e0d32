package run

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// A write meets the same fate until something changes. So the client writes after
// each change, which is as good as all the time, and the world can still come to rest.

const (
	// maxClientWrites bounds them in each step, for an operator that changes something after every write.
	maxClientWrites = 200
	// retries is enough to get through a Service of which only one pod in three takes writes.
	retries = 30
)

// load writes the first data, as soon as the whole database runs.
func (r *Runner) load() {
	if r.Deleted && !r.halted && r.target.Running() && r.Reborn() {
		r.Note("the data has outlived the deletion")
		r.Deleted = false
	}
	if r.Outcome.Loaded || r.halted || !r.target.Running() {
		return
	}
	r.Note("load data")
	r.Outcome.Loaded = r.Write() == nil
	r.ClientOn = r.Outcome.Loaded && !r.plan.NoClient
}

func (r *Runner) clientIsOn() bool {
	return r.ClientOn && !r.halted && !r.Shape.Terminating() && r.Shape.KeepsData()
}

func (r *Runner) clientWrite() {
	if !r.clientIsOn() || r.JustWritten() || r.clientWrites >= maxClientWrites {
		return
	}
	r.clientWrites++
	if r.Write() == nil {
		r.Count("client write")
	} else {
		r.Count("client write that failed")
	}
}

// stirsClient reports whether a write might now fare otherwise.
func (r *Runner) stirsClient(e sim.Entry) bool {
	switch {
	case !r.ClientOn:
		return false
	case e.Verb == sim.VerbFault, e.Kind.Kind == "Service" && !e.Heartbeat:
		return true
	case r.Refreshed:
		return e.ByOperator() || !slices.EqualFunc(r.Before.Members, r.Database.Members, func(a, b model.Member) bool {
			return a.Pod == b.Pod && a.Writable == b.Writable && a.Running == b.Running
		})
	}
	was, _ := e.Old.(*corev1.Pod)
	is, _ := e.New.(*corev1.Pod)
	return state.Serving(was) != state.Serving(is) || was != nil && is != nil && !maps.Equal(was.Labels, is.Labels)
}

// clientInsists tries again at rest if the last write failed, and reports whether it did.
func (r *Runner) clientInsists() bool {
	if !r.clientIsOn() || r.WriteError == nil || !state.Led(r.Database) {
		return false
	}
	for i := 0; i < retries && r.WriteError != nil; i++ {
		_ = r.Write() // which keeps the error
	}
	return true
}
