package run

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// A fault is what a verb does. One with no injector is an act of its own.
type fault struct {
	state.FaultKind
	inject injector
}

// An injector makes a step's fault. pod is the step's target, if it has one.
type injector func(s plan.Step, pod *corev1.Pod) sim.Fault

var faults = map[string]*fault{
	"stop-node":      of(atNode(sim.StopNode), state.Sudden|state.DownsNode),
	"reboot-node":    of(atNode(sim.RebootNode), state.Sudden|state.DownsNode).lingering(sim.RebootTime),
	"lose-node":      of(atNode(sim.LoseNode), state.Sudden|state.DownsNode).lingering(7 * time.Minute),
	"partition-node": of(atNode(sim.PartitionNode), state.Sudden|state.DownsNode),
	"cordon":         of(atNode(sim.Cordon), state.Latent),
	"drain":          of(atNode(sim.Drain), 0),
	"upgrade-nodes":  of(anywhere(sim.UpgradeNodes), 0),

	"stick-volume":     of(atClaim(sim.StickVolume), state.Latent).blocking(state.Mounting, "attach"),
	"fail-mount":       of(atPod(sim.FailMount), state.Latent).blocking(state.Mounting, "mount"),
	"empty-disk":       of(atClaim(sim.EmptyDisk), state.Sudden|state.Wipes),
	"lose-disk":        of(atClaim(sim.LoseDisk), state.Sudden|state.Wipes),
	"refuse-expansion": of(atClaim(sim.RefuseExpansion), state.BlocksExpansion).blocking(nil, "resize"),

	"kill":          of(nil, state.Sudden),
	"crash":         of(atPod(sim.CrashPod), state.Sudden),
	"oom":           of(atPod(sim.OutOfMemory), state.Sudden),
	"fail-pod":      of(atPod(sim.FailPod), state.Sudden),
	"unschedulable": of(atPod(sim.Unschedulable), state.Latent),
	"bad-image":     of(atPod(sim.BadImage), state.Latent).blocking(state.Pulling, "image"),
	"hang-hooks":    of(atPod(sim.HangHooks), state.Latent).blocking(state.InHook, ""),
	"fail-hooks":    of(atPod(sim.FailHooks), state.Latent).blocking(state.InHook, ""),
	"skip-hooks":    of(atPod(sim.SkipHooks), state.Latent),

	"hang":     of(atPod(sim.Hang), state.Sudden|state.HidesMember).blocking(always, ""),
	"drop-dns": of(atPod(sim.DropDNS), state.Sudden|state.HidesMember).blocking(always, ""),
	"isolate":  of(atPod(sim.Isolate), state.Sudden|state.Partitions).blocking(always, ""),
	"lag":      of(atPod(sim.Lag), 0),

	"crash-operator": of(atWrite(sim.CrashOperator), state.HitsOperator),
	"lose-reply":     of(atWrite(sim.LoseReply), state.HitsOperator),
	"conflict":       of(atWrite(sim.Conflict), state.HitsOperator),
	"stop-operator":  of(anywhere(sim.StopOperator), state.HitsOperator|state.StalesOperator),
	"freeze-cache":   of(freezeCache, inCache),
	"rewind-cache":   of(anywhere(sim.RewindCache), inCache|state.Rewinds),
	"stale-view":     of(atWrite(sim.StaleView), inCache|state.Rewinds),
	"delete-child":   of(nil, state.Sudden),
}

const inCache = state.HitsOperator | state.StalesOperator | state.HitsCache

func init() {
	for name, f := range faults {
		f.Name = name
	}
}

// Has reports whether a verb is a fault with any of the traits.
func Has(verb string, traits state.Traits) bool {
	return faults[verb] != nil && faults[verb].Has(traits)
}

func of(inject injector, traits state.Traits) *fault {
	return &fault{state.FaultKind{Traits: traits}, inject}
}

func (f *fault) lingering(d time.Duration) *fault {
	f.Lingers = d
	return f
}

func (f *fault) blocking(blocks func(*corev1.Pod) bool, cause string) *fault {
	f.Blocks, f.Cause = blocks, cause
	return f
}

func always(*corev1.Pod) bool { return true }

func atPod(f func(client.ObjectKey) sim.Fault) injector {
	return func(_ plan.Step, pod *corev1.Pod) sim.Fault { return f(client.ObjectKeyFromObject(pod)) }
}

func atNode(f func(string) sim.Fault) injector {
	return func(_ plan.Step, pod *corev1.Pod) sim.Fault { return f(pod.Spec.NodeName) }
}

func atWrite(f func(int) sim.Fault) injector {
	return func(s plan.Step, _ *corev1.Pod) sim.Fault { return f(s.Count) }
}

func anywhere(f func() sim.Fault) injector {
	return func(plan.Step, *corev1.Pod) sim.Fault { return f() }
}

// atClaim aims at the volume named data, or else at the first.
func atClaim(f func(client.ObjectKey) sim.Fault) injector {
	return func(_ plan.Step, pod *corev1.Pod) sim.Fault {
		claim := client.ObjectKey{Namespace: pod.Namespace}
		for _, v := range pod.Spec.Volumes {
			if v.PersistentVolumeClaim != nil && (claim.Name == "" || v.Name == engines.DataVolume) {
				claim.Name = v.PersistentVolumeClaim.ClaimName
			}
		}
		return f(claim)
	}
}

func freezeCache(s plan.Step, _ *corev1.Pod) sim.Fault { return sim.FreezeCache(s.Kind) }
