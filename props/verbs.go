package props

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// A verb is one kind of step. It makes a request, edits the Cluster, acts on the world, or injects a fault.
type verb struct {
	name   string
	params []param
	// request returns false if the step has nothing to aim at.
	request func(*runner, Step) (model.OpsRequestSpec, bool)
	edit    func(*runner, Step, *model.ClusterSpec)
	act     func(*runner, Step) (fired bool, err error)
	inject  injector

	traits traits
	// blocks reports whether the fault is holding its pod back, and cause is a word that would say so.
	blocks func(*corev1.Pod) bool
	cause  string
	// lingers is how long the fault goes on acting once it has healed.
	lingers time.Duration
}

// traits are what the judge and the generator know of a step. All but the last two are those of faults.
type traits uint

const (
	sudden      traits = 1 << iota // it harms its pod the moment that it begins
	latent                         // it does nothing until its pod is next stopped or started
	silences                       // it takes out the pod's whole node
	severs                         // it parts members, none of which can tell who is cut off
	mutes                          // the operator cannot ask the member anything
	wipes                          // it destroys a disk
	stunts                         // volumes cannot grow
	blinds                         // it keeps the operator from seeing the present
	cached                         // it strikes the cache that the world gives a hosted operator
	own                            // it is drawn only from the scenario's actions
	anyResource                    // it needs no Cluster, as no fault does
)

func (v *verb) has(t traits) bool { return v.traits&t != 0 }

// everything, as a component, means the whole cluster.
const everything = "*"

