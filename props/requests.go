package props

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/driftsim/driftsim/model"
)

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
		sizes[corev1.ResourceName(volume.Name)] = grown(volume, s.count)
	}
	return single(model.VolumeExpansion, s, model.ComponentOps{Volumes: sizes})
}

func grown(volume model.VolumeSpec, gib int) resource.Quantity {
	return *resource.NewQuantity(volume.Size.Value()+int64(gib)<<30, resource.BinarySI)
}

func upgrade(r *runner, _ Step) (model.OpsRequestSpec, bool) {
	version := r.nextVersion()
	return model.OpsRequestSpec{Type: model.Upgrade, Version: version}, version != ""
}

// nextVersion returns the patch release after the newest in the spec or in a pod's image, or "" if there is none.
func (r *runner) nextVersion() string {
	var tags []string
	for _, spec := range r.cluster.Spec.Components {
		tags = append(tags, spec.Version)
	}
	for _, pod := range r.pods {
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

func reconfigure(_ *runner, s Step) (model.OpsRequestSpec, bool) {
	name, value, _ := strings.Cut(s.text, "=")
	return single(model.Reconfiguring, s, model.ComponentOps{Parameters: map[string]string{name: value}})
}

// expose puts a load balancer before the component, or before its leader if pods have roles.
func expose(disable bool) requestFunc {
	return func(r *runner, s Step) (model.OpsRequestSpec, bool) {
		service := model.ServiceSpec{Name: "public", Type: corev1.ServiceTypeLoadBalancer}
		if name, ok := r.pick(r.podsOf(s.component), leader); ok {
			service.Role = r.pods[name].Labels[model.LabelRole]
		}
		return single(model.Expose, s, model.ComponentOps{Services: []model.ServiceSpec{service}, Disable: disable})
	}
}
