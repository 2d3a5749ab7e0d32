package props

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// A Scenario is an operator for [model.Cluster], and where to try it.
type Scenario struct {
	// World has the operator and the engine models. Each plan sets its Seed.
	// Scheme and CRDs default to those of package model.
	World sim.Config
	// Cluster is where generated plans start.
	Cluster *model.Cluster
	// Objects are created before the cluster. Its namespace, its storage classes and
	// what its environment refers to are made up if they are not among them.
	Objects []client.Object
	// Steps is the length of a generated plan. The default is 10.
	Steps int
}

// A Result is what came of one plan.
type Result struct {
	Plan Plan
	// Violations holds the first breach of each invariant that broke, in order of time.
	Violations []Violation
	// Inconclusive says why the run proves nothing, if it does not.
	Inconclusive string
	// Counts says how often each step and check fired, how requests ended, and
	// which faults excused a breach. A pass with zeros here is vacuous.
	Counts  map[string]int
	Elapsed time.Duration // of virtual time
	Digest  uint64

	loaded   bool
	timeline []moment
	end      view
}

// Passed reports whether every invariant is known to have held.
func (r *Result) Passed() bool { return len(r.Violations) == 0 && r.Inconclusive == "" }

// Invariants returns the names of those that broke.
func (r *Result) Invariants() []string {
	names := make([]string, len(r.Violations))
	for i, v := range r.Violations {
		names[i] = v.Invariant
	}
	return names
}

// requestLimit is how long a step waits for its request. The rest at the end waits again.
const requestLimit = 2 * time.Hour

// hookLimit is how long an operator gets to give up on a postStart hook. Nothing moves meanwhile, and it is not at rest.
const hookLimit = 15 * time.Minute

var defaultScheme = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(clientgoscheme.AddToScheme(scheme), model.AddToScheme(scheme)))
	return scheme
}()

// Run creates the plan's cluster, loads data, takes the steps, and lets the
// world come to rest, twice if there is something to heal. It goes on to the end
// whatever breaks. The error is for a plan or a scenario that cannot be run.
func Run(s Scenario, plan Plan) (*Result, error) {
	if s.World.Operator == nil || len(s.World.Engines) == 0 {
		return nil, errors.New("props.Scenario.World: needs an Operator, and a model in Engines")
	}
	if err := plan.validate(); err != nil {
		return nil, err
	}
	config := s.World
	if config.Seed, config.Scheme = plan.Seed, cmp.Or(config.Scheme, defaultScheme); config.CRDs == nil {
		config.CRDs = model.CRDs()
	}
	r := &runner{judge: newJudge(plan)}
	err := sim.Run(config, func(w *sim.World) error {
		r.watch(w)
		defer r.finish()
		return r.run(s.Objects)
	})
	switch {
	case errors.Is(err, sim.ErrStuck):
		// Its goroutines live on, so nothing of theirs may be handed out.
		return &Result{Plan: plan, Inconclusive: err.Error()}, nil
	case errors.Is(err, sim.ErrSpin), errors.Is(err, sim.ErrLeak):
		r.result.add(Violation{Invariant: convergence, At: r.result.Elapsed, Message: err.Error(), view: r.result.end})
	case err != nil && !errors.Is(err, sim.ErrPanic): // the judge has seen a panic
		return nil, err
	}
	return r.result, nil
}

// A runner takes the steps of one plan, under a judge.
type runner struct {
	*judge
	submitted []*model.OpsRequest
}

func (r *runner) run(objects []client.Object) error {
	if err := r.create(objects); err != nil {
		return err
	}
	r.world.Await(requestLimit, func() bool { return r.cluster.Status.Phase.Steady() })
	if pod := r.unschedulable(); pod != nil {
		r.result.Inconclusive = fmt.Sprintf("the starting cluster does not fit the nodes: %s: %s", pod.Name, whyUnschedulable(pod))
		return nil
	}
	r.load()
	for i, step := range r.result.Plan.Steps {
		if err := r.take(i+1, step); err != nil {
			return fmt.Errorf("step %d, %s: %w", i+1, step, err)
		}
		r.load()
	}
	// Some bugs show only while their fault lasts, so rest comes before healing too.
	if r.rest(); r.heal() {
		r.rest()
	}
	if changed, err := r.change(r.makeSafe); err != nil {
		return err
	} else if changed {
		r.note("raise the replicas to what the data needs")
		r.rest()
	}
	if r.unschedulable() != nil {
		if err := r.addRoom(); err != nil {
			return err
		}
		r.rest()
	}
	if r.result.Inconclusive == "" {
		r.checkConverged()
	}
	return nil
}

// load writes the first data, as soon as the whole cluster runs.
func (r *runner) load() {
	if r.result.loaded || r.cluster.Status.Phase != model.Running || r.anyStopped() {
		return
	}
	r.note("load data")
	err := r.world.Write(r.cluster.Namespace, r.cluster.Name)
	if r.result.loaded = err == nil; err != nil && len(r.faults) == 0 && len(r.requests) == 0 {
		r.violate(truthfulStatus, "the new cluster is Running, but refuses a write: %v", err)
	}
}

// rest waits for the timed faults and the requests to end and the world to be still, and judges it.
func (r *runner) rest() {
	r.world.Advance(r.timedFaultsLeft())
	r.world.Await(requestLimit, func() bool { return r.openRequest() == nil })
	r.world.Await(hookLimit, func() bool { return !slices.ContainsFunc(slices.Collect(maps.Values(r.pods)), hooked) })
	err := r.world.Settle()
	switch open := r.openRequest(); {
	case err == nil, errors.Is(err, sim.ErrRestless) && len(r.blockages()) > 0: // what depends on that pod may be in a crash loop
	case open != nil && errors.Is(err, sim.ErrRestless):
		r.result.Inconclusive = fmt.Sprintf("request %s is still %s, and %v", open.Name, open.Status.Phase, err)
		return
	default:
		r.violate(convergence, "%v", err)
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

// addRoom heals unschedulable pods, as an autoscaler would, with nodes that fit any of them.
func (r *runner) addRoom() error {
	r.note("add large nodes")
	var zones []string
	for _, node := range r.world.Snapshot().Nodes {
		zones = append(zones, node.Zone)
	}
	slices.Sort(zones)
	for z, zone := range slices.Compact(zones) {
		for _, spec := range r.cluster.Spec.Components {
			for i := range spec.Replicas + 1 {
				name := fmt.Sprintf("large-%s-%d-%d", spec.Name, z, i)
				node := sim.Node{Name: name, Zone: zone, CPUs: 1 << 20, MemoryGiB: 1 << 20, Labels: spec.NodeSelector}
				if err := r.world.Client().Create(r.world.Context(), node.Object()); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
