package props

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
)

func (j *judge) checkOneWriter() {
	j.count("check " + oneWriter)
	var writers []string
	for _, m := range j.database.Members {
		if m.Writable && m.ClusterID != j.database.ClusterID && m.ClusterID != "" {
			writers = append(writers, m.Pod+" (of another cluster, with the id "+m.ClusterID+")")
		} else if m.Writable {
			writers = append(writers, m.Pod)
		}
	}
	if len(writers) > 1 {
		j.violate(oneWriter, "%s each acknowledge writes", strings.Join(writers, " and "))
	}
}

// checkRoleLabels covers the Services that select by role too, since they follow the labels.
func (j *judge) checkRoleLabels() {
	for _, name := range j.instances() {
		pod, role := j.pods[name], j.database.Member(name).Role
		if pod == nil || pod.Labels[model.LabelRole] == "" || pod.Labels[model.LabelRole] == role {
			continue
		}
		// Nobody can ask a member that is cut off, unless another has visibly taken its place.
		blocked := j.blockages()
		i := slices.IndexFunc(blocked, func(b blockage) bool { return b.pod == name && verbNamed(b.fault).has(mutes) })
		if i >= 0 && !j.twinned(pod) {
			j.excuse(oneWriter, blocked[i].fault)
			continue
		}
		j.violate(oneWriter, "%s is labelled %s=%s, but its role in %s is %q", name, model.LabelRole, pod.Labels[model.LabelRole], j.database.Engine, role)
	}
}

// twinned reports whether the true leader has the same role label as another pod.
func (j *judge) twinned(pod *corev1.Pod) bool {
	return slices.ContainsFunc(j.database.Members, func(m model.Member) bool {
		leader := j.pods[m.Pod]
		return m.Writable && leader != nil && leader != pod && leader.Labels[model.LabelRole] == m.Role && pod.Labels[model.LabelRole] == m.Role
	})
}
