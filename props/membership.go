package props

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A disagreement is an instance of which spec, pods and database say different things.
type disagreement struct{ instance, what string }

func (d disagreement) String() string { return d.instance + " " + d.what }

// instances returns every name that is wanted, has a pod, or is known to the database.
func (j *judge) instances() []string {
	names := slices.Collect(maps.Keys(j.pods))
	for i := range j.specs() {
		names = append(names, j.cluster.Instances(&j.cluster.Spec.Components[i])...)
	}
	for _, m := range j.database.Members {
		names = append(names, m.Pod)
	}
	return j.sorted(names)
}

func (j *judge) disagreements() (all []disagreement) {
	if j.terminating() {
		return nil
	}
	wanted := map[string]bool{}
	for i := range j.specs() {
		for _, name := range j.cluster.Instances(&j.cluster.Spec.Components[i]) {
			wanted[name] = true
		}
	}
	for _, name := range j.instances() {
		if j.cluster == nil && retired(j.pods[name]) {
			continue
		}
		if what := j.disagreement(name, wanted[name] || j.cluster == nil); what != "" {
			all = append(all, disagreement{name, what})
		}
	}
	return all
}

func (j *judge) disagreement(name string, wanted bool) string {
	spec := j.specOf(name)
	pod, member, engine := j.pods[name], j.database.Member(name), j.database.Engine
	switch {
	case spec != nil && spec.Stop && pod != nil:
		return "still has a pod, though its component is stopped"
	case spec != nil && spec.Stop:
		return ""
	case pod == nil && member.Registered:
		return "is gone from Kubernetes but still registered in " + engine
	case pod == nil && j.cluster == nil:
		return ""
	case pod == nil:
		return "is wanted but has no pod"
	case !wanted:
		return "has a pod but is not wanted"
	case hooked(pod) && member.Running && !started(pod):
		return "is not ready, and its postStart hook has not returned"
	case !podReady(pod) || j.doomed[name]:
		return "is not ready"
	case j.cluster == nil && !member.Registered && !member.Running: // it runs something else
		return ""
	case !member.Registered:
		return "is ready in Kubernetes but not registered in the database"
	case member.ClusterID != "" && member.ClusterID != j.database.ClusterID:
		return "is ready in Kubernetes but belongs to another " + engine + " cluster"
	case !member.Alive:
		return "is ready in Kubernetes but not alive in " + engine
	case !member.Running:
		return "is ready and reads alive, but its process is dead"
	}
	return ""
}

// started reports whether any container shows as running. None does while a postStart hook holds the pod up.
func started(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Running != nil })
}

func podReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func (j *judge) checkMembership() {
	j.count("check " + membership)
	for _, d := range j.disagreements() {
		fault := j.blamed(j.componentOf(d.instance), j.cluster.Status.Message())
		if _, listed := j.cluster.Status.Component(j.componentOf(d.instance)).Instance(d.instance); !listed || fault == "" {
			j.violate(membership, "%v", d)
		} else {
			j.excuse(membership, fault)
		}
	}
}
