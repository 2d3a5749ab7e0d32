package model

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// An OpsRequest asks for one operation on a Cluster.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Type,type=string,JSONPath=.spec.type
// +kubebuilder:printcolumn:name=Cluster,type=string,JSONPath=.spec.cluster
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=.status.phase
// +kubebuilder:printcolumn:name=Progress,type=string,JSONPath=.status.progress
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=.metadata.creationTimestamp
type OpsRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec OpsRequestSpec `json:"spec"`
	// +optional
	Status OpsRequestStatus `json:"status,omitzero"`
}

// OpsRequestList is a list of OpsRequests.
// +kubebuilder:object:root=true
type OpsRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OpsRequest `json:"items"`
}

// OpsType is the kind of an operation.
type OpsType string

// The operations.
const (
	HorizontalScaling OpsType = "HorizontalScaling"
	VerticalScaling   OpsType = "VerticalScaling"
	Restart           OpsType = "Restart"
	Stop              OpsType = "Stop"
	Start             OpsType = "Start"
	RebuildInstance   OpsType = "RebuildInstance"
	Switchover        OpsType = "Switchover"
	VolumeExpansion   OpsType = "VolumeExpansion"
	Upgrade           OpsType = "Upgrade"
	Reconfiguring     OpsType = "Reconfiguring"
	Expose            OpsType = "Expose"
)

// Reversible reports whether a request of this type can be cancelled once it has begun.
func (t OpsType) Reversible() bool { return t == HorizontalScaling || t == VerticalScaling }

// OpsRequestSpec is the operation that the user wants.
// +kubebuilder:object:generate=true
type OpsRequestSpec struct {
	Cluster string  `json:"cluster,omitempty"`
	Type    OpsType `json:"type"`
	// Force starts the request at once, whatever is queued and whatever the
	// Cluster's phase. It never skips a check that protects data or quorum.
	Force bool `json:"force,omitempty"`
	// PreconditionDeadlineSeconds bounds the wait for a steady Cluster, counted
	// from the head of the queue. Zero waits for as long as the Cluster makes progress.
	PreconditionDeadlineSeconds int32 `json:"preconditionDeadlineSeconds,omitempty"`
	// TimeoutSeconds, if set, aborts the request so long after its start. Its edit stays.
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`
	// Cancel ends a request that has not begun, and undoes a scaling that has.
	Cancel bool `json:"cancel,omitempty"`
	// Version is where an Upgrade that names no component takes them all.
	Version string `json:"version,omitempty"`
	// Components says what to do to which component. Stop, Start and Upgrade may
	// leave it empty to mean all.
	Components []ComponentOps `json:"components,omitempty"`
}

// ComponentOps is one component's part in a request. Each field belongs to one type.
// +kubebuilder:object:generate=true
type ComponentOps struct {
	Name string `json:"name"`

	// Replicas is the count that HorizontalScaling ends at. It excludes ScaleOut and ScaleIn.
	Replicas *int32 `json:"replicas,omitempty"`
	// ScaleOut adds instances. Those that it names must be offline.
	ScaleOut *Scale `json:"scaleOut,omitempty"`
	// ScaleIn removes instances. Those that it names go offline.
	ScaleIn *Scale `json:"scaleIn,omitempty"`

	// Resources are the requests and limits that VerticalScaling sets. Those
	// that it does not mention stay.
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`

	// Instances are those that RebuildInstance rebuilds.
	Instances []string `json:"instances,omitempty"`
	// InPlace keeps their names. Otherwise new instances take over and these go offline.
	InPlace bool `json:"inPlace,omitempty"`

	// From is the instance that Switchover takes the lead from, and To the one
	// that gets it. They default to the leader, and to any other.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`

	// Volumes are the sizes that VolumeExpansion sets, by the volume's name.
	Volumes corev1.ResourceList `json:"volumes,omitempty"`

	// Version is the one that Upgrade sets.
	Version string `json:"version,omitempty"`

	// Parameters are those that Reconfiguring sets. An empty value removes one.
	Parameters map[string]string `json:"parameters,omitempty"`

	// Services are those that Expose makes or, with Disable, removes.
	Services []ServiceSpec `json:"services,omitempty"`
	Disable  bool          `json:"disable,omitempty"`
}

