package cluster

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/run"
	"github.com/driftsim/driftsim/sim"
)

// Nodes returns the default nodes, and as many again for each component that asks for nodes by label.
func Nodes(cluster *model.Cluster) []sim.Node {
	nodes := sim.DefaultNodes()
	for _, spec := range cluster.Spec.Components {
		for i, node := range sim.DefaultNodes() {
			node.Labels = labelsFor(spec, i)
			if len(node.Labels) > 0 {
				node.Name = spec.Name + "-" + node.Name
				nodes = append(nodes, node)
			}
		}
	}
	return nodes
}

// labelsFor returns the labels that make a node suit a component. Where several values would do, i picks one.
func labelsFor(spec model.ComponentSpec, i int) map[string]string {
	labels := map[string]string{}
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil {
		if required := a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil && len(required.NodeSelectorTerms) > 0 {
			for _, wanted := range required.NodeSelectorTerms[i%len(required.NodeSelectorTerms)].MatchExpressions {
				switch wanted.Operator {
				case corev1.NodeSelectorOpIn:
					labels[wanted.Key] = wanted.Values[i%len(wanted.Values)]
				case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpGt:
					labels[wanted.Key] = strconv.Itoa(math.MaxInt)
				case corev1.NodeSelectorOpLt:
					labels[wanted.Key] = "0"
				case corev1.NodeSelectorOpNotIn, corev1.NodeSelectorOpDoesNotExist:
				}
			}
		}
	}
	maps.Copy(labels, spec.NodeSelector)
	return labels
}

// addRoom heals unschedulable pods, as an autoscaler would, with nodes that fit any of them.
func (t *Target) addRoom(r *run.Runner) (bool, error) {
	if t.Unschedulable() == nil {
		return false, nil
	}
	r.Note("add large nodes")
	var zones []string
	for _, node := range t.World.Snapshot().Nodes {
		zones = append(zones, node.Zone)
	}
	slices.Sort(zones)
	for z, zone := range slices.Compact(zones) {
		for _, spec := range t.cluster.Spec.Components {
			for i := range spec.Replicas + 1 {
				name := fmt.Sprintf("large-%s-%d-%d", spec.Name, z, i)
				node := sim.Node{Name: name, Zone: zone, CPUs: 1 << 20, MemoryGiB: 1 << 20, Labels: labelsFor(spec, z)}
				if err := t.World.Client().Create(t.World.Context(), node.Object()); err != nil {
					return false, err
				}
			}
		}
	}
	return true, nil
}
