package kubeblocks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type metadata struct {
	Name         string            `json:"name"`
	GenerateName string            `json:"generateName"`
	Namespace    string            `json:"namespace"`
	Annotations  map[string]string `json:"annotations"`
}

func (m metadata) convert() (metav1.ObjectMeta, error) {
	for _, refused := range [...]struct{ annotation, feature string }{
		{"kubeblocks.io/restore-from-backup", "backups"},
		{"ops.kubeblocks.io/dependent-on-successful-ops", "dependencies between requests"},
		{"operations.kubeblocks.io/dependent-on-successful-ops", "dependencies between requests"},
	} {
		if m.Annotations[refused.annotation] != "" {
			return metav1.ObjectMeta{}, notModelled("metadata.annotations."+refused.annotation, refused.feature)
		}
	}
	return metav1.ObjectMeta{Name: m.Name, GenerateName: m.GenerateName, Namespace: m.Namespace}, nil
}

// versionIn finds the version in the name of a ClusterVersion, such as ac-mysql-8.0.30-1.
var versionIn = regexp.MustCompile(`\d+\.\d+\.\d+`).FindString

type resources struct {
	Requests corev1.ResourceList `json:"requests"`
	Limits   corev1.ResourceList `json:"limits"`
}

func (r resources) convert() (converted corev1.ResourceRequirements) {
	if len(r.Requests) > 0 {
		converted.Requests = r.Requests
	}
	if len(r.Limits) > 0 {
		converted.Limits = r.Limits
	}
	return converted
}

// oneOf checks a field that may be left out.
func oneOf(path, value string, allowed ...string) error {
	if value != "" && !slices.Contains(allowed, value) {
		return fmt.Errorf("%s: got %q, want %s", path, value, strings.Join(allowed, " or "))
	}
	return nil
}