// A Scale is a relative change in the number of instances.
// +kubebuilder:object:generate=true
type Scale struct {
	// By is the size of the change, named instances included. Zero means just those.
	By        int32    `json:"by,omitempty"`
	Instances []string `json:"instances,omitempty"`
}

// Count returns the number of instances that s adds or removes. It is zero for nil.
func (s *Scale) Count() int32 {
	if s == nil {
		return 0
	}
	return max(s.By, int32(len(s.Instances)))
}

// Names returns the instances that s names. It is empty for nil.
func (s *Scale) Names() []string {
	if s == nil {
		return nil
	}
	return s.Instances
}

// Targets returns the request's components, with an empty list read as all of c's.
func (s *OpsRequestSpec) Targets(c *Cluster) []ComponentOps {
	if len(s.Components) > 0 {
		return s.Components
	}
	all := make([]ComponentOps, len(c.Spec.Components))
	for i := range all {
		all[i] = ComponentOps{Name: c.Spec.Components[i].Name, Version: s.Version}
	}
	return all
}

// OpsPhase is the stage that a request has reached.
type OpsPhase string

// The phases of a request, spelled as KubeBlocks spells them.
const (
	OpsPending  OpsPhase = "Pending"  // queued, or waiting for a steady Cluster
	OpsCreating OpsPhase = "Creating" // accepted, and about to edit the Cluster
	OpsRunning  OpsPhase = "Running"
	OpsSucceed  OpsPhase = "Succeed"
	OpsFailed   OpsPhase = "Failed"
	OpsAborted  OpsPhase = "Aborted" // a later change undid it, or its time ran out

	OpsCancelling OpsPhase = "Cancelling" // its edit is being undone
	OpsCancelled  OpsPhase = "Cancelled"
)

// Ended reports whether the phase is final.
func (p OpsPhase) Ended() bool {
	return p == OpsSucceed || p == OpsFailed || p == OpsAborted || p == OpsCancelled
}

// The conditions of a request.
const (
	ConditionAccepted  = "Accepted"
	ConditionSucceeded = "Succeeded"
)

// OpsRequestStatus is how far a request has come.
// +kubebuilder:object:generate=true
type OpsRequestStatus struct {
	Phase OpsPhase `json:"phase,omitempty"`
	// Message says what the request is waiting for, or why it did not succeed.
	Message string `json:"message,omitempty"`
	// Progress is "done/expected", in tasks.
	Progress string `json:"progress,omitempty"`
	Tasks    []Task `json:"tasks,omitempty"`
	// Previous has the size of each component of a scaling before its edit, for Cancel.
	Previous []Size `json:"previous,omitempty"`

	// QueuePosition orders the open requests of a Cluster. Creation times cannot: they are whole seconds.
	QueuePosition int64 `json:"queuePosition,omitempty"`
	// QueueEndTime is when the request reached the head of the queue.
	QueueEndTime   *metav1.Time       `json:"queueEndTime,omitempty"`
	StartTime      *metav1.Time       `json:"startTime,omitempty"`
	CompletionTime *metav1.Time       `json:"completionTime,omitempty"`
	Conditions     []metav1.Condition `json:"conditions,omitempty"`
}

// A Size is the part of a [ComponentSpec] that scaling changes.
// +kubebuilder:object:generate=true
type Size struct {
	Component        string   `json:"component"`
	Replicas         int32    `json:"replicas"`
	OfflineInstances []string `json:"offlineInstances,omitempty"`
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`
}

// A Task is what a request does to one instance.
type Task struct {
	Component string `json:"component"`
	Instance  string `json:"instance"`
	Action    Action `json:"action"`
	Done      bool   `json:"done,omitempty"`
}

// Action is the kind of a [Task].
type Action string

// The actions.
const (
	ActionAdd        Action = "Add"
	ActionRemove     Action = "Remove"
	ActionUpdate     Action = "Update"
	ActionRebuild    Action = "Rebuild"
	ActionSwitchover Action = "Switchover"
	ActionExpand     Action = "Expand"
	ActionExpose     Action = "Expose" // its Instance is a Service
	ActionStop       Action = "Stop"
	ActionStart      Action = "Start"
)
