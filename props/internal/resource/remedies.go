package resource

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/props/internal/run"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// replaceLostClaims deletes them with their pods, so that a lost disk excuses nothing for ever.
func (t *Target) replaceLostClaims(r *run.Runner) (applied bool, _ error) {
	for _, claim := range slices.Sorted(maps.Keys(t.Claims)) {
		if !t.IsLost(claim) {
			continue
		}
		applied = true
		r.Note("delete the lost claim %s", claim)
		if err := r.Remove(t.Claims[claim]); err != nil {
			return false, err
		}
		for _, name := range t.PodNames() {
			if !slices.Contains(state.ClaimsOf(t.Pods[name]), claim) {
				continue
			}
			if err := r.Remove(t.Pods[name]); err != nil {
				return false, err
			}
		}
	}
	return applied, nil
}

// addRoom does as an autoscaler would, with large copies of each sort of node.
func (t *Target) addRoom(r *run.Runner) (bool, error) {
	if t.Unschedulable() == nil {
		return false, nil
	}
	r.Note("add large nodes")
	var nodes corev1.NodeList
	if err := t.World.Client().List(t.World.Context(), &nodes); err != nil {
		return false, err
	}
	copies := 1
	for _, f := range t.PodFamilies() {
		copies += f.Wanted
	}
	copied := map[string]bool{}
	for _, node := range nodes.Items {
		delete(node.Labels, corev1.LabelHostname)
		sort := fmt.Sprint(node.Labels, node.Spec.Taints)
		for i := 0; i < copies && !copied[sort]; i++ {
			large := sim.Node{Name: fmt.Sprintf("large-%s-%d", node.Name, i), CPUs: 1 << 20, MemoryGiB: 1 << 20, Labels: node.Labels, Taints: node.Spec.Taints}
			if err := t.World.Client().Create(t.World.Context(), large.Object()); err != nil {
				return false, err
			}
		}
		copied[sort] = true
	}
	return true, nil
}
