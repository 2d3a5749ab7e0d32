package props

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// requestLimit is how long a step waits for its request. The rest at the end waits again.
const requestLimit = 2 * time.Hour

// hookLimit is how long an operator gets to give up on a postStart hook. Nothing moves meanwhile, and it is not at rest.
const hookLimit = 15 * time.Minute

// A runner takes the steps of one plan, under a judge.
type runner struct {
	*judge
	submitted []*model.OpsRequest
	until     string
	settled   settled
}

func (r *runner) seenEnough() bool {
	return slices.ContainsFunc(r.result.Violations, func(v Violation) bool { return v.Invariant == r.until || r.until == anyInvariant })
}

func (r *runner) await(limit time.Duration, done func() bool) {
	r.world.Await(limit, func() bool { return done() || r.seenEnough() })
}

// advance lets d pass, unless the run is to be cut short.
func (r *runner) advance(d time.Duration) {
	if r.until == "" {
		r.world.Advance(d)
	} else {
		r.await(d, func() bool { return false })
	}
}

func (r *runner) run() error {
	if err := r.create(); err != nil || !r.engaged() {
		return err
	}
	r.awaitSteady()
	if pod := r.unschedulable(); pod != nil {
		r.result.Inconclusive = fmt.Sprintf("the starting cluster does not fit the nodes: %s: %s", pod.Name, whyUnschedulable(pod))
		return nil
	}
	if r.load(); r.seenEnough() {
		return nil
	}
	for i, step := range r.result.Plan.Steps {
		if err := r.take(i+1, step); err != nil {
			return fmt.Errorf("step %d, %s: %w", i+1, step, err)
		}
		if r.load(); r.seenEnough() {
			return nil
		}
	}
	// Some bugs show only while their fault lasts, so rest comes before healing too.
	if r.rest(); !r.seenEnough() && r.heal() {
		r.rest()
	}
	if r.seenEnough() {
		return nil
	}
	if slices.ContainsFunc(r.specs(), r.tooSmall) && !r.terminating() {
		r.note("raise the replicas to what the data needs")
		if _, err := r.change(r.makeSafe); err != nil {
			return err
		}
		r.rest()
	}
	if r.unschedulable() != nil {
		if err := r.addRoom(); err != nil {
			return err
		}
		r.rest()
	}
	if r.result.Inconclusive == "" {
		r.patiently(r.checkConverged)
	}
	return nil
}

// engaged reports whether the operator has done anything. One that ignores its custom resource must not pass.
func (r *runner) engaged() bool {
	heard, engaged := func() bool { return r.heard }, true
	if r.scenario.served() {
		engaged = r.world.Linger(max(firstWordLimit, r.scenario.Patience), heard)
	} else if r.cluster == nil && r.scenario.defines(r.result.Plan.Resource) {
		engaged = r.world.Await(hookLimit, heard)
	}
	if !engaged {
		r.result.Inconclusive = fmt.Sprintf("the operator wrote nothing once %s was created; does it watch that kind and namespace?", r.subject.GetName())
	}
	return engaged
}

// awaitSteady waits until the operator has acted on the spec as far as it can.
// Nothing but rest tells that of a resource whose status is the operator's own affair.
func (r *runner) awaitSteady() {
	if r.cluster == nil {
		_ = r.settle() // what is still wrong at the end is judged then
		return
	}
	r.await(requestLimit, func() bool {
		return r.gone || r.cluster.Status.ObservedGeneration == r.cluster.Generation && r.cluster.Status.Phase.Steady()
	})
}

// load writes the first data, as soon as the whole cluster runs.
func (r *runner) load() {
	running := r.cluster == nil && led(r.database) && len(r.disagreements()) == 0 || r.cluster != nil && r.cluster.Status.Phase == model.Running
	if r.result.loaded || !running || r.anyStopped() {
		return
	}
	r.note("load data")
	err := r.world.Write(r.subject.GetNamespace(), r.databaseName())
	if r.result.loaded = err == nil; err != nil && r.cluster != nil && len(r.faults) == 0 && len(r.requests) == 0 {
		r.violate(truthfulStatus, "the new cluster is Running, but refuses a write: %v", err)
	}
}

// rest waits for the timed faults and the requests to end and the world to be still, and judges it.
func (r *runner) rest() {
	r.advance(r.timedFaultsLeft())
	r.await(requestLimit, func() bool { return r.openRequest() == nil })
	r.await(hookLimit, func() bool { return !slices.ContainsFunc(slices.Collect(maps.Values(r.pods)), hooked) })
	if r.seenEnough() {
		return
	}
	_ = r.settle() // checkRest reads the error
	r.patiently(r.checkRest)
}

func (r *runner) checkRest() {
	switch err, open := r.settled.err, r.openRequest(); {
	case err == nil, errors.Is(err, sim.ErrRestless) && len(r.blockages()) > 0: // what depends on that pod may be in a crash loop
	case r.cluster == nil && len(r.blockages()) > 0: // an error is many an operator's way to wait
	case open != nil && errors.Is(err, sim.ErrRestless):
		r.result.Inconclusive = fmt.Sprintf("request %s is still %s, and %v", open.Name, open.Status.Phase, err)
		return
	default:
		if message := r.unknown(err); message != "" {
			r.violate(convergence, "%s", message)
		}
	}
	r.checkAtRest()
}

// makeSafe takes back an edit that no operator should carry out.
func (r *runner) makeSafe(spec *model.ClusterSpec) {
	for i := range spec.Components {
		c := &spec.Components[i]
		c.Replicas = max(c.Replicas, int32(r.minSize(c.Name)))
	}
}
