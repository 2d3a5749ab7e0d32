package props

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// window is how long a fault may go unnoticed: a dead member reads alive for
	// up to 20 s, and the operator needs a poll after that.
	window, poll = 30 * time.Second, 10 * time.Second
	// aftermath is how long a fault may hold a pod back once it has healed: the kubelet's longest back-off.
	aftermath = 5 * time.Minute
)

func (j *judge) excuse(invariant, fault string) { j.count("excuse " + invariant + " by " + fault) }

// unnoticed reports whether a fault that the operator cannot be expected to
// have seen has struck one of the pods, or any if none is named. It counts the excuse.
func (j *judge) unnoticed(invariant string, pods ...string) bool {
	j.noteHidden()
	// The window does not run while the operator is blind.
	since := j.world.Elapsed() - window
	for _, f := range slices.Backward(j.faults) {
		if f.blinds && f.until >= since {
			since = min(since, f.from-window)
		}
	}
	for _, f := range slices.Backward(j.faults) {
		struck := slices.ContainsFunc(f.pods, func(pod string) bool { return len(pods) == 0 || slices.Contains(pods, pod) })
		if f.sudden && struck && max(f.from, f.hidden+poll-window) >= since {
			j.excuse(invariant, f.name)
			return true
		}
	}
	return false
}

// noteHidden finds the stopped nodes with a member that both Kubernetes and the
// database still call healthy. With no leader to miss heartbeats, that outlasts the window.
func (j *judge) noteHidden() {
	for i, f := range j.faults {
		if f.name == "stop-node" && f.until > j.world.Elapsed() && slices.ContainsFunc(f.pods, func(name string) bool {
			return j.pods[name] != nil && podReady(j.pods[name]) && j.pods[name].Spec.NodeName == f.node && j.database.Member(name).Alive
		}) {
			j.faults[i].hidden = j.world.Elapsed()
		}
	}
}

// A blockage is a pod that something outside the operator's power keeps from
// working, and a word by which a message would give that cause.
type blockage struct{ pod, fault, cause string }

func (j *judge) blockages() (all []blockage) {
	for _, name := range slices.Sorted(maps.Keys(j.pods)) {
		pod := j.pods[name]
		if whyUnschedulable(pod) != "" {
			all = append(all, blockage{name, "unschedulable", "unschedulable"})
		}
		for _, f := range j.faults {
			switch {
			case f.until <= j.world.Elapsed():
			case f.name == "stop-node" && pod.Spec.NodeName == f.node:
				all = append(all, blockage{name, f.name, f.node})
			case f.blocks != nil && f.pods[0] == name && (f.sudden || !podReady(pod)):
				all = append(all, blockage{name, f.name, *f.blocks})
			}
		}
	}
	return all
}

// blamed returns the fault behind a blockage that the message names with its cause, or "".
func (j *judge) blamed(message string) string {
	for _, b := range j.blockages() {
		if names(message, b.pod) && strings.Contains(strings.ToLower(message), b.cause) {
			return b.fault
		}
	}
	return ""
}

// names reports whether a message has the pod's name, and not just a longer ordinal's.
func names(message, pod string) bool {
	return slices.ContainsFunc(strings.Split(message, pod)[1:], func(rest string) bool { return rest == "" || rest[0] < '0' || rest[0] > '9' })
}

// delayed returns a lasting fault that held a request up, if its message names
// an instance that has yet to recover. A fault that is over at once is no reason to fail.
func (j *judge) delayed(r *request) string {
	if !slices.ContainsFunc(j.disagreements(), func(d disagreement) bool { return names(r.Status.Message, d.instance) }) {
		return ""
	}
	for _, f := range slices.Backward(j.faults) {
		if f.until > f.from && f.until >= j.world.Elapsed()-aftermath {
			return f.name
		}
	}
	return ""
}

// unschedulable returns a pod that no node has room for, or nil.
func (j *judge) unschedulable() *corev1.Pod {
	for _, name := range slices.Sorted(maps.Keys(j.pods)) {
		if whyUnschedulable(j.pods[name]) != "" {
			return j.pods[name]
		}
	}
	return nil
}

func whyUnschedulable(pod *corev1.Pod) string {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return c.Message
		}
	}
	return ""
}
