package simulate

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
)

// DatabaseName returns the name of the database that a pod is meant for: its
// instance label, or else its topmost owner, or else its name with no ordinal.
// The topmost, because some operators make a StatefulSet for each member or role.
func DatabaseName(w engines.World, pod *corev1.Pod) string {
	if name := pod.Labels[model.LabelCluster]; name != "" {
		return name
	}
	stem := strings.TrimSuffix(strings.TrimRight(pod.Name, digits), "-")
	return cmp.Or(w.Owner(pod), stem, pod.Name)
}

const digits = "0123456789"
