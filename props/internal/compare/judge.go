// Package compare judges a run by others: by its twin, which is its plan without
// the faults, and by a fresh creation of the resource that it ended with.
package compare

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/run"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// A Judge gives the whole verdict on a scenario's plans. It remembers references, and any goroutine may use it.
type Judge struct {
	Setup run.Setup
	// Guard, if it is set, is called before each plan is run, and its result afterwards.
	Guard func(plan.Plan) (done func())

	mu         sync.Mutex
	references map[string]*Reference
}

// maxReferences bounds the memory of a long campaign.
const maxReferences = 512

// Compares reports whether a plan gets these checks. A Cluster has rules for each of its fields.
func (j *Judge) Compares(p plan.Plan) bool { return p.Resource != nil }

// Run plays a plan, and whatever it must be compared with.
func (j *Judge) Run(ctx context.Context, p plan.Plan, opts run.Options) (*run.Outcome, error) {
	defer j.guard(p)()
	if !j.Compares(p) {
		return run.Play(ctx, j.Setup, p, opts)
	}
	c := &trial{Judge: j, ctx: ctx, setup: j.Setup, plan: p}
	c.begin()
	if opts.Look == nil {
		return c.judge(opts)
	}
	// A world cannot be compared while it is being looked at, so another run does that first.
	compared, err := c.judge(run.Options{})
	if err != nil {
		return nil, err
	}
	look := opts.Look
	opts.Look = func(w *sim.World, o *run.Outcome) error {
		if len(o.Violations) == 0 {
			o.Violations, o.Coverage = compared.Violations, compared.Coverage
		}
		return look(w, o)
	}
	return run.Play(ctx, c.setup, c.plan, opts)
}

func (c *trial) judge(opts run.Options) (_ *run.Outcome, err error) {
	c.outcome, err = run.Play(c.ctx, c.setup, c.plan, opts)
	badStart := err == nil && c.outcome.BadStart
	if badStart { // the plan goes on from the sample
		c.plan.Steps = withoutGuessedStart(c.plan.Steps)
		c.outcome, err = run.Play(c.ctx, c.setup, c.plan, opts)
	}
	if err != nil {
		return nil, err
	}
	if badStart {
		c.outcome.Counts["start that could not work"]++
	}
	if c.outcome.End != nil && c.outcome.Settled() {
		if c.compare(); c.setup.Served() && !c.setup.Thorough && len(c.outcome.Violations) > 0 {
			return c.allowForTimers(opts)
		}
	}
	return c.outcome, context.Cause(c.ctx)
}

// allowForTimers settles a difference between two runs of a real process, which may only be that one has a timer pending.
func (c *trial) allowForTimers(opts run.Options) (*run.Outcome, error) {
	if c.setup.Patience > 0 {
		c.setup.Thorough = true
		return c.judge(opts)
	}
	found := c.outcome.Violations
	c.outcome.Violations = nil
	for _, v := range found {
		run.Doubt(&v)
		c.outcome.File(c.setup.Known, v)
	}
	return c.outcome, context.Cause(c.ctx)
}

func (j *Judge) guard(p plan.Plan) (done func()) {
	if j.Guard == nil {
		return func() {}
	}
	return j.Guard(p)
}

func withoutGuessedStart(steps []plan.Step) []plan.Step {
	create := slices.IndexFunc(steps, func(s plan.Step) bool { return s.Verb == "create" })
	return append(slices.DeleteFunc(slices.Clone(steps[:create]), func(s plan.Step) bool { return s.Verb == "try" }), steps[create:]...)
}

// A Reference is what is kept of a run with no faults.
type Reference struct {
	// Writes are the operator's, and Stored is the resource as it ended.
	Writes []run.Write
	Stored map[string]any
	// Children are those that it ended with.
	Children []*state.Child
	// Calls says that the operator talks to its pods, and Database that they run one.
	Calls, Database bool

	// sound says that it ended well, so that a run which differs from it is the one that is wrong.
	sound             bool
	noParking         bool
	manifest          string
	end               dump
	deletions, remade map[state.Ref]state.Acts
	rewritten         map[state.SecretKey]state.Acts
}

// Observe runs a plan that has no faults, for a search to learn from. The reference is empty if ctx has ended.
func (j *Judge) Observe(ctx context.Context, p plan.Plan) *Reference {
	defer j.guard(p)()
	c := &trial{Judge: j, ctx: ctx, setup: j.Setup, plan: p}
	c.begin()
	if len(p.Steps) == 0 {
		p = creation(p.Resource, 0)
	}
	return c.reference(p)
}

// begin learns from the creation alone whether the operator holds a mutex across calls, which is slow to find out.
func (c *trial) begin() {
	c.setup.World.NoParking = c.setup.World.NoParking || !c.setup.Served() && c.reference(creation(c.plan.Resource, 0)).noParking
}

// creation returns the n-th of the plans that only create a resource. They differ in their seeds, and in the time of day.
func creation(resource *unstructured.Unstructured, n int) plan.Plan {
	p := plan.Plan{Seed: uint64(n + 1), Resource: resource, NoClient: true}
	if n > 0 {
		p.Steps = []plan.Step{{Verb: "idle", Duration: time.Duration(n) * 61 * time.Second}, {Verb: "create"}}
	}
	return p
}

// reference returns one that is no use if the plan cannot be run.
func (c *trial) reference(p plan.Plan) *Reference {
	key := fmt.Sprint(p.Seed, p.NoClient, c.setup.World.NoParking, c.setup.Thorough, p.Steps, asJSON(p.Resource))
	c.mu.Lock()
	ref := c.references[key]
	c.mu.Unlock()
	if ref != nil {
		return ref
	}
	setup := c.setup
	setup.Own = nil
	outcome, err := run.Play(c.ctx, setup, p, run.Options{Reference: true})
	ref = new(Reference)
	if c.ctx.Err() != nil {
		return ref
	}
	if err == nil && outcome.End != nil {
		ref = referenceOf(outcome)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.references == nil || len(c.references) >= maxReferences {
		c.references = map[string]*Reference{}
	}
	c.references[key] = ref
	return ref
}

func referenceOf(o *run.Outcome) *Reference {
	s := o.End
	return &Reference{
		Writes: o.Writes, Stored: s.Content(), Children: s.Sorted(), Calls: s.AskedStandIn, Database: s.Database.Engine != "",
		sound: o.Settled() && followsItsSpec(s) && s.Made > 0, noParking: o.NoParking, manifest: asJSON(s.Manifest()), end: dumpOf(s),
		deletions: s.Deletions, remade: s.Remade, rewritten: s.Rewritten,
	}
}

func asJSON(resource *unstructured.Unstructured) string {
	data, _ := json.Marshal(resource.Object) // it came from JSON
	return string(data)
}
