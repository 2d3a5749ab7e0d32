package kubeblocks

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/model"
)

// cluster is the union of both generations, whose names never clash.
type cluster struct {
	APIVersion string   `json:"apiVersion"`
	Metadata   metadata `json:"metadata"`
	Spec       struct {
		ClusterDefinitionRef string                  `json:"clusterDefinitionRef"`
		ClusterVersionRef    string                  `json:"clusterVersionRef"`
		ClusterDef           string                  `json:"clusterDef"`
		Topology             string                  `json:"topology"`
		TerminationPolicy    model.TerminationPolicy `json:"terminationPolicy"`
		ComponentSpecs       []component             `json:"componentSpecs"`
		placement
	} `json:"spec"`
}

type component struct {
	Name                 string          `json:"name"`
	ComponentDefRef      string          `json:"componentDefRef"`
	ComponentDef         string          `json:"componentDef"`
	ServiceVersion       string          `json:"serviceVersion"`
	Replicas             *int32          `json:"replicas"`
	OfflineInstances     []string        `json:"offlineInstances"`
	Stop                 bool            `json:"stop"`
	Resources            resources       `json:"resources"`
	Env                  []corev1.EnvVar `json:"env"`
	VolumeClaimTemplates []struct {
		Name string `json:"name"`
		Spec struct {
			StorageClassName string    `json:"storageClassName"`
			Resources        resources `json:"resources"`
		} `json:"spec"`
	} `json:"volumeClaimTemplates"`
	placement
}

type placement struct {
	SchedulingPolicy *schedulingPolicy `json:"schedulingPolicy"`
	// These two came before schedulingPolicy, which overrides them.
	Tolerations []corev1.Toleration `json:"tolerations"`
	Affinity    *struct {
		PodAntiAffinity string            `json:"podAntiAffinity"`
		TopologyKeys    []string          `json:"topologyKeys"`
		NodeLabels      map[string]string `json:"nodeLabels"`
		Tenancy         string            `json:"tenancy"`
	} `json:"affinity"`
}

type schedulingPolicy struct {
	NodeSelector map[string]string   `json:"nodeSelector"`
	Affinity     *corev1.Affinity    `json:"affinity"`
	Tolerations  []corev1.Toleration `json:"tolerations"`
}

// manifestPaths turns the model's field names back into the manifest's.
var manifestPaths = strings.NewReplacer(
	"spec.components", "spec.componentSpecs", "].volumes", "].volumeClaimTemplates",
	"].version", "].serviceVersion", "].size", "].spec.resources.requests.storage", "].storageClass", "].spec.storageClassName",
	"].affinity", "].schedulingPolicy.affinity",
)

func (c *cluster) convert() (*model.Cluster, error) {
	meta, err := c.Metadata.convert()
	if err != nil {
		return nil, err
	}
	meta.Namespace = cmp.Or(meta.Namespace, metav1.NamespaceDefault)
	converted := &model.Cluster{ObjectMeta: meta, Spec: model.ClusterSpec{
		Definition:        cmp.Or(c.Spec.ClusterDef, c.Spec.ClusterDefinitionRef),
		Topology:          c.Spec.Topology,
		TerminationPolicy: c.Spec.TerminationPolicy,
	}}
	if err := c.Spec.check("spec"); err != nil {
		return nil, err
	}
	if ref := c.Spec.ClusterVersionRef; ref != "" && versionIn(ref) == "" {
		return nil, fmt.Errorf("spec.clusterVersionRef: %q has no version such as 8.0.30 in it; give each component a serviceVersion in its place", ref)
	}
	for i, component := range c.Spec.ComponentSpecs {
		if err := component.check(fmt.Sprintf("spec.componentSpecs[%d]", i)); err != nil {
			return nil, err
		}
		spec := component.convert()
		component.placement.over(c.Spec.placement).apply(meta.Name, &spec)
		spec.Version = cmp.Or(spec.Version, versionIn(c.Spec.ClusterVersionRef))
		converted.Spec.Components = append(converted.Spec.Components, spec)
	}
	if err := converted.Validate(); err != nil {
		return nil, errors.New(manifestPaths.Replace(err.Error()))
	}
	return converted, nil
}

func (c component) convert() model.ComponentSpec {
	spec := model.ComponentSpec{
		Name:             c.Name,
		Definition:       cmp.Or(c.ComponentDef, c.ComponentDefRef),
		Version:          c.ServiceVersion,
		Replicas:         ptr.Deref(c.Replicas, 1),
		OfflineInstances: c.OfflineInstances,
		Stop:             c.Stop,
		Resources:        c.Resources.convert(),
		Env:              c.Env,
	}
	for _, template := range c.VolumeClaimTemplates {
		spec.Volumes = append(spec.Volumes, model.VolumeSpec{Name: template.Name, Size: *template.Spec.Resources.Requests.Storage(), StorageClass: template.Spec.StorageClassName})
	}
	return spec
}

func (p placement) check(path string) error {
	switch {
	case p.Affinity == nil:
		return nil
	case p.Affinity.Tenancy == "DedicatedNode":
		return notModelled(path+".affinity.tenancy", "dedicated nodes")
	}
	return cmp.Or(
		oneOf(path+".affinity.tenancy", p.Affinity.Tenancy, "SharedNode"),
		oneOf(path+".affinity.podAntiAffinity", p.Affinity.PodAntiAffinity, "Preferred", "Required"))
}

// over returns a component's placement, with the cluster's where it has none.
func (p placement) over(cluster placement) placement {
	p.SchedulingPolicy, p.Affinity = cmp.Or(p.SchedulingPolicy, cluster.SchedulingPolicy), cmp.Or(p.Affinity, cluster.Affinity)
	if len(p.Tolerations) == 0 {
		p.Tolerations = cluster.Tolerations
	}
	return p
}

func (p placement) apply(cluster string, spec *model.ComponentSpec) {
	if policy := p.SchedulingPolicy; policy != nil {
		spec.NodeSelector, spec.Affinity, spec.Tolerations = policy.NodeSelector, policy.Affinity, policy.Tolerations
		return
	}
	if spec.Tolerations = p.Tolerations; p.Affinity == nil {
		return
	}
	if spec.NodeSelector = p.Affinity.NodeLabels; p.Affinity.PodAntiAffinity != "Required" {
		return
	}
	apart := new(corev1.PodAntiAffinity)
	for _, key := range p.Affinity.TopologyKeys {
		apart.RequiredDuringSchedulingIgnoredDuringExecution = append(apart.RequiredDuringSchedulingIgnoredDuringExecution, corev1.PodAffinityTerm{
			TopologyKey:   key,
			LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{model.LabelCluster: cluster, model.LabelComponent: spec.Name}},
		})
	}
	spec.Affinity = &corev1.Affinity{PodAntiAffinity: apart}
}
