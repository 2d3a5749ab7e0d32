package props

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

// maxSteps bounds the length of a plan.
const maxSteps = 1000

func (p Plan) validate() error {
	switch {
	case (p.Cluster == nil) == (p.Resource == nil):
		return errors.New("cluster or resource: one of them is required")
	case len(p.Steps) > maxSteps:
		return fmt.Errorf("steps: %d of them, over the limit of %d", len(p.Steps), maxSteps)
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
		if waits += max(step.duration, 0) + step.next; waits > maxWait {
			return fmt.Errorf("steps[%d]: the durations up to here add up to %s, over the limit of %s", i, short(waits), short(maxWait))
		}
	}
	return nil
}

func (p Plan) check(step Step) error {
	switch v := verbNamed(step.verb); {
	case v == nil:
		return errors.New("empty; make steps with ParseStep or Request")
	case !v.suits(p.Cluster != nil):
		return fmt.Errorf("%q: not a step for a %s", step, p.kind())
	case step.component == "", step.component == everything && (step.verb == "stop" || step.verb == "start"):
	case p.Cluster == nil && step.component != anyPod:
		return fmt.Errorf("%q: name the pods of a %s as %s[INDEX]", step, p.kind(), anyPod)
	case p.Cluster != nil && p.Cluster.Spec.Component(step.component) == nil:
		return fmt.Errorf("%q: the cluster has no component %q", step, step.component)
	}
	return nil
}
