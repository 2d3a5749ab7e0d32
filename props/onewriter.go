package props

import (
	"strings"

	"github.com/driftsim/driftsim/model"
)

func (j *judge) checkOneWriter() {
	j.count("check " + oneWriter)
	var writers []string
	for _, m := range j.database.Members {
		if m.Writable {
			writers = append(writers, m.Pod+" (cluster id "+m.ClusterID+")")
		}
	}
	if len(writers) > 1 {
		j.violate(oneWriter, "%s each acknowledge writes", strings.Join(writers, " and "))
	}
}

// checkRoleLabels covers the Services that select by role too, since they follow the labels.
func (j *judge) checkRoleLabels() {
	for _, name := range j.instances() {
		if pod := j.pods[name]; pod != nil {
			if label, role := pod.Labels[model.LabelRole], j.database.Member(name).Role; label != "" && label != role {
				j.violate(oneWriter, "%s is labelled %s=%s, but its role in %s is %q", name, model.LabelRole, label, j.database.Engine, role)
			}
		}
	}
}
