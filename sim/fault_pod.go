package sim

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/kubelet"
)

// CrashPod kills a pod's processes, and leaves the kubelet to restart them. To
// have the pod replaced, delete it instead.
func CrashPod(pod client.ObjectKey) Fault {
	return strike(pod, "crash", func(k *kubelet.Kubelet) bool { return k.Kill(pod, "") })
}

// OutOfMemory is [CrashPod] with the reason OOMKilled.
func OutOfMemory(pod client.ObjectKey) Fault {
	return strike(pod, "out of memory", func(k *kubelet.Kubelet) bool { return k.Kill(pod, "OOMKilled") })
}

// FailPod has the kubelet evict a pod, which stays behind in the phase Failed.
func FailPod(pod client.ObjectKey) Fault {
	return strike(pod, "fail", func(k *kubelet.Kubelet) bool { return k.Evict(pod) })
}

func strike(pod client.ObjectKey, what string, hit func(*kubelet.Kubelet) bool) Fault {
	return Fault{"Pod/" + pod.Name, what, func(w *World) (func(), error) {
		if !hit(w.kubelet) {
			return nil, ErrNoTarget
		}
		return nil, nil
	}}
}

// Hang has any pod of that name accept its clients' connections and commands, and never
// answer. Probes of its ports pass, and replication and heartbeats go on.
func Hang(pod client.ObjectKey) Fault { return afflict(pod, "hang", kubelet.NoAnswer) }

// DropDNS takes the DNS record from any pod of that name.
func DropDNS(pod client.ObjectKey) Fault { return afflict(pod, "DNS gap", kubelet.NoDNS) }

// BadImage keeps any pod of that name from pulling its images the next time that it starts a container.
func BadImage(pod client.ObjectKey) Fault { return afflict(pod, "bad image", kubelet.NoImage) }

// MissingImage marks an image that does not exist. A container whose image
// contains this text waits as under [BadImage], until its image is changed.
const MissingImage = kubelet.MissingImage

// FailMount keeps any pod of that name from mounting its claims the next time that it must.
func FailMount(pod client.ObjectKey) Fault { return afflict(pod, "mount failure", kubelet.NoMount) }

// Isolate cuts any pod of that name off from the other pods. Clients, the
// operator and its kubelet still reach it.
func Isolate(pod client.ObjectKey) Fault { return afflict(pod, "isolation", kubelet.NoPeers) }

// Lag has any pod of that name take 90 s longer to apply what it replicates.
func Lag(pod client.ObjectKey) Fault { return afflict(pod, "lag", kubelet.Lagging) }

// HangHooks keeps each postStart or preStop hook that a pod of that name begins
// from returning, even after it heals. Only a timeout or the grace period ends it.
func HangHooks(pod client.ObjectKey) Fault { return afflict(pod, "hanging hooks", kubelet.HookHangs) }

// FailHooks has those hooks fail.
func FailHooks(pod client.ObjectKey) Fault { return afflict(pod, "failing hooks", kubelet.HookFails) }

// SkipHooks has those hooks not run at all.
func SkipHooks(pod client.ObjectKey) Fault { return afflict(pod, "skipped hooks", kubelet.HookSkipped) }

// Unschedulable leaves no node with room for a pod of that name, the next time that it needs one.
func Unschedulable(pod client.ObjectKey) Fault {
	return Fault{"Pod/" + pod.Name, "lack of room", func(w *World) (func(), error) {
		if w.cluster.Nodes == nil {
			return nil, ErrNoTarget
		}
		return w.cluster.Crowd(pod), nil
	}}
}

func afflict(pod client.ObjectKey, what string, trouble kubelet.Trouble) Fault {
	return Fault{"Pod/" + pod.Name, what, func(w *World) (func(), error) { return w.kubelet.Afflict(pod, trouble), nil }}
}
