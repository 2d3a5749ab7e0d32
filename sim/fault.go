package sim

import (
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/kubelet"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// A Fault is something that can go wrong in a world. [World.Inject] makes it happen.
type Fault struct {
	subject, what string
	// begin returns a nil heal if the fault is over at once.
	begin func(*World) (heal func(), err error)
}

// ErrNoTarget is [World.Inject]'s answer when there is nothing for the fault to strike.
var ErrNoTarget = errors.New("nothing to strike")

// Inject begins a fault. One that lasts heals after d or, if d is zero, at [World.Heal].
func (w *World) Inject(f Fault, d time.Duration) (err error) {
	if f.begin == nil {
		return errors.New("the zero Fault is none; make one with a function such as sim.StopNode")
	}
	w.loop.Do(user, func() {
		var undo func()
		if undo, err = f.begin(w); err != nil {
			err = fmt.Errorf("%s %s: %w", f.what, f.subject, err)
			return
		}
		if w.loop.RecordChange(loop.Entry{Verb: VerbFault, Subject: f.subject, Detail: f.what}); undo == nil {
			return
		}
		var expiry *loop.Timer
		heal := sync.OnceFunc(func() {
			expiry.Stop()
			w.loop.RecordChange(loop.Entry{Verb: VerbFault, Subject: f.subject, Detail: "end of " + f.what})
			undo()
		})
		if w.healers = append(w.healers, heal); d > 0 {
			expiry = w.loop.Actor("faults").After(d, heal)
		}
	})
	return err
}

// Heal ends every fault that lasts.
func (w *World) Heal() {
	w.loop.Do(user, func() {
		for _, heal := range w.healers {
			heal()
		}
		w.healers = nil
	})
}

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

// FailMount keeps any pod of that name from mounting its claims the next time that it must.
func FailMount(pod client.ObjectKey) Fault { return afflict(pod, "mount failure", kubelet.NoMount) }

func afflict(pod client.ObjectKey, what string, trouble kubelet.Trouble) Fault {
	return Fault{"Pod/" + pod.Name, what, func(w *World) (func(), error) { return w.kubelet.Afflict(pod, trouble), nil }}
}

// StickVolume keeps a claim's volume from being attached or detached.
func StickVolume(claim client.ObjectKey) Fault {
	return Fault{"PersistentVolumeClaim/" + claim.Name, "stuck attachment", func(w *World) (func(), error) {
		found := store.Find[*corev1.PersistentVolumeClaim](w.store, claim.Namespace, claim.Name)
		if found == nil || found.Spec.VolumeName == "" || w.cluster.Volumes == nil {
			return nil, ErrNoTarget
		}
		return w.cluster.Volumes.Stick(found.Spec.VolumeName), nil
	}}
}

// StopNode cuts a node's power. Kubernetes notices after 50 to 55 s, and deletes
// its pods when their toleration ends, by default 300 s later. They stay
// terminating until it is back. A short stop is a reboot.
func StopNode(name string) Fault {
	return onNode(name, "stop", func(w *World) func() { return w.kubelet.StopNode(name) })
}

// Cordon keeps new pods off a node.
func Cordon(name string) Fault {
	return onNode(name, "cordon", func(w *World) func() { return w.cluster.Nodes.Cordon(name) })
}

// Drain cordons a node and evicts its pods as their budgets allow, as kubectl drain does.
func Drain(name string) Fault {
	return onNode(name, "drain", func(w *World) func() { return w.cluster.Nodes.Drain(name) })
}

func onNode(name, what string, begin func(*World) func()) Fault {
	return Fault{"Node/" + name, what, func(w *World) (func(), error) {
		if w.cluster.Nodes == nil || store.Find[*corev1.Node](w.store, "", name) == nil {
			return nil, ErrNoTarget
		}
		return begin(w), nil
	}}
}

// CrashOperator ends the operator's process once its n-th write from now has
// landed, in the API or a database. A new one is set up within 10 s. Like
// [LoseReply] and [Conflict], it does nothing if it heals before that write.
func CrashOperator(n int) Fault {
	return countdown("crash", n, func(f *host.Faults) *host.Countdowns { return &f.Crash })
}

// LoseReply lets the operator's n-th write from now land, and tells it that the write failed.
func LoseReply(n int) Fault {
	return countdown("lost reply", n, func(f *host.Faults) *host.Countdowns { return &f.LostReply })
}

// Conflict refuses the operator's n-th update or patch from now, as if someone else had written first.
func Conflict(n int) Fault {
	return countdown("conflict", n, func(f *host.Faults) *host.Countdowns { return &f.Conflict })
}

func countdown(what string, n int, counter func(*host.Faults) *host.Countdowns) Fault {
	return Fault{host.Actor, fmt.Sprintf("%s at write %d", what, n), func(w *World) (func(), error) {
		if n < 1 {
			return nil, errors.New("writes count from 1")
		}
		return counter(w.operator.world.Faults).Add(n), nil
	}}
}

// StopOperator ends the operator's process, and starts none while it lasts.
func StopOperator() Fault {
	return Fault{host.Actor, "downtime", func(w *World) (func(), error) { return w.operator.hold(), nil }}
}

// FreezeCache keeps writes to one kind, such as "Pod", from the operator's cache.
// When it heals they arrive coalesced: one event for each object.
func FreezeCache(kind string) Fault {
	return Fault{host.Actor, "frozen cache of " + kind, func(w *World) (func(), error) {
		if !w.store.Serves(kind) {
			return nil, fmt.Errorf("there is no kind %q; name it as in a manifest, such as Pod", kind)
		}
		frozen := w.operator.world.Faults.Frozen
		frozen[kind]++
		return func() {
			frozen[kind]--
			w.operator.current().Thaw(kind)
		}, nil
	}}
}

// RewindCache restarts the operator when it heals. For up to 10 s the new
// process sees the objects as they were when the fault began.
func RewindCache() Fault {
	return Fault{host.Actor, "cache that goes back in time", func(w *World) (func(), error) {
		var missed []store.Change
		faults, recording := w.operator.world.Faults, true
		w.store.Subscribe(func(c store.Change) {
			if recording {
				missed = append(missed, c)
			}
		})
		return func() {
			// The record goes on until the new process has it, unless another is waiting for that process.
			if recording = faults.Missed == nil; recording {
				faults.Missed = func() []store.Change {
					recording = false
					return missed
				}
			}
			w.operator.crash()
		}, nil
	}}
}
