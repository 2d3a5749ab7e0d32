package props

import (
	"errors"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// An injector makes a step's fault. pod is the step's target, if it has one.
type injector func(s Step, pod *corev1.Pod) sim.Fault

func atPod(f func(client.ObjectKey) sim.Fault) injector {
	return func(_ Step, pod *corev1.Pod) sim.Fault { return f(client.ObjectKeyFromObject(pod)) }
}

func atNode(f func(string) sim.Fault) injector {
	return func(_ Step, pod *corev1.Pod) sim.Fault { return f(pod.Spec.NodeName) }
}

func atWrite(f func(int) sim.Fault) injector {
	return func(s Step, _ *corev1.Pod) sim.Fault { return f(s.count) }
}

func anywhere(f func() sim.Fault) injector {
	return func(Step, *corev1.Pod) sim.Fault { return f() }
}

// atClaim aims at the volume named data, or else at the first.
func atClaim(f func(client.ObjectKey) sim.Fault) injector {
	return func(_ Step, pod *corev1.Pod) sim.Fault {
		claim := client.ObjectKey{Namespace: pod.Namespace}
		for _, v := range pod.Spec.Volumes {
			if v.PersistentVolumeClaim != nil && (claim.Name == "" || v.Name == engines.DataVolume) {
				claim.Name = v.PersistentVolumeClaim.ClaimName
			}
		}
		return f(claim)
	}
}

func freezeCache(s Step, _ *corev1.Pod) sim.Fault { return sim.FreezeCache(s.kind) }

// A fault is the judge's record of one that happened.
type fault struct {
	*verb
	pods []string // those that it struck
	node string
	spell
	hidden time.Duration // the last moment at which nothing showed it
}

type spell struct{ from, until time.Duration }

// held is the duration of a fault that lasts until the plan's end.
const held = time.Duration(-1)

func (r *runner) inject(v *verb, s Step) (fired bool, err error) {
	var pod *corev1.Pod
	now := r.world.Elapsed()
	f := fault{verb: v, spell: spell{now, now + s.duration + v.lingers}}
	if s.component != "" {
		if pod = r.victim(s); pod == nil {
			return false, nil
		}
		f.pods, f.node = []string{pod.Name}, pod.Spec.NodeName
	}
	var before model.Database
	if v.has(wipes) {
		before = r.groundTruth()
	}
	if v.has(silences) {
		f.pods = r.podsOn(f.node)
	}
	if s.duration == held {
		f.until = math.MaxInt64
	}
	if err := r.world.Inject(v.inject(s, pod), max(s.duration, 0)); errors.Is(err, sim.ErrNoTarget) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	r.faults = append(r.faults, f)
	for _, g := range before.Groups {
		if slices.Contains(g.Members, pod.Name) {
			r.wounds[g.Name] = v.name
		}
	}
	return true, nil
}

// timedFaultsLeft returns how long it is until only held faults remain.
func (r *runner) timedFaultsLeft() (left time.Duration) {
	for _, f := range r.faults {
		if f.until != math.MaxInt64 {
			left = max(left, f.until-r.world.Elapsed())
		}
	}
	return left
}

// heal ends the faults that are held, and reports whether there was one.
func (r *runner) heal() (healed bool) {
	healed = len(r.drains) > 0 // a rolling upgrade that is stuck
	for i := range r.faults {
		if f := &r.faults[i]; f.until > r.world.Elapsed() {
			f.until, healed = r.world.Elapsed()+f.lingers, true
		}
	}
	if healed {
		r.note("heal")
		r.world.Heal()
	}
	return healed
}

func (j *judge) podsOn(node string) []string {
	return slices.DeleteFunc(j.instances(), func(name string) bool { return j.pods[name] == nil || j.pods[name].Spec.NodeName != node })
}
