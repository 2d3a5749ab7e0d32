package variants

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var groupVersion = schema.GroupVersion{Group: "grid.example.com", Version: "v1"}

func addToScheme(scheme *runtime.Scheme) {
	scheme.AddKnownTypeWithName(groupVersion.WithKind("Grid"), &grid{})
	scheme.AddKnownTypeWithName(groupVersion.WithKind("GridList"), &gridList{})
	metav1.AddToGroupVersion(scheme, groupVersion)
}

// A grid is a cluster of servers, called members. Its schema is in crd.yaml.
type grid struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   gridSpec   `json:"spec"`
	Status gridStatus `json:"status,omitzero"`
}

type gridSpec struct {
	Replicas           int32             `json:"replicas,omitempty"`
	Image              string            `json:"image"`
	LogLevel           string            `json:"logLevel,omitempty"`
	Settings           map[string]string `json:"settings,omitempty"`
	StorageGiB         int32             `json:"storageGiB,omitempty"`
	Resources          *resourcesSpec    `json:"resources,omitempty"`
	NodeSelector       map[string]string `json:"nodeSelector,omitempty"`
	ServiceAnnotations map[string]string `json:"serviceAnnotations,omitempty"`
	Metrics            *metricsSpec      `json:"metrics,omitempty"`
	// Paused stops every member, and keeps the data.
	Paused *bool `json:"paused,omitempty"`
}

type resourcesSpec struct {
	MilliCPU  int64 `json:"milliCPU,omitempty"`
	MemoryMiB int64 `json:"memoryMiB,omitempty"`
}

type metricsSpec struct {
	Enabled bool  `json:"enabled"`
	Port    int32 `json:"port,omitempty"`
}

type gridStatus struct {
	ObservedGeneration int64              `json:"observedGeneration,omitempty"`
	ReadyReplicas      int32              `json:"readyReplicas"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`

	// Only some variants fill these in.
	Phase       string      `json:"phase,omitempty"`
	LastChecked metav1.Time `json:"lastChecked,omitzero"`
	Passes      int64       `json:"passes,omitempty"`
}

type gridList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []grid `json:"items"`
}

func (g *grid) paused() bool { return g.Spec.Paused != nil && *g.Spec.Paused }

func (g *grid) wantsMetrics() bool { return g.Spec.Metrics != nil && g.Spec.Metrics.Enabled }

// size is how many members should run now.
func (g *grid) size() int32 {
	if g.paused() {
		return 0
	}
	return g.Spec.Replicas
}

// child returns the namespace and name of one of g's objects.
func (g *grid) child(suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: g.Namespace, Name: g.Name + suffix}
}

// labels returns those of one part of g, such as its members.
func (g *grid) labels(component string) map[string]string {
	return map[string]string{instanceLabel: g.Name, "app.kubernetes.io/component": component}
}

const (
	instanceLabel = "app.kubernetes.io/instance"
	// namespaceLabel is for objects that have no namespace of their own.
	namespaceLabel = "grid.example.com/namespace"
	member         = "member"
)

func (g *grid) clone() *grid {
	out := *g
	g.DeepCopyInto(&out.ObjectMeta)
	out.Spec.Settings = maps.Clone(g.Spec.Settings)
	out.Spec.Resources = clonePointer(g.Spec.Resources)
	out.Spec.NodeSelector = maps.Clone(g.Spec.NodeSelector)
	out.Spec.ServiceAnnotations = maps.Clone(g.Spec.ServiceAnnotations)
	out.Spec.Metrics = clonePointer(g.Spec.Metrics)
	out.Spec.Paused = clonePointer(g.Spec.Paused)
	out.Status.Conditions = slices.Clone(g.Status.Conditions)
	return &out
}

func (g *grid) DeepCopyObject() runtime.Object { return g.clone() }

func (l *gridList) DeepCopyObject() runtime.Object {
	out := &gridList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		out.Items = append(out.Items, *l.Items[i].clone())
	}
	return out
}

func clonePointer[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
