package props

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/sim"
)

// A Scenario is an operator, and where to try it.
type Scenario struct {
	// World has the Operator, Program or Command, and any engine models. Each plan sets its Seed.
	// Scheme and CRDs default to those of package model. The resource's namespace, and a Cluster's
	// storage classes, nodes and what its environment refers to, are made up if World lacks them.
	World sim.Config

	// Generated plans start from one of these two. Resource is any custom
	// resource, and every pod in its namespace counts as its own. Of a Cluster
	// the generator knows every operation, and the invariants judge its status too.
	Resource client.Object
	Cluster  *model.Cluster

	// Actions are what users do. With none, they edit a Resource as its CRD allows.
	Actions []Action
	// Without names kinds of step that plans do not draw, such as "lose-disk", or "faults" for all of those.
	Without []string
	// Steps is the length of a generated plan. The default is 10.
	Steps int
	// Patience is for a Command: the longest of its timers, such as a requeue or a resync.
	// A world that looks wrong at rest is held for that much real time before it is judged.
	// With none it is held briefly, and a breach that a timer might yet mend is inconclusive.
	Patience time.Duration
	// Timeout is the real time after which a run is given up as inconclusive.
	// The default is two minutes or, for a Command, ten and ten times the Patience.
	Timeout time.Duration

	// Invariants are checked beside the built-in ones.
	Invariants []Invariant
	// Known declares findings, so that they do not hide others. A breach is only
	// counted if one of these is its rule, or is part of "INVARIANT: MESSAGE".
	Known []string
}

const allFaults = "faults"

var defaultScheme = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(clientgoscheme.AddToScheme(scheme), model.AddToScheme(scheme)))
	return scheme
}()

// world returns World with its defaults.
func (s Scenario) world() sim.Config {
	config := s.World
	config.Scheme = cmp.Or(config.Scheme, defaultScheme)
	if config.CRDs == nil {
		config.CRDs = model.CRDs()
	}
	return config
}

func (s Scenario) served() bool { return s.World.Command != nil }

// Validate says why no plan can be drawn, if none can. It runs nothing, and needs no operator yet.
func (s Scenario) Validate() error {
	_, err := s.start()
	return err
}

// start returns the plan with no steps.
func (s Scenario) start() (Plan, error) {
	if err := s.checkDraws(); err != nil {
		return Plan{}, err
	}
	p := Plan{Cluster: s.Cluster, NoClient: len(s.World.Engines) == 0}
	if s.Resource != nil {
		kind, err := apiutil.GVKForObject(s.Resource, s.world().Scheme)
		if err != nil {
			return Plan{}, fmt.Errorf("props.Scenario.Resource: add its type to World.Scheme: %w", err)
		}
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(s.Resource.DeepCopyObject())
		if err != nil {
			return Plan{}, fmt.Errorf("props.Scenario.Resource: %w", err)
		}
		p.Resource = &unstructured.Unstructured{Object: content}
		p.Resource.SetGroupVersionKind(kind)
		p.Resource = plan.Bare(p.Resource)
	}
	return p, plan.Validate(p)
}

// checkDraws says why no plan can be drawn, if none can.
func (s Scenario) checkDraws() error {
	if (s.Cluster == nil) == (s.Resource == nil) || s.Steps < 0 {
		return errors.New("props.Scenario: needs either a Resource or a Cluster, and Steps that is not negative")
	}
	if s.Steps > plan.MaxSteps {
		return fmt.Errorf("plans of %d steps are over the limit of %d", s.Steps, plan.MaxSteps)
	}
	for _, name := range s.Without {
		if plan.VerbNamed(name) == nil && name != allFaults {
			return fmt.Errorf("props.Scenario.Without: there is no step %q; docs/plans.md lists them", name)
		}
	}
	for i, action := range s.Actions {
		if action.err != nil || len(action.steps) == 0 {
			return fmt.Errorf("props.Scenario.Actions[%d]: %w", i, cmp.Or(action.err, errors.New("empty; make it with Set, Do, Delete or Recreate")))
		}
	}
	return nil
}

// checkRuns says why a plan cannot be run, if it cannot.
func (s Scenario) checkRuns(p Plan) error {
	switch {
	case s.World.Operator == nil && s.World.Program == nil && !s.served():
		return errors.New("props.Scenario.World: needs an Operator, a Program or a Command")
	case s.served() && p.Cluster != nil:
		return errors.New("props.Scenario.World: a Command cannot reach the database, as the operator of a Cluster must; start from a Resource")
	case s.Patience < 0, s.Patience > 0 && !s.served():
		return errors.New("props.Scenario.Patience: is only for a Command, and cannot be negative")
	case s.Timeout < 0:
		return errors.New("props.Scenario.Timeout: cannot be negative")
	case p.Cluster != nil && len(s.World.Engines) == 0:
		return errors.New("props.Scenario.World: a Cluster needs a model in Engines")
	case slices.Contains(s.Known, ""):
		return errors.New("props.Scenario.Known: an empty entry would match every finding")
	}
	for i, invariant := range s.Invariants {
		if invariant.check == nil {
			return errors.New("props.Scenario.Invariants: one is empty; make them with AtRest or Always")
		}
		if check.BuiltIn(invariant.name) {
			return fmt.Errorf("props.Scenario.Invariants[%d]: %q is the name of a built-in invariant; choose another", i, invariant.name)
		}
	}
	return plan.Validate(p)
}
