package reconcile

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
)

// Check returns the engine of a cluster and its components, or why a Core with
// these engines would refuse the cluster.
func Check(definitions []engines.Definition, cluster *model.Cluster) (engines.Definition, []engines.Component, error) {
	engine, components, err := engines.Select(definitions, cluster)
	if err != nil {
		return nil, nil, err
	}
	for _, c := range components {
		if err := checkComponent(cluster.Spec.Component(c.Name), c, components); err != nil {
			return nil, nil, fmt.Errorf("component %s: %w", c.Name, err)
		}
	}
	return engine, components, cluster.Validate()
}

func checkComponent(spec *model.ComponentSpec, c engines.Component, all []engines.Component) error {
	if !slices.ContainsFunc(spec.Volumes, func(v model.VolumeSpec) bool { return v.Name == engines.DataVolume }) {
		return fmt.Errorf("needs a volume claim named %q, or every restart would lose its data", engines.DataVolume)
	}
	for _, service := range spec.Services {
		if role := service.Role; role != "" && role != c.WriteRole && !slices.Contains(c.ReadRoles, role) {
			return fmt.Errorf("has no role %q for Service %s to select", role, service.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Parameters)) {
		if c.Reserved != nil && c.Reserved.MatchString(name) {
			return fmt.Errorf("the parameter %s is the operator's to set", name)
		}
	}
	for _, first := range all {
		if first.Name == c.UpgradesAfter && first.Version != c.Version && engines.Newer(c.Version, first.Version) {
			return fmt.Errorf("cannot run %s while %s runs %s; upgrade %s first, or both at once", c.Version, first.Name, first.Version, first.Name)
		}
	}
	return nil
}

// checkVoters refuses to leave a component running without the voters, or to move the lead of any other.
func (p *pass) checkVoters() error {
	voters := p.voters()
	for _, c := range p.components {
		if !c.Voting && c.spec.Switchover.Token != "" {
			return fmt.Errorf("component %s has no leader", c.Name)
		}
		if voters.spec.Stop && !c.spec.Stop {
			return fmt.Errorf("component %s cannot run while %s is stopped; stop or start both", c.Name, voters.Name)
		}
	}
	return nil
}

// checkSizes refuses less room than the data has or needs, before the spec asks for it.
func (p *pass) checkSizes(ctx context.Context, before *model.Cluster) (refusal string, err error) {
	for _, c := range p.components {
		was := before.Spec.Component(c.Name)
		fewer := c.spec.Replicas < was.Replicas
		if !fewer && slices.EqualFunc(c.spec.Volumes, was.Volumes, func(is, was model.VolumeSpec) bool { return is.Size.Cmp(was.Size) >= 0 }) {
			continue
		}
		if p.site.Instances == nil {
			if err := p.load(ctx); err != nil {
				return "", err
			}
		}
		if !fewer {
			if refusal = c.checkVolumes(); refusal != "" {
				return refusal, nil
			}
			continue
		}
		need, why, err := p.admin.MinSize(ctx, &p.site, c.Name)
		if err != nil {
			return "", err
		}
		if int(c.spec.Replicas) < need {
			return fmt.Sprintf("component %s cannot shrink to %d: %s", c.Name, c.spec.Replicas, why), nil
		}
	}
	return "", nil
}

// checkVolumes lets an expansion be taken back for as long as no claim has had it.
func (c *component) checkVolumes() (refusal string) {
	for _, in := range c.instances {
		for _, volume := range c.spec.Volumes {
			if claim := in.claims[volume.Name]; claim != nil && volume.Size.Cmp(*claim.Spec.Resources.Requests.Storage()) < 0 {
				return fmt.Sprintf("claim %s cannot shrink from %v to %v", claim.Name, claim.Spec.Resources.Requests.Storage(), &volume.Size)
			}
		}
	}
	return ""
}
