package cluster

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/run"
)

// A requestFunc returns false if its step has nothing to aim at.
type requestFunc = func(*Target, *run.Runner, plan.Step) (model.OpsRequestSpec, bool)

var requests = map[string]requestFunc{
	"scale-out": sized(func(n int32) model.ComponentOps { return model.ComponentOps{ScaleOut: &model.Scale{By: n}} }),
	"scale-in":  sized(func(n int32) model.ComponentOps { return model.ComponentOps{ScaleIn: &model.Scale{By: n}} }),
	"scale-to":  sized(func(n int32) model.ComponentOps { return model.ComponentOps{Replicas: &n} }),
	"offline": aimed(model.HorizontalScaling, (*model.Cluster).Instances, func(names []string) model.ComponentOps {
		return model.ComponentOps{ScaleIn: &model.Scale{Instances: names}}
	}),
	"online": aimed(model.HorizontalScaling, offline, func(names []string) model.ComponentOps {
		return model.ComponentOps{ScaleOut: &model.Scale{Instances: names}}
	}),
	"rebuild": aimed(model.RebuildInstance, (*model.Cluster).Instances, func(names []string) model.ComponentOps {
		return model.ComponentOps{Instances: names}
	}),
	"rebuild-in-place": aimed(model.RebuildInstance, (*model.Cluster).Instances, func(names []string) model.ComponentOps {
		return model.ComponentOps{Instances: names, InPlace: true}
	}),
	"switchover": aimed(model.Switchover, (*model.Cluster).Instances, func(names []string) model.ComponentOps {
		return model.ComponentOps{To: names[0]}
	}),
	"resize":      resize,
	"expand":      expand,
	"upgrade":     upgrade,
	"reconfigure": reconfigure,
	"expose":      expose(false),
	"unexpose":    expose(true),
	"restart":     plain(model.Restart),
	"stop":        plain(model.Stop),
	"start":       plain(model.Start),
	"request": func(_ *Target, _ *run.Runner, s plan.Step) (model.OpsRequestSpec, bool) {
		spec, err := plan.ParseRequest(s.Text)
		return spec, err == nil
	},
}

func single(typ model.OpsType, s plan.Step, ops model.ComponentOps) (model.OpsRequestSpec, bool) {
	ops.Name = s.Component
	return model.OpsRequestSpec{Type: typ, Components: []model.ComponentOps{ops}}, true
}

func plain(typ model.OpsType) requestFunc {
	return func(_ *Target, _ *run.Runner, s plan.Step) (model.OpsRequestSpec, bool) {
		if s.Component == plan.Everything {
			return model.OpsRequestSpec{Type: typ}, true
		}
		return single(typ, s, model.ComponentOps{})
	}
}

func sized(ops func(n int32) model.ComponentOps) requestFunc {
	return func(_ *Target, _ *run.Runner, s plan.Step) (model.OpsRequestSpec, bool) {
		return single(model.HorizontalScaling, s, ops(int32(s.Count)))
	}
}

// aimed makes a request about one of the instances that among lists.
func aimed(typ model.OpsType, among func(*model.Cluster, *model.ComponentSpec) []string, ops func([]string) model.ComponentOps) requestFunc {
	return func(t *Target, r *run.Runner, s plan.Step) (model.OpsRequestSpec, bool) {
		name, ok := r.Pick(among(t.cluster, t.cluster.Spec.Component(s.Component)), s.Index)
		if !ok {
			return model.OpsRequestSpec{}, false
		}
		return single(typ, s, ops([]string{name}))
	}
}

func offline(_ *model.Cluster, spec *model.ComponentSpec) []string { return spec.OfflineInstances }

func resize(_ *Target, _ *run.Runner, s plan.Step) (model.OpsRequestSpec, bool) {
	size := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(s.CPU), corev1.ResourceMemory: resource.MustParse(s.Memory)}
	return single(model.VerticalScaling, s, model.ComponentOps{Resources: corev1.ResourceRequirements{Requests: size, Limits: size}})
}

// expand adds so many GiB to each volume.
func expand(t *Target, _ *run.Runner, s plan.Step) (model.OpsRequestSpec, bool) {
	sizes := corev1.ResourceList{}
	for _, volume := range t.cluster.Spec.Component(s.Component).Volumes {
		sizes[corev1.ResourceName(volume.Name)] = grown(volume, s.Count)
	}
	return single(model.VolumeExpansion, s, model.ComponentOps{Volumes: sizes})
}

func grown(volume model.VolumeSpec, gib int) resource.Quantity {
	return *resource.NewQuantity(volume.Size.Value()+int64(gib)<<30, resource.BinarySI)
}

func upgrade(t *Target, _ *run.Runner, _ plan.Step) (model.OpsRequestSpec, bool) {
	version := t.nextVersion()
	return model.OpsRequestSpec{Type: model.Upgrade, Version: version}, version != ""
}

// nextVersion returns the patch release after the newest in the spec or in a pod's image, or "" if there is none.
func (t *Target) nextVersion() string {
	var tags []string
	for _, spec := range t.cluster.Spec.Components {
		tags = append(tags, spec.Version)
	}
	for _, pod := range t.Pods {
		image := pod.Spec.Containers[0].Image
		tags = append(tags, image[strings.LastIndexByte(image, ':')+1:])
	}
	var newest *version.Version
	for _, tag := range tags {
		if v, err := version.ParseGeneric(tag); err == nil && (newest == nil || newest.LessThan(v)) {
			newest = v
		}
	}
	if newest == nil {
		return ""
	}
	return fmt.Sprintf("%d.%d.%d", newest.Major(), newest.Minor(), newest.Patch()+1)
}

func reconfigure(_ *Target, _ *run.Runner, s plan.Step) (model.OpsRequestSpec, bool) {
	name, value, _ := strings.Cut(s.Text, "=")
	return single(model.Reconfiguring, s, model.ComponentOps{Parameters: map[string]string{name: value}})
}

// expose puts a load balancer before the component, or before its leader if pods have roles.
func expose(disable bool) requestFunc {
	return func(t *Target, r *run.Runner, s plan.Step) (model.OpsRequestSpec, bool) {
		service := model.ServiceSpec{Name: "public", Type: corev1.ServiceTypeLoadBalancer}
		if name, ok := r.Pick(t.PodsOf(s.Component), plan.Leader); ok {
			service.Role = t.Pods[name].Labels[model.LabelRole]
		}
		return single(model.Expose, s, model.ComponentOps{Services: []model.ServiceSpec{service}, Disable: disable})
	}
}
