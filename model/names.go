package model

import (
	"slices"
	"strconv"
	"strings"
)

// Labels on the objects of a Cluster. The keys are KubeBlocks', so that
// selectors written for it match.
const (
	LabelCluster   = "app.kubernetes.io/instance"
	LabelComponent = "apps.kubeblocks.io/component-name"
	LabelInstance  = "apps.kubeblocks.io/pod-name"
	LabelRole      = "kubeblocks.io/role"
)

// InstanceName returns the name of a component's instance, which is also its pod's.
func (c *Cluster) InstanceName(component string, ordinal int) string {
	return c.Name + "-" + component + "-" + strconv.Itoa(ordinal)
}

// ParseInstance undoes [Cluster.InstanceName]. The component is nil if the name
// could not belong to c.
func (c *Cluster) ParseInstance(name string) (component *ComponentSpec, ordinal int) {
	rest, ok := strings.CutPrefix(name, c.Name+"-")
	dash := strings.LastIndexByte(rest, '-')
	if !ok || dash < 0 {
		return nil, 0
	}
	ordinal, err := strconv.Atoi(rest[dash+1:])
	if err != nil || strconv.Itoa(ordinal) != rest[dash+1:] {
		return nil, 0
	}
	return c.Spec.Component(rest[:dash]), ordinal
}

// ServiceName returns the name of the Service that a [ServiceSpec] asks for.
func (c *Cluster) ServiceName(component, service string) string {
	return c.Name + "-" + component + "-" + service
}

// Instances returns the names that a component should have: those with the
// lowest ordinals that are not offline.
func (c *Cluster) Instances(component *ComponentSpec) []string {
	names := make([]string, 0, max(component.Replicas, 0))
	for ordinal := 0; len(names) < int(component.Replicas); ordinal++ {
		if name := c.InstanceName(component.Name, ordinal); !slices.Contains(component.OfflineInstances, name) {
			names = append(names, name)
		}
	}
	return names
}
