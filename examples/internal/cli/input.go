package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/driftsim/driftsim/examples/internal/flaws"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/model/kubeblocks"
	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/reconcile"
)

// Input is what some files hold: one Cluster with its requests, or a saved plan.
type Input struct {
	Cluster  *model.Cluster
	Requests []*model.OpsRequest
	Plan     *props.Plan

	sources []string // the file of each request
}

// Load reads the files. Its errors name the file and the field.
func Load(paths []string) (*Input, error) {
	in := new(Input)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil && strings.HasPrefix(path, "-") {
			return nil, fmt.Errorf("%s: flags go before the files", path)
		} else if err != nil {
			return nil, err
		}
		if err := in.add(path, data); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	if in.Cluster == nil {
		return nil, fmt.Errorf("%s: no document of kind Cluster", strings.Join(paths, ", "))
	}
	for i, r := range in.Requests {
		if err := in.checkRequest(r); err != nil {
			return nil, fmt.Errorf("%s: %w", in.sources[i], err)
		}
	}
	return in, nil
}

func (in *Input) add(path string, data []byte) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return errors.New("the file is empty")
	}
	var manifests kubeblocks.Manifests
	if plan, err := props.ParsePlan(data); err == nil {
		in.Plan, manifests.Clusters = &plan, []*model.Cluster{plan.Cluster}
	} else if !errors.Is(err, props.ErrNotPlan) {
		return err
	} else if err := manifests.Read(bytes.NewReader(data)); err != nil {
		return err
	}
	for _, r := range manifests.Requests {
		in.Requests, in.sources = append(in.Requests, r), append(in.sources, path)
	}
	for _, cluster := range manifests.Clusters {
		if in.Cluster != nil {
			return fmt.Errorf("kind: a second Cluster, %s, after %s; give one", cluster.Name, in.Cluster.Name)
		}
		if _, _, err := reconcile.Check(flaws.Engines(), cluster); err != nil {
			return err
		}
		in.Cluster = cluster
	}
	return nil
}

func (in *Input) checkRequest(r *model.OpsRequest) error {
	switch c := in.Cluster; {
	case in.Plan != nil:
		return errors.New("kind: an OpsRequest beside a saved plan, which has its own steps")
	case r.Spec.Cluster != c.Name:
		return fmt.Errorf("spec.clusterName (or clusterRef): %q, but the Cluster is %q", r.Spec.Cluster, c.Name)
	case r.Namespace != c.Namespace:
		return fmt.Errorf("metadata.namespace: %q, but the Cluster is in %q", r.Namespace, c.Namespace)
	}
	for _, ops := range r.Spec.Components {
		if in.Cluster.Spec.Component(ops.Name) == nil {
			return fmt.Errorf("componentName: the Cluster has no component %q", ops.Name)
		}
	}
	return nil
}
