package plan

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

// MaxSteps bounds the length of a plan.
const MaxSteps = 1000

// Validate says why a plan cannot be run, if it cannot.
func Validate(p Plan) error {
	switch {
	case (p.Cluster == nil) == (p.Resource == nil):
		return errors.New("cluster or resource: one of them is required")
	case len(p.Steps) > MaxSteps:
		return fmt.Errorf("steps: %d of them, over the limit of %d", len(p.Steps), MaxSteps)
	case p.Cluster != nil:
		if err := p.Cluster.Validate(); err != nil {
			return fmt.Errorf("cluster: %w", err)
		}
	case len(validation.IsDNS1123Subdomain(p.Resource.GetName())) > 0:
		return fmt.Errorf("resource: metadata.name: %q is not a name for an object", p.Resource.GetName())
	}
	var waits time.Duration
	for i, step := range p.Steps {
		if err := p.check(step); err != nil {
			return fmt.Errorf("steps[%d]: %w", i, err)
		}
		waits += max(step.Duration, 0) + step.Next
		if waits > maxWait {
			return fmt.Errorf("steps[%d]: the durations up to here add up to %s, over the limit of %s", i, short(waits), short(maxWait))
		}
	}
	return nil
}

func (p Plan) check(step Step) error {
	v := VerbNamed(step.Verb)
	if v == nil {
		return errors.New("empty; make steps with ParseStep or Request")
	}
	switch _, err := ParseStep(step.String()); {
	case err != nil:
		return err
	case !v.Suits(p):
		return fmt.Errorf("%q: not a step for a %s", step, Noun(p))
	case step.Component == "", step.Component == Everything && (step.Verb == "stop" || step.Verb == "start"):
		return nil
	case p.Cluster == nil && step.Component != AnyPod:
		return fmt.Errorf("%q: name the pods of a %s as %s[INDEX]", step, Noun(p), AnyPod)
	case p.Cluster != nil && p.Cluster.Spec.Component(step.Component) == nil:
		return fmt.Errorf("%q: the cluster has no component %q", step, step.Component)
	}
	return nil
}
