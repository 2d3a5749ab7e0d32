package props

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// A verb is one kind of step. It makes a request, acts on the world, or injects a fault.
type verb struct {
	name   string
	params []param
	// request returns false if the step has nothing to aim at.
	request func(*runner, Step) (model.OpsRequestSpec, bool)
	act     func(*runner, Step) (fired bool, err error)
	inject  injector

	// sudden marks a fault that harms its pod the moment that it begins.
	sudden bool
	// blocks reports whether the fault is holding its pod back, and cause is a word that would say so.
	blocks func(*corev1.Pod) bool
	cause  string
	// blinds marks a fault that keeps the operator from seeing the present.
	blinds bool
}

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
	{name: "restart", params: []param{componentParam}, request: plain(model.Restart)},
	{name: "stop", params: []param{componentParam}, request: plain(model.Stop)},
	{name: "start", params: []param{componentParam}, request: plain(model.Start)},
	{name: "request", params: []param{specParam}, request: func(_ *runner, s Step) (model.OpsRequestSpec, bool) {
		spec, err := s.literal()
		return spec, err == nil
	}},
	{name: "write", act: (*runner).write},
	{name: "idle", params: []param{durationParam}, act: (*runner).idle},
	{name: "delete", params: []param{policyParam}, act: (*runner).delete},

	{name: "kill", params: instantly, act: (*runner).kill, sudden: true},
	{name: "crash", params: instantly, inject: atPod(sim.CrashPod), sudden: true},
	{name: "oom", params: instantly, inject: atPod(sim.OutOfMemory), sudden: true},
	{name: "fail-pod", params: instantly, inject: atPod(sim.FailPod), sudden: true},
	{name: "hang", params: lastingly, inject: atPod(sim.Hang), sudden: true, blocks: always},
	{name: "drop-dns", params: lastingly, inject: atPod(sim.DropDNS), sudden: true, blocks: always},
	{name: "bad-image", params: lastingly, inject: atPod(sim.BadImage), blocks: pulling, cause: "image"},
	{name: "fail-mount", params: lastingly, inject: atPod(sim.FailMount), blocks: mounting, cause: "mount"},
	{name: "stick-volume", params: lastingly, inject: stickVolume, blocks: mounting, cause: "attach"},
	{name: "stop-node", params: lastingly, inject: atNode(sim.StopNode), sudden: true},
	{name: "cordon", params: lastingly, inject: atNode(sim.Cordon)},
	{name: "drain", params: lastingly, inject: atNode(sim.Drain)},
	{name: "crash-operator", params: []param{writeParam}, inject: atWrite(sim.CrashOperator)},
	{name: "lose-reply", params: []param{writeParam}, inject: atWrite(sim.LoseReply)},
	{name: "conflict", params: []param{writeParam}, inject: atWrite(sim.Conflict)},
	{name: "stop-operator", params: []param{spellParam}, inject: atOperator(sim.StopOperator), blinds: true},
	{name: "freeze-cache", params: []param{kindParam, spellParam}, inject: freezeCache, blinds: true},
	{name: "rewind-cache", params: []param{spellParam}, inject: atOperator(sim.RewindCache), blinds: true},
}

var instantly, lastingly = []param{instanceParam}, []param{instanceParam, lastsParam}

func (v *verb) isFault() bool { return v.inject != nil || v.sudden }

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
		words = append(words, "[force]", "[next=DURATION]")
	}
	return strings.Join(words, " ")
}

type requestFunc = func(*runner, Step) (model.OpsRequestSpec, bool)

func single(typ model.OpsType, s Step, ops model.ComponentOps) (model.OpsRequestSpec, bool) {
	ops.Name = s.component
	return model.OpsRequestSpec{Type: typ, Components: []model.ComponentOps{ops}}, true
}

func plain(typ model.OpsType) requestFunc {
	return func(_ *runner, s Step) (model.OpsRequestSpec, bool) {
		if s.component == everything {
			return model.OpsRequestSpec{Type: typ}, true
		}
		return single(typ, s, model.ComponentOps{})
	}
}

func sized(ops func(n int32) model.ComponentOps) requestFunc {
	return func(_ *runner, s Step) (model.OpsRequestSpec, bool) {
		return single(model.HorizontalScaling, s, ops(int32(s.count)))
	}
}

// aimed makes a request about one of the instances that among lists.
func aimed(typ model.OpsType, among func(*model.Cluster, *model.ComponentSpec) []string, ops func([]string) model.ComponentOps) requestFunc {
	return func(r *runner, s Step) (model.OpsRequestSpec, bool) {
		name, ok := r.pick(among(r.cluster, r.cluster.Spec.Component(s.component)), s.index)
		if !ok {
			return model.OpsRequestSpec{}, false
		}
		return single(typ, s, ops([]string{name}))
	}
}

func offline(_ *model.Cluster, spec *model.ComponentSpec) []string { return spec.OfflineInstances }

func resize(_ *runner, s Step) (model.OpsRequestSpec, bool) {
	size := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(s.cpu), corev1.ResourceMemory: resource.MustParse(s.memory)}
	return single(model.VerticalScaling, s, model.ComponentOps{Resources: corev1.ResourceRequirements{Requests: size, Limits: size}})
}

// expand adds so many GiB to each volume.
func expand(r *runner, s Step) (model.OpsRequestSpec, bool) {
	sizes := corev1.ResourceList{}
	for _, volume := range r.cluster.Spec.Component(s.component).Volumes {
		sizes[corev1.ResourceName(volume.Name)] = *resource.NewQuantity(volume.Size.Value()+int64(s.count)<<30, resource.BinarySI)
	}
	return single(model.VolumeExpansion, s, model.ComponentOps{Volumes: sizes})
}
