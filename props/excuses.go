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
// have seen has struck one of the pods. It counts the excuse.
func (j *judge) unnoticed(invariant string, pods []string) bool {
	j.noteHidden()
	// The window does not run while the operator is blind.
	since := j.world.Elapsed() - window
	for _, f := range slices.Backward(j.faults) {
		if f.blinds && f.until >= since {
			since = min(since, f.from-window)
		}
	}
	for _, f := range slices.Backward(j.faults) {
		struck := slices.ContainsFunc(f.pods, func(pod string) bool { return slices.Contains(pods, pod) })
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
			case f.blocks != nil && f.pods[0] == name && f.blocks(pod):
				all = append(all, blockage{name, f.name, f.cause})
			}
		}
	}
	return all
}

func always(*corev1.Pod) bool { return true }

func pulling(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
		return c.State.Waiting != nil && c.State.Waiting.Reason == "ImagePullBackOff"
	})
}

func mounting(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReadyToStartContainers && c.Status == corev1.ConditionFalse
	})
}

func (b blockage) explainedBy(message string) bool {
	return names(message, b.pod) && strings.Contains(strings.ToLower(message), b.cause)
}

// unexplained returns the blockage of a pod that is in trouble, if status gives none of that pod's causes.
func (j *judge) unexplained() (blockage, bool) {
	blocked := j.blockages()
	for _, d := range j.disagreements() {
		own := slices.DeleteFunc(slices.Clone(blocked), func(b blockage) bool { return b.pod != d.instance })
		status, _ := j.cluster.Status.Component(j.componentOf(d.instance)).Instance(d.instance)
		said := append(strings.Split(j.readiness(), "; "), d.instance+" "+status.Message)
		if len(own) > 0 && !slices.ContainsFunc(own, func(b blockage) bool { return slices.ContainsFunc(said, b.explainedBy) }) {
			return own[0], true
		}
	}
	return blockage{}, false
}

// blamed returns the fault behind a blockage that the message names with its cause, or "".
func (j *judge) blamed(message string) string {
	for _, b := range j.blockages() {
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

// delayed returns the longest of the faults that held a request up, if they have
// lately taken up minutes and its message names an instance that has yet to recover.
func (j *judge) delayed(r *request) (longest string) {
	now := j.world.Elapsed()
	var total, most time.Duration
	for _, f := range j.faults {
		lasted := max(0, min(f.until, now)-max(f.from, now-3*aftermath))
		if total += lasted; lasted > most {
			longest, most = f.name, lasted
		}
	}
	if total < aftermath || !slices.ContainsFunc(j.disagreements(), func(d disagreement) bool { return names(r.Status.Message, d.instance) }) {
		return ""
	}
	return longest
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
