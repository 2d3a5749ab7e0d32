package model

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Cluster is one database, made of components.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=.status.phase
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=.metadata.creationTimestamp
type Cluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ClusterSpec `json:"spec"`
	// +optional
	Status ClusterStatus `json:"status,omitzero"`
}

// ClusterList is a list of Clusters.
// +kubebuilder:object:root=true
type ClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Cluster `json:"items"`
}

// ClusterSpec is the database that the user wants.
// +kubebuilder:object:generate=true
type ClusterSpec struct {
	// Definition names the engine, such as "starrocks-ce". It may be empty when
	// every component has a definition of its own.
	Definition        string            `json:"definition,omitempty"`
	Topology          string            `json:"topology,omitempty"`
	TerminationPolicy TerminationPolicy `json:"terminationPolicy"`
	Components        []ComponentSpec   `json:"components"`
	// Recheck is any token. A new one makes a new generation, and so has the status worked out afresh.
	Recheck string `json:"recheck,omitempty"`
}

// TerminationPolicy says what deleting a Cluster removes.
type TerminationPolicy string

// The termination policies.
const (
	DoNotTerminate TerminationPolicy = "DoNotTerminate" // nothing: the deletion waits for another policy
	Halt           TerminationPolicy = "Halt"           // pods and Services; claims and the password stay
	Delete         TerminationPolicy = "Delete"         // everything
	WipeOut        TerminationPolicy = "WipeOut"        // as Delete, there being no backups
)

// A ComponentSpec is a set of like instances, each a pod with its claims.
// +kubebuilder:object:generate=true
type ComponentSpec struct {
	Name string `json:"name"`
	// Definition names the component's kind, such as "starrocks-be".
	Definition string `json:"definition,omitempty"`
	Version    string `json:"version,omitempty"`

	Replicas int32 `json:"replicas"`
	// OfflineInstances are names to skip when naming the replicas.
	OfflineInstances []string `json:"offlineInstances,omitempty"`
	// Stop removes the pods, and keeps the claims and the membership.
	Stop bool `json:"stop,omitempty"`

	// +optional
	Resources    corev1.ResourceRequirements `json:"resources,omitzero"`
	Volumes      []VolumeSpec                `json:"volumes,omitempty"`
	Env          []corev1.EnvVar             `json:"env,omitempty"`
	NodeSelector map[string]string           `json:"nodeSelector,omitempty"`
	Affinity     *corev1.Affinity            `json:"affinity,omitempty"`
	Tolerations  []corev1.Toleration         `json:"tolerations,omitempty"`
	// Parameters go into the database's configuration file. Changing them replaces every pod.
	Parameters map[string]string `json:"parameters,omitempty"`
	// Services are made beside the component's own.
	Services []ServiceSpec `json:"services,omitempty"`

	// Restart is any text. Changing it replaces every pod.
	Restart string `json:"restart,omitempty"`
	// Rebuilds maps instance names to any text. Changing an entry moves that
	// instance's data away and gives it empty volumes.
	Rebuilds map[string]string `json:"rebuilds,omitempty"`
	// Switchover moves the lead once for each new token.
	// +optional
	Switchover Handover `json:"switchover,omitzero"`
}

