package fidelity

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A viewer says what is compared of each object. It is shown a stage's changes in order.
type viewer struct {
	namespace string
	claims    map[string]string // by volume, whose name holds a UID
	revisions []string          // numbered, since their hashes differ
}

var (
	// The simulator has neither preemption nor resource claims, and so says nothing of them.
	postFilter = regexp.MustCompile(`\. (no new claims to deallocate|preemption:|not found$).*`)
	volumeName = regexp.MustCompile(`pvc-[-0-9a-f]{36}`)
)

// view returns a state, whose changes are ordered, and details, which count only
// at the end of a step. The name is empty if the object is not the stage's.
func (v *viewer) view(obj client.Object) (kind, name, state, details string) {
	name = obj.GetName()
	var words []string
	switch obj := obj.(type) {
	case *corev1.Pod:
		kind = "pod"
		words, details = v.pod(obj)
	case *appsv1.StatefulSet:
		s := obj.Status
		kind, details = "set", fmt.Sprintf("%d replicas, %d ready, %d available, %d at the current %s, %d at the update %s, generation %d of %d", s.Replicas, s.ReadyReplicas,
			s.AvailableReplicas, s.CurrentReplicas, v.revision(s.CurrentRevision), s.UpdatedReplicas, v.revision(s.UpdateRevision), s.ObservedGeneration, obj.Generation)
	case *policyv1.PodDisruptionBudget:
		s := obj.Status
		kind, details = "budget", fmt.Sprintf("%d expected, %d desired, %d healthy, %d allowed", s.ExpectedPods, s.DesiredHealthy, s.CurrentHealthy, s.DisruptionsAllowed)
		for _, c := range s.Conditions {
			details += fmt.Sprintf(", %s=%s %s", c.Type, c.Status, c.Reason)
		}
	case *corev1.ConfigMap:
		if kind, words = "map", []string{fmt.Sprintf("%d owners", len(obj.OwnerReferences))}; name == "kube-root-ca.crt" {
			name = ""
		}
	case *corev1.PersistentVolumeClaim:
		kind, words = "claim", []string{string(obj.Status.Phase)}
	case *corev1.PersistentVolume:
		if ref := obj.Spec.ClaimRef; ref != nil && ref.Namespace == v.namespace {
			v.claims[name] = ref.Name
		}
		kind, name, words = "volume", v.claims[name], []string{string(obj.Status.Phase)}
	case *storagev1.VolumeAttachment:
		kind, name, words = "attachment", v.ours(obj.Spec.NodeName), []string{fmt.Sprint("attached=", obj.Status.Attached)}
		if name != "" {
			name = v.claims[*obj.Spec.Source.PersistentVolumeName] + " to " + name
		}
	case *corev1.Node:
		kind, name = "node", v.ours(name)
		words, details = viewNode(obj)
	case *corev1.Event:
		kind, name, details = "event", obj.Reason+" of "+obj.InvolvedObject.Name, volumeName.ReplaceAllString(obj.Message, "<volume>")
		if obj.Reason != "FailedAttachVolume" && obj.Reason != "NodeNotReady" {
			name = ""
		}
	}
	if obj.GetDeletionTimestamp() != nil && kind != "pod" {
		words = append(words, "terminating")
	}
	return kind, name, strings.Join(words, ", "), details
}

func (v *viewer) ours(node string) string {
	if strings.HasPrefix(node, v.namespace+"-node-") {
		return node
	}
	return ""
}

func (v *viewer) revision(name string) string {
	if name != "" && !slices.Contains(v.revisions, name) {
		v.revisions = append(v.revisions, name)
	}
	return fmt.Sprint("revision ", slices.Index(v.revisions, name)+1)
}

// pod leaves out the states between scheduled and ready, and between terminating and gone: they are the kubelet's.
func (v *viewer) pod(pod *corev1.Pod) (words []string, details string) {
	state, details := "not ready", string(pod.Status.Phase)
	words = []string{pod.Spec.Containers[0].Image}
	if len(pod.Spec.ReadinessGates) > 0 {
		words[0] += " (never ready)"
	}
	for _, c := range pod.Status.Conditions {
		switch holds := c.Status == corev1.ConditionTrue; {
		case c.Type == corev1.PodReady && holds:
			state = "ready"
		case c.Type == corev1.ContainersReady && holds:
			details += ", containers ready"
		case c.Type == corev1.DisruptionTarget && holds:
			words = append(words, c.Reason)
		case c.Type == corev1.PodScheduled && !holds:
			details += ", " + c.Reason + ": " + postFilter.ReplaceAllString(c.Message, ".")
		}
	}
	switch {
	case pod.DeletionTimestamp != nil:
		state = "terminating"
	case pod.Spec.NodeName == "":
		state = "unscheduled"
	}
	return append(words, state), details
}

func viewNode(node *corev1.Node) (words []string, details string) {
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady {
			words = append(words, "Ready="+string(c.Status), c.Reason)
		}
	}
	var taints []string
	for _, taint := range node.Spec.Taints {
		taints = append(taints, taint.ToString())
	}
	slices.Sort(taints)
	return words, strings.Join(taints, ", ")
}