var verbs = []verb{
	{name: "scale-out", params: []param{componentParam, countParam}, request: sized(func(n int32) model.ComponentOps {
		return model.ComponentOps{ScaleOut: &model.Scale{By: n}}
	})},
	{name: "scale-in", params: []param{componentParam, countParam}, request: sized(func(n int32) model.ComponentOps {
		return model.ComponentOps{ScaleIn: &model.Scale{By: n}}
	})},
	{name: "scale-to", params: []param{componentParam, countParam}, request: sized(func(n int32) model.ComponentOps {
		return model.ComponentOps{Replicas: &n}
	})},
	{name: "offline", params: []param{instanceParam}, request: aimed(model.HorizontalScaling, (*model.Cluster).Instances, func(names []string) model.ComponentOps {
		return model.ComponentOps{ScaleIn: &model.Scale{Instances: names}}
	})},
	{name: "online", params: []param{instanceParam}, request: aimed(model.HorizontalScaling, offline, func(names []string) model.ComponentOps {
		return model.ComponentOps{ScaleOut: &model.Scale{Instances: names}}
	})},
	{name: "rebuild", params: []param{instanceParam}, request: aimed(model.RebuildInstance, (*model.Cluster).Instances, func(names []string) model.ComponentOps {
		return model.ComponentOps{Instances: names}
	})},
	{name: "rebuild-in-place", params: []param{instanceParam}, request: aimed(model.RebuildInstance, (*model.Cluster).Instances, func(names []string) model.ComponentOps {
		return model.ComponentOps{Instances: names, InPlace: true}
	})},
	{name: "resize", params: []param{componentParam, cpuParam, memoryParam}, request: resize},
	{name: "switchover", params: []param{instanceParam}, request: aimed(model.Switchover, (*model.Cluster).Instances, func(names []string) model.ComponentOps {
		return model.ComponentOps{To: names[0]}
	})},
	{name: "expand", params: []param{componentParam, countParam}, request: expand},
	{name: "upgrade", request: upgrade},
	{name: "reconfigure", params: []param{componentParam, settingParam}, request: reconfigure},
	{name: "expose", params: []param{componentParam}, request: expose(false)},
	{name: "unexpose", params: []param{componentParam}, request: expose(true)},
	{name: "restart", params: []param{componentParam}, request: plain(model.Restart)},
	{name: "stop", params: []param{componentParam}, request: plain(model.Stop)},
	{name: "start", params: []param{componentParam}, request: plain(model.Start)},
	{name: "request", params: []param{specParam}, request: func(_ *runner, s Step) (model.OpsRequestSpec, bool) {
		spec, err := literal(s.text)
		return spec, err == nil
	}},
	{name: "cancel", act: (*runner).cancel},
	{name: "edit", params: []param{componentParam, editsParam}, edit: (*runner).edit},
	{name: "revert", edit: (*runner).revert},
	{name: "write", act: (*runner).write, traits: anyResource},
	{name: "idle", params: []param{durationParam}, act: (*runner).idle, traits: anyResource},
	{name: "delete", params: []param{policyParam}, act: (*runner).delete},

	{name: "set", params: []param{pathParam, valueParam}, act: (*runner).set, traits: own | anyResource},
	{name: "do", params: []param{nameParam}, act: (*runner).do, traits: own | anyResource},
	{name: "recreate", act: (*runner).recreate, traits: own},
	{name: "delete-resource", act: (*runner).deleteResource, traits: own},

	{name: "stop-node", params: lastingly, inject: atNode(sim.StopNode), traits: sudden | silences},
	{name: "reboot-node", params: instantly, inject: atNode(sim.RebootNode), traits: sudden | silences, lingers: sim.RebootTime},
	{name: "lose-node", params: lastingly, inject: atNode(sim.LoseNode), traits: sudden | silences, lingers: 7 * time.Minute},
	{name: "partition-node", params: lastingly, inject: atNode(sim.PartitionNode), traits: sudden | silences},
	{name: "cordon", params: lastingly, inject: atNode(sim.Cordon), traits: latent},
	{name: "drain", params: lastingly, inject: atNode(sim.Drain)},
	{name: "upgrade-nodes", inject: anywhere(sim.UpgradeNodes)},

	{name: "stick-volume", params: lastingly, inject: atClaim(sim.StickVolume), traits: latent, blocks: mounting, cause: "attach"},
	{name: "fail-mount", params: lastingly, inject: atPod(sim.FailMount), traits: latent, blocks: mounting, cause: "mount"},
	{name: "empty-disk", params: instantly, inject: atClaim(sim.EmptyDisk), traits: sudden | wipes},
	{name: "lose-disk", params: instantly, inject: atClaim(sim.LoseDisk), traits: sudden | wipes},
	{name: "refuse-expansion", params: lastingly, inject: atClaim(sim.RefuseExpansion), traits: stunts, cause: "resize"},

	{name: "kill", params: instantly, act: (*runner).kill, traits: sudden},
	{name: "crash", params: instantly, inject: atPod(sim.CrashPod), traits: sudden},
	{name: "oom", params: instantly, inject: atPod(sim.OutOfMemory), traits: sudden},
	{name: "fail-pod", params: instantly, inject: atPod(sim.FailPod), traits: sudden},
	{name: "unschedulable", params: lastingly, inject: atPod(sim.Unschedulable), traits: latent},
	{name: "bad-image", params: lastingly, inject: atPod(sim.BadImage), traits: latent, blocks: pulling, cause: "image"},
	{name: "hang-hooks", params: lastingly, inject: atPod(sim.HangHooks), traits: latent, blocks: hooked},
	{name: "fail-hooks", params: lastingly, inject: atPod(sim.FailHooks), traits: latent, blocks: hooked},
	{name: "skip-hooks", params: lastingly, inject: atPod(sim.SkipHooks), traits: latent},

	{name: "hang", params: lastingly, inject: atPod(sim.Hang), traits: sudden | mutes, blocks: always},
	{name: "drop-dns", params: lastingly, inject: atPod(sim.DropDNS), traits: sudden | mutes, blocks: always},
	{name: "isolate", params: lastingly, inject: atPod(sim.Isolate), traits: sudden | severs},
	{name: "lag", params: lastingly, inject: atPod(sim.Lag)},

	{name: "crash-operator", params: []param{writeParam}, inject: atWrite(sim.CrashOperator)},
	{name: "lose-reply", params: []param{writeParam}, inject: atWrite(sim.LoseReply)},
	{name: "conflict", params: []param{writeParam}, inject: atWrite(sim.Conflict)},
	{name: "stop-operator", params: []param{spellParam}, inject: anywhere(sim.StopOperator), traits: blinds},
	{name: "freeze-cache", params: []param{kindParam, spellParam}, inject: freezeCache, traits: blinds | cached},
	{name: "rewind-cache", params: []param{spellParam}, inject: anywhere(sim.RewindCache), traits: blinds | cached},
}

var instantly, lastingly = []param{instanceParam}, []param{instanceParam, lastsParam}

func (v *verb) isFault() bool { return v.inject != nil || v.has(sudden) }

// changes reports whether the step asks the operator for something, which takes time.
func (v *verb) changes() bool { return v.request != nil || v.edit != nil || v.has(own) }

// suits reports whether a plan can have the step, given whether it has a Cluster.
func (v *verb) suits(cluster bool) bool {
	return v.isFault() || v.has(anyResource) || v.has(own) != cluster
}

func verbNamed(name string) *verb {
	if i := slices.IndexFunc(verbs, func(v verb) bool { return v.name == name }); i >= 0 {
		return &verbs[i]
	}
	return nil
}

func (v *verb) usage() string {
	words := []string{v.name}
	for _, p := range v.params {
		words = append(words, p.usage)
	}
	if v.request != nil {
		words = append(words, "[force]", "[timeout=DURATION]", "[deadline=DURATION]")
	}
	if v.changes() {
		words = append(words, "[next=DURATION]")
	}
	return strings.Join(words, " ")
}
