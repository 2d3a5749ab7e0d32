package props

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
)

// A blockage is something outside the operator's power that keeps a pod from
// working, and a word by which a message would give that cause. It has no pod
// if no operator could tell which, or if it holds back the whole cluster.
type blockage struct {
	pod, fault, cause string
	component         string // empty for the whole cluster
}

// unsafeSpec stands in for the fault of a blockage that is none: the user has asked for too few instances to hold the data.
const unsafeSpec = "unsafe spec"

func (j *judge) blockages() (all []blockage) {
	for _, name := range slices.Sorted(maps.Keys(j.pods)) {
		pod, component := j.pods[name], j.componentOf(name)
		if j.homeless(pod) {
			all = append(all, blockage{name, "unschedulable", "unschedulable", component})
		}
		for _, f := range j.faults {
			switch {
			case f.until <= j.world.Elapsed():
			case f.has(silences) && pod.Spec.NodeName == f.node:
				all = append(all, blockage{name, f.name, f.node, component})
			case f.blocks != nil && f.pods[0] == name && f.blocks(pod):
				all = append(all, blockage{name, f.name, f.cause, component})
			case f.has(severs) && f.pods[0] == name:
				all = append(all, blockage{"", f.name, f.cause, component})
			}
		}
	}
	if fault := cmp.Or(j.ruin(), j.lostClaim()); fault != "" {
		all = append(all, blockage{fault: fault})
	}
	for _, spec := range j.specs() {
		if j.tooSmall(spec) {
			all = append(all, blockage{fault: unsafeSpec, component: spec.Name})
		}
	}
	return all
}

func (j *judge) tooSmall(spec model.ComponentSpec) bool {
	return int(spec.Replicas) < j.minSize(spec.Name)
}

// hooked reports whether the pod may be waiting for a postStart hook.
func hooked(pod *corev1.Pod) bool {
	return !podReady(pod) && slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Lifecycle != nil && c.Lifecycle.PostStart != nil })
}

func always(*corev1.Pod) bool { return true }

func pulling(pod *corev1.Pod) bool {
	return slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), func(c corev1.ContainerStatus) bool {
		return c.State.Waiting != nil && c.State.Waiting.Reason == "ImagePullBackOff"
	})
}

func mounting(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReadyToStartContainers && c.Status == corev1.ConditionFalse
	})
}

func (b blockage) explainedBy(message string) bool {
	return message != "" && (b.pod == "" || names(message, b.pod)) && strings.Contains(strings.ToLower(message), b.cause)
}

// unexplained returns the blockage of a pod that is in trouble, if status gives none of that pod's causes.
func (j *judge) unexplained() (blockage, bool) {
	blocked := j.blockages()
	for _, d := range j.disagreements() {
		own := slices.DeleteFunc(slices.Clone(blocked), func(b blockage) bool { return b.pod != d.instance })
		status, _ := j.cluster.Status.Component(j.componentOf(d.instance)).Instance(d.instance)
		said := append(strings.Split(j.cluster.Status.Message(), "; "), d.instance+" "+status.Message)
		if len(own) > 0 && !slices.ContainsFunc(own, func(b blockage) bool { return slices.ContainsFunc(said, b.explainedBy) }) {
			return own[0], true
		}
	}
	return blockage{}, false
}

// holds reports whether trouble in one component can hold another back. All depend on the journal's.
func (j *judge) holds(troubled, other string) bool {
	return troubled == "" || other == "" || troubled == other || troubled == cmp.Or(j.journal(), troubled)
}

// blockagesOf returns those that can hold a component back.
func (j *judge) blockagesOf(component string) []blockage {
	return slices.DeleteFunc(j.blockages(), func(b blockage) bool { return !j.holds(b.component, component) })
}

// blamed returns the fault behind a blockage of the component that the message names with its cause, or "".
func (j *judge) blamed(component, message string) string {
	for _, b := range j.blockagesOf(component) {
		if b.explainedBy(message) {
			return b.fault
		}
	}
	return ""
}

// names reports whether a message has the pod's name, and not just a longer ordinal's.
func names(message, pod string) bool {
	return slices.ContainsFunc(strings.Split(message, pod)[1:], func(rest string) bool { return rest == "" || rest[0] < '0' || rest[0] > '9' })
}

// unschedulable returns a pod that no node has room for, or nil.
func (j *judge) unschedulable() *corev1.Pod {
	for _, name := range slices.Sorted(maps.Keys(j.pods)) {
		if j.homeless(j.pods[name]) {
			return j.pods[name]
		}
	}
	return nil
}

// homeless is false of a pod that asks for what the spec no longer does, which is the operator's to replace.
func (j *judge) homeless(pod *corev1.Pod) bool {
	spec := j.specOf(pod.Name)
	return whyUnschedulable(pod) != "" && (spec == nil || sizedAs(pod, spec.Resources))
}

// whyUnschedulable is empty for a pod that only lacks its claim, which is the operator's to mend.
func whyUnschedulable(pod *corev1.Pod) string {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && !strings.Contains(c.Message, "persistentvolumeclaim ") {
			return c.Message
		}
	}
	return ""
}

// stunted returns the fault that keeps a volume from growing, if an expansion gives it as its cause. It excuses nothing else.
func (j *judge) stunted(r *request) string {
	for _, f := range j.faults {
		if r.Spec.Type == model.VolumeExpansion && f.has(stunts) && f.until > j.world.Elapsed() && strings.Contains(r.Status.Message, f.cause) &&
			slices.ContainsFunc(j.instances(), func(name string) bool { return j.pods[name] != nil && j.undersized(name) != "" }) {
			return f.name
		}
	}
	return ""
}
