package sim

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim/internal/kubelet"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// Snapshot returns what Kubernetes says and what is true of the databases.
func (w *World) Snapshot() (s model.Snapshot) {
	w.loop.Do(user, func() {
		for _, node := range store.All[*corev1.Node](w.store, "") {
			s.Nodes = append(s.Nodes, model.Node{
				Name: node.Name, Zone: node.Labels[corev1.LabelTopologyZone], Unschedulable: node.Spec.Unschedulable,
				Ready: slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
					return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
				}),
			})
		}
		for _, claim := range store.All[*corev1.PersistentVolumeClaim](w.store, "") {
			s.Volumes = append(s.Volumes, w.volume(claim))
		}
		for _, pod := range store.All[*corev1.Pod](w.store, "") {
			s.Pods = append(s.Pods, kubelet.Row(pod))
		}
		for _, simulation := range w.kubelet.Simulations {
			s.Databases = append(s.Databases, simulation.Databases()...)
		}
	})
	return s
}

// PodRow returns what kubectl get pods says of a pod.
func PodRow(pod *corev1.Pod) model.Pod { return kubelet.Row(pod) }

func (w *World) volume(claim *corev1.PersistentVolumeClaim) model.Volume {
	v := model.Volume{Namespace: claim.Namespace, Claim: claim.Name, Status: string(claim.Status.Phase)}
	if claim.DeletionTimestamp != nil {
		v.Status = "Terminating"
	}
	if size, ok := claim.Status.Capacity[corev1.ResourceStorage]; ok {
		v.Size = size.String()
	}
	if w.cluster.Volumes != nil {
		v.Node = w.cluster.Volumes.AttachedTo(claim.Spec.VolumeName)
	}
	return v
}
