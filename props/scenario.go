package props

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// A Scenario is an operator, and where to try it.
type Scenario struct {
	// World has the Operator or Command, and any engine models. Each plan sets its Seed.
	// Scheme and CRDs default to those of package model. The resource's namespace, and a Cluster's
	// storage classes, nodes and what its environment refers to, are made up if World lacks them.
	World sim.Config

	// Generated plans start from one of these two. Resource is any custom
	// resource, and every pod in its namespace counts as its own. Of a Cluster
	// the generator knows every operation, and the invariants judge its status too.
	Resource client.Object
	Cluster  *model.Cluster

	// Actions are what users do. A Resource with none only meets faults.
	Actions []Action
	// Without names kinds of step that plans do not draw, such as "lose-disk", or "faults" for all of those.
	Without []string
	// Steps is the length of a generated plan. The default is 10.
	Steps int
	// Patience is for a Command: the longest of its timers, such as a requeue or a resync.
	// A world that looks wrong at rest is held for that much real time before it is judged.
	// With none it is held briefly, and a breach that a timer might yet mend is inconclusive.
	Patience time.Duration

	// Invariants are checked beside the built-in ones.
	Invariants []Invariant
	// Known declares findings, so that they do not hide others. A breach is only
	// counted if one of these is part of "INVARIANT: MESSAGE".
	Known []string
}

const allFaults = "faults"

var defaultScheme = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(clientgoscheme.AddToScheme(scheme), model.AddToScheme(scheme)))
	return scheme
}()

// config returns the world of one plan.
func (s Scenario) config(seed uint64) sim.Config {
	config := s.World
	if config.Seed, config.Scheme = seed, cmp.Or(config.Scheme, defaultScheme); config.CRDs == nil {
		config.CRDs = model.CRDs()
	}
	return config
}

// defines reports whether a resource is of a custom kind.
func (s Scenario) defines(resource *unstructured.Unstructured) bool {
	kind := resource.GroupVersionKind()
	return slices.ContainsFunc(s.config(0).CRDs, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return crd.Spec.Group == kind.Group && crd.Spec.Names.Kind == kind.Kind
	})
}

// start returns the plan with no steps.
func (s Scenario) start() (Plan, error) {
	if (s.Cluster == nil) == (s.Resource == nil) || s.Steps < 0 {
		return Plan{}, errors.New("props.Scenario: needs either a Resource or a Cluster, and Steps that is not negative")
	}
	if s.Steps > maxSteps {
		return Plan{}, fmt.Errorf("plans of %d steps are over the limit of %d", s.Steps, maxSteps)
	}
	plan := Plan{Cluster: s.Cluster}
	if s.Resource != nil {
		kind, err := apiutil.GVKForObject(s.Resource, s.config(0).Scheme)
		if err != nil {
			return Plan{}, fmt.Errorf("props.Scenario.Resource: add its type to World.Scheme: %w", err)
		}
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(s.Resource.DeepCopyObject())
		if err != nil {
			return Plan{}, fmt.Errorf("props.Scenario.Resource: %w", err)
		}
		plan.Resource = &unstructured.Unstructured{Object: content}
		plan.Resource.SetGroupVersionKind(kind)
		plan.Resource = bareResource(plan.Resource)
	}
	for _, name := range s.Without {
		if verbNamed(name) == nil && name != allFaults {
			return Plan{}, fmt.Errorf("props.Scenario.Without: there is no step %q", name)
		}
	}
	for i, action := range s.Actions {
		if action.err != nil || len(action.steps) == 0 {
			return Plan{}, fmt.Errorf("props.Scenario.Actions[%d]: %w", i, cmp.Or(action.err, errors.New("empty; make it with Set, Do, Delete or Recreate")))
		}
	}
	for i, invariant := range s.Invariants {
		if builtIn(invariant.name) {
			return Plan{}, fmt.Errorf("props.Scenario.Invariants[%d]: %q is the name of a built-in invariant; choose another", i, invariant.name)
		}
	}
	if slices.Contains(s.Known, "") {
		return Plan{}, errors.New("props.Scenario.Known: an empty entry would match every finding")
	}
	return plan, plan.validate()
}

func (s Scenario) checkRuns(plan Plan) error {
	switch {
	case s.World.Operator == nil && !s.served():
		return errors.New("props.Scenario.World: needs an Operator or a Command")
	case s.served() && plan.Cluster != nil:
		return errors.New("props.Scenario.World: a Command cannot reach the database, as the operator of a Cluster must; start from a Resource")
	case s.Patience < 0, s.Patience > 0 && !s.served():
		return errors.New("props.Scenario.Patience: is only for a Command, and cannot be negative")
	case plan.Cluster != nil && len(s.World.Engines) == 0:
		return errors.New("props.Scenario.World: a Cluster needs a model in Engines")
	case slices.ContainsFunc(s.Invariants, func(i Invariant) bool { return i.check == nil }):
		return errors.New("props.Scenario.Invariants: one is empty; make them with AtRest or Always")
	}
	return plan.validate()
}
