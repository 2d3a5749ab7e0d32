package reconcile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
)

// edit changes a Cluster's spec as a request asks. That is all that a request does.
func edit(cluster *model.Cluster, r *model.OpsRequest) error {
	if err := r.Spec.Validate(); err != nil {
		return err
	}
	for _, ops := range r.Spec.Targets(cluster) {
		spec := cluster.Spec.Component(ops.Name)
		if spec == nil {
			return fmt.Errorf("the Cluster has no component %q", ops.Name)
		}
		if spec.Stop && r.Spec.Type != model.Stop && r.Spec.Type != model.Start {
			return fmt.Errorf("component %s is stopped; start it first", spec.Name)
		}
		var err error
		switch r.Spec.Type {
		case model.Stop, model.Start:
			spec.Stop = r.Spec.Type == model.Stop
		case model.Restart:
			spec.Restart = token(r)
		case model.VerticalScaling:
			spec.Resources.Requests = overlay(spec.Resources.Requests, ops.Resources.Requests)
			spec.Resources.Limits = overlay(spec.Resources.Limits, ops.Resources.Limits)
		case model.HorizontalScaling:
			err = scale(cluster, spec, ops)
		case model.RebuildInstance:
			err = rebuild(cluster, spec, ops, token(r))
		case model.Switchover:
			err = handOver(cluster, spec, ops, token(r))
		case model.VolumeExpansion:
			err = expand(spec, ops)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func overlay(base, over corev1.ResourceList) corev1.ResourceList {
	merged := corev1.ResourceList{}
	maps.Copy(merged, base)
	maps.Copy(merged, over)
	return merged
}

func scale(cluster *model.Cluster, spec *model.ComponentSpec, ops model.ComponentOps) error {
	if err := checkOnline(cluster, spec, ops.ScaleIn.Names()); err != nil {
		return err
	}
	for _, name := range ops.ScaleOut.Names() {
		i := slices.Index(spec.OfflineInstances, name)
		if i < 0 {
			return fmt.Errorf("instance %q is not offline", name)
		}
		spec.OfflineInstances = slices.Delete(spec.OfflineInstances, i, i+1)
	}
	spec.OfflineInstances = append(spec.OfflineInstances, ops.ScaleIn.Names()...)
	if spec.Replicas += ops.ScaleOut.Count() - ops.ScaleIn.Count(); ops.Replicas != nil {
		spec.Replicas = *ops.Replicas
	}
	if spec.Replicas < 1 {
		return fmt.Errorf("component %s would have no instance left to hold its data; use Stop to remove the pods", spec.Name)
	}
	if err := checkOnline(cluster, spec, ops.ScaleOut.Names()); err != nil {
		return fmt.Errorf("even online, %w, which take the lowest ordinals; add more", err)
	}
	return nil
}

func rebuild(cluster *model.Cluster, spec *model.ComponentSpec, ops model.ComponentOps, token string) error {
	if err := checkOnline(cluster, spec, ops.Instances); err != nil {
		return err
	}
	if !ops.InPlace {
		// The next free names take their places, and growing comes before shrinking.
		spec.OfflineInstances = append(spec.OfflineInstances, ops.Instances...)
		return nil
	}
	if spec.Rebuilds == nil {
		spec.Rebuilds = map[string]string{}
	}
	for _, name := range ops.Instances {
		spec.Rebuilds[name] = token
	}
	return nil
}

var errNoLeader = errors.New("no instance is known to lead")

func handOver(cluster *model.Cluster, spec *model.ComponentSpec, ops model.ComponentOps, token string) error {
	if err := checkOnline(cluster, spec, strings.Fields(ops.From+" "+ops.To)); err != nil {
		return err
	}
	if spec.Replicas < 2 {
		return fmt.Errorf("component %s has no other instance to lead", spec.Name)
	}
	spec.Switchover = model.Handover{Token: token, From: ops.From, To: ops.To}
	for _, in := range cluster.Status.Component(spec.Name).Instances {
		if in.Leader && ops.From == "" && ops.To == "" {
			spec.Switchover.From = in.Name
		}
	}
	if spec.Switchover.From+spec.Switchover.To == "" {
		return errNoLeader
	}
	return nil
}

func expand(spec *model.ComponentSpec, ops model.ComponentOps) error {
	for _, name := range slices.Sorted(maps.Keys(ops.Volumes)) {
		i, size := slices.IndexFunc(spec.Volumes, func(v model.VolumeSpec) bool { return v.Name == string(name) }), ops.Volumes[name]
		if i < 0 {
			return fmt.Errorf("component %s has no volume %q", spec.Name, name)
		}
		if size.Cmp(spec.Volumes[i].Size) < 0 {
			return fmt.Errorf("volume %s of component %s cannot shrink from %v to %v", name, spec.Name, &spec.Volumes[i].Size, &size)
		}
		spec.Volumes[i].Size = size
	}
	return nil
}

func checkOnline(cluster *model.Cluster, spec *model.ComponentSpec, names []string) error {
	online := cluster.Instances(spec)
	for _, name := range names {
		if !slices.Contains(online, name) {
			return fmt.Errorf("instance %q is not among the %d replicas of component %s", name, spec.Replicas, spec.Name)
		}
	}
	return nil
}

// checkVoters refuses to leave a component running without the voters, or to move the lead of any other.
func (p *pass) checkVoters() error {
	voters := p.components[slices.IndexFunc(p.components, func(c *component) bool { return c.Voting })]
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

// checkSizes refuses a scale-in that the data would not fit, before the spec asks for it.
func (p *pass) checkSizes(ctx context.Context, before *model.Cluster) (refusal string, err error) {
	for _, c := range p.components {
		if c.spec.Replicas >= before.Spec.Component(c.Name).Replicas {
			continue
		}
		if p.site.Instances == nil {
			if err := p.load(ctx); err != nil {
				return "", err
			}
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
