package props

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/driftsim/driftsim/model"
)

// A verb is one kind of step. It makes a request, or else acts on the world.
type verb struct {
	name   string
	params []param
	// request returns false if the step has nothing to aim at.
	request func(*runner, Step) (model.OpsRequestSpec, bool)
	act     func(*runner, Step) (fired bool, err error)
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
	{name: "restart", params: []param{componentParam}, request: plain(model.Restart)},
	{name: "stop", params: []param{componentParam}, request: plain(model.Stop)},
	{name: "start", params: []param{componentParam}, request: plain(model.Start)},
	{name: "request", params: []param{specParam}, request: func(_ *runner, s Step) (model.OpsRequestSpec, bool) {
		spec, err := s.literal()
		return spec, err == nil
	}},
	{name: "write", act: (*runner).write},
	{name: "idle", params: []param{durationParam}, act: (*runner).idle},
	{name: "kill", params: []param{instanceParam}, act: (*runner).kill},
	{name: "crash", params: []param{instanceParam}, act: (*runner).crash},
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
