package props

import (
	"cmp"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/cluster"
	"github.com/driftsim/driftsim/props/internal/compare"
	"github.com/driftsim/driftsim/props/internal/resource"
	"github.com/driftsim/driftsim/props/internal/run"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// A tester is a scenario made ready for the plans that have one start.
type tester struct {
	Scenario
	from  Plan
	judge *compare.Judge
}

// searcher returns the tester of the plans that the scenario draws.
func (s Scenario) searcher() (*tester, error) {
	start, err := s.start()
	if err != nil {
		return nil, err
	}
	return s.tester(start)
}

// tester returns that of the plans which start as p does. It is here that the target is chosen.
func (s Scenario) tester(p Plan) (*tester, error) {
	if err := s.checkRuns(p); err != nil {
		return nil, err
	}
	settings := resource.Settings{Do: map[string]func(*sim.World) error{}, Engines: len(s.World.Engines) > 0}
	for _, action := range s.Actions {
		if action.do != nil {
			settings.Do[action.steps[0].Text] = action.do
		}
	}
	setup := run.Setup{World: s.world(), Known: s.Known, Listed: len(s.Actions) > 0, Patience: s.Patience, Timeout: cmp.Or(s.Timeout, s.defaultTimeout())}
	for _, invariant := range s.Invariants {
		setup.Own = append(setup.Own, check.Own(invariant.name, invariant.atRest, invariant.check))
	}
	if p.Cluster == nil {
		settings.Custom = s.definition(p) != nil
		setup.Target = func(s *state.State) run.Target { return resource.New(s, settings) }
	} else {
		setup.Target = func(s *state.State) run.Target { return cluster.New(s, settings) }
		if setup.World.Nodes == nil {
			setup.World.Nodes = cluster.Nodes(p.Cluster)
		}
	}
	p.Steps = nil
	return &tester{Scenario: s, from: p, judge: &compare.Judge{Setup: setup}}, nil
}

func (s Scenario) defaultTimeout() time.Duration {
	if s.served() {
		return 10*time.Minute + 10*s.Patience
	}
	return 2 * time.Minute
}

// definition returns the CRD of a plan's resource, or nil if that is of a built-in kind.
func (s Scenario) definition(p Plan) *apiextensionsv1.CustomResourceDefinition {
	kind := p.Resource.GroupVersionKind()
	for _, crd := range s.world().CRDs {
		if crd.Spec.Group == kind.Group && crd.Spec.Names.Kind == kind.Kind {
			return crd
		}
	}
	return nil
}
