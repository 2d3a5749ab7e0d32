package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/examples/internal/flaws"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/model/document"
	"github.com/driftsim/driftsim/model/kubeblocks"
	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/reconcile"
)

// Input is what some files hold: one Cluster with its requests, or a saved plan.
type Input struct {
	Cluster  *model.Cluster
	Requests []*model.OpsRequest
	Plan     *props.Plan

	sources []string // the file and document of each request
}

var errEmpty = errors.New("the file is empty")

// Load reads files, folders and, for "-", standard input. Its errors name the file and the field.
func Load(paths []string) (*Input, error) {
	in := new(Input)
	for _, path := range paths {
		if err := in.addPath(path); err != nil {
			return nil, err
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

func (in *Input) addPath(path string) error {
	if path == "-" {
		return in.addFile("standard input", os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil && strings.HasPrefix(path, "-") {
		return fmt.Errorf("%s: flags go before the files", path)
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return in.addFolder(path)
	}
	return in.addFile(path, file)
}

// addFolder takes the files that kubectl apply -f would, in the order of their names, but for hidden ones.
func (in *Input) addFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		if entry.IsDir() || name[0] == '.' || !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) {
			continue
		}
		if err := in.addPath(filepath.Join(dir, entry.Name())); err != nil && !errors.Is(err, errEmpty) {
			return err
		}
	}
	return err
}

func (in *Input) addFile(name string, file *os.File) error {
	data, err := document.ReadAll(file)
	if err == nil {
		err = in.add(name, data)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (in *Input) add(name string, data []byte) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return errEmpty
	}
	switch plan, err := props.ParsePlan(data); {
	case errors.Is(err, props.ErrNotPlan):
		return in.addManifests(name, data)
	case err != nil:
		return err
	case plan.Cluster == nil:
		return fmt.Errorf("resource: the plan starts from a %s, which is for another operator; replay it with the test that saved it, or with driftsim replay", plan.Resource.GetKind())
	default:
		in.Plan = &plan
		return in.setCluster(plan.Cluster)
	}
}

func (in *Input) addManifests(name string, data []byte) error {
	var manifests kubeblocks.Manifests
	if err := manifests.Read(bytes.NewReader(data)); err != nil {
		return err
	}
	for _, r := range manifests.Requests {
		in.Requests, in.sources = append(in.Requests, r), append(in.sources, name+": "+manifests.Place(r))
	}
	for _, cluster := range manifests.Clusters {
		if err := in.setCluster(cluster); err != nil {
			return fmt.Errorf("%s: %w", manifests.Place(cluster), err)
		}
	}
	return nil
}

func (in *Input) setCluster(cluster *model.Cluster) error {
	if in.Cluster != nil {
		return fmt.Errorf("kind: a second Cluster, %s, after %s; give one", cluster.Name, in.Cluster.Name)
	}
	in.Cluster = cluster
	_, _, err := reconcile.Check(flaws.Engines(), cluster)
	return err
}

func (in *Input) checkRequest(r *model.OpsRequest) error {
	switch c := in.Cluster; {
	case in.Plan != nil:
		return errors.New("kind: an OpsRequest beside a saved plan, which has its own steps")
	case r.Spec.Cluster != c.Name:
		return fmt.Errorf("spec.clusterName (or clusterRef): %q, but the Cluster is %q", r.Spec.Cluster, c.Name)
	case r.Namespace != "" && r.Namespace != c.Namespace:
		return fmt.Errorf("metadata.namespace: %q, but the Cluster is in %q", r.Namespace, c.Namespace)
	}
	for _, ops := range r.Spec.Components {
		if in.Cluster.Spec.Component(ops.Name) == nil {
			return fmt.Errorf("componentName: the Cluster has no component %q", ops.Name)
		}
	}
	return nil
}