// A ServiceSpec asks for the Service CLUSTER-COMPONENT-NAME.
// +kubebuilder:object:generate=true
type ServiceSpec struct {
	Name string             `json:"name"`
	Type corev1.ServiceType `json:"type,omitempty"`
	// Role, if set, selects only the pods that have it.
	Role        string            `json:"role,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// A Handover says where the lead is to go. An empty field leaves that open.
type Handover struct {
	Token string `json:"token,omitempty"`
	From  string `json:"from,omitempty"`
	To    string `json:"to,omitempty"`
}

// A VolumeSpec gives each instance a ReadWriteOnce claim.
// +kubebuilder:object:generate=true
type VolumeSpec struct {
	Name string            `json:"name"`
	Size resource.Quantity `json:"size"`
	// StorageClass is empty for the default class.
	StorageClass string `json:"storageClass,omitempty"`
}

// ClusterStatus is what the operator last saw.
// +kubebuilder:object:generate=true
type ClusterStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	Phase              Phase `json:"phase,omitempty"`
	// ClusterID is the id that the database gave itself when it was founded.
	ClusterID string `json:"clusterID,omitempty"`
	// AcceptedSpec is the last spec that could be run, as JSON. The operator goes on with it after an edit that cannot.
	AcceptedSpec string             `json:"acceptedSpec,omitempty"`
	Components   []ComponentStatus  `json:"components,omitempty"`
	Conditions   []metav1.Condition `json:"conditions,omitempty"`
}

// ConditionReady is true of a Running Cluster. When false, its message says why.
const ConditionReady = "Ready"

// Phase sums up a Cluster or one of its components.
type Phase string

// The phases of a Cluster and of a component.
const (
	Creating Phase = "Creating"
	Running  Phase = "Running"
	Updating Phase = "Updating"
	Stopping Phase = "Stopping"
	Stopped  Phase = "Stopped"
	Starting Phase = "Starting"
	Deleting Phase = "Deleting"
	Abnormal Phase = "Abnormal" // no longer making progress, though some instance works
	Failed   Phase = "Failed"   // no longer making progress, and no instance works
)

// Stalled reports whether the operator has given up expecting progress.
func (p Phase) Stalled() bool { return p == Abnormal || p == Failed }

// Steady reports whether no change is under way.
func (p Phase) Steady() bool { return p == Running || p == Stopped || p.Stalled() }

// ComponentStatus is the state of one component.
// +kubebuilder:object:generate=true
type ComponentStatus struct {
	Name  string `json:"name"`
	Phase Phase  `json:"phase"`
	// Message says what the component is waiting for.
	Message string `json:"message,omitempty"`
	// AwaitsVolumes means that nothing is left to do but for volumes to grow.
	AwaitsVolumes bool `json:"awaitsVolumes,omitempty"`
	// LastProgressTime is when the change under way last moved forward.
	LastProgressTime *metav1.Time `json:"lastProgressTime,omitempty"`
	// Version is the one that new pods get. It trails the spec's while another component must change first.
	Version string `json:"version,omitempty"`
	// Exposed identifies the Services of the spec that were last made.
	Exposed string `json:"exposed,omitempty"`
	// Switchover is the token of the last one that was made.
	Switchover string           `json:"switchover,omitempty"`
	Instances  []InstanceStatus `json:"instances,omitempty"`
}

// InstanceStatus is the state of an instance that is wanted, or of which a pod,
// a claim or a membership is left.
type InstanceStatus struct {
	Name string `json:"name"`
	// Ready means that the pod is ready and the database counts it alive.
	Ready  bool `json:"ready"`
	Leader bool `json:"leader,omitempty"`
	// Newcomer means that the database has yet to count it alive for the first time.
	Newcomer bool `json:"newcomer,omitempty"`
	// Growing means that a volume is smaller than the spec asks.
	Growing bool `json:"growing,omitempty"`
	// Revision identifies the spec that the pod was made from. It is empty
	// while there is no pod.
	Revision string `json:"revision,omitempty"`
	// Version is the one that the pod runs.
	Version string `json:"version,omitempty"`
	// Rebuild is the entry of [ComponentSpec.Rebuilds] that its volumes were made under.
	Rebuild string `json:"rebuild,omitempty"`
	// Draining counts the shards that a leaving instance still holds.
	Draining int32 `json:"draining,omitempty"`
	// Message says why the instance is not ready.
	Message string `json:"message,omitempty"`
}

// Terminating reports whether the cluster is deleted, and its policy lets it go.
func (c *Cluster) Terminating() bool {
	return c.DeletionTimestamp != nil && c.Spec.TerminationPolicy != DoNotTerminate
}

// Message returns the cluster's own account of what is wrong, or of what it waits for.
func (s *ClusterStatus) Message() string {
	if ready := meta.FindStatusCondition(s.Conditions, ConditionReady); ready != nil {
		return ready.Message
	}
	return ""
}

// Component returns the named component, or nil.
func (s *ClusterSpec) Component(name string) *ComponentSpec {
	for i := range s.Components {
		if s.Components[i].Name == name {
			return &s.Components[i]
		}
	}
	return nil
}

// Component returns the named component's status, empty if it has none yet.
func (s *ClusterStatus) Component(name string) ComponentStatus {
	for _, c := range s.Components {
		if c.Name == name {
			return c
		}
	}
	return ComponentStatus{}
}

// Instance returns the named instance's status, and whether it is listed.
func (s ComponentStatus) Instance(name string) (InstanceStatus, bool) {
	// They are usually in the order of their ordinals, and there may be a thousand.
	if i, found := slices.BinarySearchFunc(s.Instances, name, func(in InstanceStatus, name string) int {
		return cmp.Or(cmp.Compare(len(in.Name), len(name)), cmp.Compare(in.Name, name))
	}); found {
		return s.Instances[i], true
	}
	for _, in := range s.Instances {
		if in.Name == name {
			return in, true
		}
	}
	return InstanceStatus{}, false
}

// Includes reports whether have has each request and limit of want, in the same amount.
func Includes(have, want corev1.ResourceRequirements) bool {
	includes := func(have, want corev1.ResourceList) bool {
		for name, amount := range want {
			if !amount.Equal(have[name]) {
				return false
			}
		}
		return true
	}
	return includes(have.Requests, want.Requests) && includes(have.Limits, want.Limits)
}
