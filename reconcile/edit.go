package reconcile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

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
		case model.Upgrade:
			spec.Version = ops.Version
		case model.Reconfiguring:
			spec.Parameters = overlay(spec.Parameters, ops.Parameters)
			maps.DeleteFunc(spec.Parameters, func(_, value string) bool { return value == "" })
		case model.Expose:
			spec.Services = exposed(spec.Services, ops)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func exposed(services []model.ServiceSpec, ops model.ComponentOps) []model.ServiceSpec {
	services = slices.Clone(services)
	for _, asked := range ops.Services {
		switch i := slices.IndexFunc(services, func(s model.ServiceSpec) bool { return s.Name == asked.Name }); {
		case i >= 0 && ops.Disable:
			services = slices.Delete(services, i, i+1)
		case i >= 0:
			services[i] = asked
		case !ops.Disable:
			services = append(services, asked)
		}
	}
	return services
}

func overlay[M ~map[K]V, K comparable, V any](base, over M) M {
	merged := M{}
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
		if in.Leader && ops.From != "" && ops.From != in.Name {
			return fmt.Errorf("%s has no lead to give up: %s leads", ops.From, in.Name)
		} else if in.Leader && ops.To == "" {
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
