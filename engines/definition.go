package engines

import (
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/model"
)

// A Definition says how to run one database on Kubernetes.
type Definition interface {
	// Components describes each of the cluster's components, in the order in
	// which they start. It returns [ErrOtherEngine] if the cluster is not its.
	Components(*model.Cluster) ([]Component, error)
	// Container returns what an instance runs. The operator adds the
	// component's resources and environment, and mounts its volumes.
	Container(*model.Cluster, Launch) corev1.Container
	// Admin returns the driver that manages the database through access.
	Admin(access Access) Admin
}

// ErrOtherEngine is how a [Definition] passes over a cluster.
var ErrOtherEngine = errors.New("the cluster is of another engine")

// A Component is what an operator must know of one component.
type Component struct {
	Name string
	// Voting marks the component that holds the membership and elects the
	// leader. The others cannot start without it.
	Voting bool
	// WriteRole, if set, has pods labelled with their roles, and the Service select this one.
	WriteRole string
	Ports     []corev1.ServicePort
	// DataPath is where the volume named [DataVolume] is mounted.
	DataPath string
}

// DataVolume names the volume that every component needs.
const DataVolume = "data"

// A Launch is what the container of one instance may depend on.
type Launch struct {
	Component *model.ComponentSpec
	Instance  string
	// Founder marks the one instance that may found the database. Any other
	// must only ever join it, however long the database stays silent.
	Founder bool
	// Password reads the administrator's password.
	Password *corev1.EnvVarSource
}

// Select returns the definition that recognises the cluster, and its components.
func Select(definitions []Definition, c *model.Cluster) (Definition, []Component, error) {
	for _, d := range definitions {
		if components, err := d.Components(c); !errors.Is(err, ErrOtherEngine) {
			return d, components, err
		}
	}
	names := []string{c.Spec.Definition}
	if c.Spec.Definition == "" {
		names = nil
		for _, component := range c.Spec.Components {
			names = append(names, component.Definition)
		}
	}
	return nil, nil, fmt.Errorf("spec: no engine here has the definitions %q", names)
}

// Service returns the name of the Service in front of a component's ready instances.
func Service(c *model.Cluster, component string) string { return c.Name + "-" + component }

// HeadlessService returns the name of the Service that gives each instance a DNS name.
func HeadlessService(c *model.Cluster, component string) string {
	return Service(c, component) + "-headless"
}

// Host returns the DNS name of an instance.
func Host(c *model.Cluster, component, instance string) string {
	return instance + "." + HeadlessService(c, component) + "." + c.Namespace + ".svc.cluster.local"
}

// InstanceAt undoes [Host]. It returns "" for a host that is not one of the cluster's.
func InstanceAt(c *model.Cluster, host string) string {
	name, _, _ := strings.Cut(host, ".")
	if spec, _ := c.ParseInstance(name); spec == nil || host != Host(c, spec.Name, name) {
		return ""
	}
	return name
}
