package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// mountPatience is how long volumes may take before their events are worth a call.
const mountPatience = 30 * time.Second

// diagnose looks for the causes that a pod's own status hides: on a dead node it
// still says Running, and a stuck volume shows only in events. It is for status
// alone, so what cannot be read is left out.
func (p *pass) diagnose(ctx context.Context) {
	for _, c := range p.components {
		for _, in := range c.instances {
			if in.pod != nil && in.pod.Spec.NodeName != "" && !in.up() {
				sandbox := in.condition(corev1.PodReadyToStartContainers)
				mounting := sandbox.Status == corev1.ConditionFalse && time.Since(sandbox.LastTransitionTime.Time) >= mountPatience
				if in.trouble = p.nodeTrouble(ctx, in.pod); in.trouble == "" && mounting {
					in.trouble = p.volumeTrouble(ctx, in.pod)
				}
			}
		}
	}
}

// node returns the node of a pod, or an empty one if that cannot be read. It must not be changed.
func (p *pass) node(ctx context.Context, pod *corev1.Pod) *corev1.Node {
	node := new(corev1.Node)
	_ = p.Client.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, node, client.UnsafeDisableDeepCopy)
	return node
}

func (p *pass) nodeTrouble(ctx context.Context, pod *corev1.Pod) string {
	node := p.node(ctx, pod)
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue {
			return "is on node " + node.Name + ", which is not ready: " + c.Message
		}
	}
	return ""
}

func (p *pass) volumeTrouble(ctx context.Context, pod *corev1.Pod) (trouble string) {
	var events corev1.EventList
	if p.live().List(ctx, &events, client.InNamespace(pod.Namespace), client.MatchingFields{"involvedObject.uid": string(pod.UID)}) != nil {
		return ""
	}
	var latest time.Time
	for _, e := range events.Items {
		if (e.Reason == "FailedMount" || e.Reason == "FailedAttachVolume") && !e.LastTimestamp.Time.Before(latest) {
			trouble, latest = "waits for its volumes: "+e.Message, e.LastTimestamp.Time
		}
	}
	return trouble
}

func (p *pass) whyNotReady(in *instance) string {
	switch blocked := in.blocked(); {
	case blocked != "":
		return blocked
	case in.pod != nil && in.pod.DeletionTimestamp != nil:
		return "is terminating"
	case in.pod != nil && !in.up():
		return "is starting"
	case p.unreachable != nil:
		return fmt.Sprintf("waits for the database: %v", p.unreachable)
	case in.pod == nil:
		return "has no pod"
	case !in.joined():
		return "is not a full member of the database"
	}
	return "is not alive: " + cmp.Or(in.member.Problem, "no heartbeat yet")
}

// blocked returns what Kubernetes says is keeping the pod from running, if anything.
func (in *instance) blocked() string {
	if in.pod == nil || in.trouble != "" {
		return in.trouble
	}
	if c := in.condition(corev1.PodScheduled); c.Status == corev1.ConditionFalse {
		return "is " + c.Reason + ": " + c.Message
	}
	for _, c := range slices.Concat(in.pod.Status.InitContainerStatuses, in.pod.Status.ContainerStatuses) {
		if waiting := c.State.Waiting; waiting != nil && waiting.Message != "" {
			return "is in " + waiting.Reason + ": " + waiting.Message
		}
	}
	return ""
}
