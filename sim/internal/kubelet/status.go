package kubelet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// report writes the pod's status, if it has changed.
func (w *worker) report() {
	if w.gone {
		return
	}
	w.pod = store.Edit(w.Store, w.pod, func(pod *corev1.Pod) {
		status := &pod.Status
		status.Phase, status.HostIP, status.PodIP = w.phase(), w.hostIP(), w.ip
		if w.ip != "" {
			status.PodIPs = []corev1.PodIP{{IP: w.ip}}
		}
		if w.evicted && w.ended {
			status.Phase, status.Reason, status.Message = corev1.PodFailed, "Evicted", "The node was low on resource: memory."
		}
		if status.StartTime == nil {
			status.StartTime = new(store.Now())
		}
		status.InitContainerStatuses, status.ContainerStatuses = nil, nil
		var uninitialized, unready []string
		for _, c := range w.containers {
			if c.init {
				status.InitContainerStatuses = append(status.InitContainerStatuses, c.status)
			} else {
				status.ContainerStatuses = append(status.ContainerStatuses, c.status)
			}
			if c.init && !c.initDone {
				uninitialized = append(uninitialized, c.spec.Name)
			}
			if (!c.init || c.sidecar()) && !c.status.Ready {
				unready = append(unready, c.spec.Name)
			}
		}
		store.SetCondition(status, corev1.PodScheduled, true, "", "")
		store.SetCondition(status, corev1.PodReadyToStartContainers, w.ip != "" && !w.ended, "", "")
		store.SetCondition(status, corev1.PodInitialized, uninitialized == nil, "ContainersNotInitialized", "containers with incomplete status: ["+strings.Join(uninitialized, " ")+"]")
		reason, message := "ContainersNotReady", "containers with unready status: ["+strings.Join(unready, " ")+"]"
		store.SetCondition(status, corev1.ContainersReady, unready == nil, reason, message)
		gated := slices.ContainsFunc(pod.Spec.ReadinessGates, func(g corev1.PodReadinessGate) bool { return !store.Holds(status, g.ConditionType) })
		if unready == nil {
			reason, message = "ReadinessGatesNotReady", ""
		}
		store.SetCondition(status, corev1.PodReady, unready == nil && !gated, reason, message)
	})
}

// phase follows the kubelet's getPhase: a pod whose containers crash stays Running.
func (w *worker) phase() corev1.PodPhase {
	phase := corev1.PodRunning
	if w.ended {
		phase = corev1.PodSucceeded
	}
	for _, c := range w.containers {
		switch exit := c.status.State.Terminated; {
		case w.ended && (exit == nil || exit.ExitCode != 0):
			return corev1.PodFailed
		case !w.ended && (c.init && !c.initDone || c.status.State.Waiting != nil && c.exits == 0):
			return corev1.PodPending
		}
	}
	return phase
}

func (w *worker) hostIP() string {
	if node := store.Find[*corev1.Node](w.Store, "", w.pod.Spec.NodeName); node != nil && len(node.Status.Addresses) > 0 {
		return node.Status.Addresses[0].Address
	}
	return ""
}

// Row returns a pod as kubectl get prints it.
func Row(pod *corev1.Pod) model.Pod {
	row := model.Pod{
		Namespace: pod.Namespace, Name: pod.Name, Node: pod.Spec.NodeName, Role: pod.Labels[model.LabelRole],
		Containers: len(pod.Spec.Containers), Status: cmp.Or(pod.Status.Reason, string(pod.Status.Phase)),
	}
	for _, c := range slices.Backward(pod.Status.ContainerStatuses) {
		row.Restarts += int(c.RestartCount)
		if row.Status = cmp.Or(pod.Status.Reason, stateReason(c.State), row.Status); c.Ready {
			row.Ready++
		}
	}
	if !store.Holds(&pod.Status, corev1.PodInitialized) {
		for i, c := range pod.Status.InitContainerStatuses {
			if c.Ready {
				continue
			}
			if row.Status = "Init:" + stateReason(c.State); row.Status == "Init:" || row.Status == "Init:PodInitializing" {
				row.Status = fmt.Sprintf("Init:%d/%d", i, len(pod.Spec.InitContainers))
			}
			break
		}
	}
	if pod.DeletionTimestamp != nil && !store.Finished(pod) {
		row.Status = "Terminating"
	}
	return row
}

func stateReason(state corev1.ContainerState) string {
	switch {
	case state.Waiting != nil:
		return state.Waiting.Reason
	case state.Terminated != nil:
		return state.Terminated.Reason
	}
	return ""
}
