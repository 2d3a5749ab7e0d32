package kubeblocks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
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
	} {
		if m.Annotations[refused.annotation] != "" {
			return metav1.ObjectMeta{}, notModelled("metadata.annotations."+refused.annotation, refused.feature)
		}
	}
	return metav1.ObjectMeta{Name: m.Name, GenerateName: m.GenerateName, Namespace: cmp.Or(m.Namespace, metav1.NamespaceDefault)}, nil
}

// versionIn finds the version in the name of a ClusterVersion, such as ac-mysql-8.0.30-1.
var versionIn = regexp.MustCompile(`\d+\.\d+\.\d+`).FindString

// resources leaves its quantities unparsed, so that a bad one can be named by its path.
type resources struct {
	Requests map[corev1.ResourceName]json.RawMessage `json:"requests"`
	Limits   map[corev1.ResourceName]json.RawMessage `json:"limits"`
}

func (r resources) convert(path string) (converted corev1.ResourceRequirements, err error) {
	if converted.Requests, err = quantities(path+".requests", r.Requests); err == nil {
		converted.Limits, err = quantities(path+".limits", r.Limits)
	}
	return converted, err
}

func quantities(path string, raw map[corev1.ResourceName]json.RawMessage) (list corev1.ResourceList, err error) {
	for _, name := range slices.Sorted(maps.Keys(raw)) {
		var q resource.Quantity
		if q.UnmarshalJSON(raw[name]) != nil {
			return nil, fmt.Errorf("%s.%s: %s is not a quantity such as 2, 500m or 8Gi", path, name, raw[name])
		}
		if string(raw[name]) == "null" {
			continue
		}
		if list == nil {
			list = corev1.ResourceList{}
		}
		list[name] = q
	}
	return list, nil
}
