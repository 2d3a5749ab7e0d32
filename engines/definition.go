package engines

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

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
	// ReadRoles are the others.
	ReadRoles []string
	Ports     []corev1.ServicePort
	// DataPath is where the volume named [DataVolume] is mounted.
	DataPath string

	// Version is the spec's, or the engine's default.
	Version string
	// UpgradesAfter names a component that must never run an older version than this one.
	UpgradesAfter string

	// ConfigFile is where the spec's parameters go, as lines of "name = value"
	// below ConfigHeader. With none, and unless NeedsConfig, the image's own file stays.
	ConfigFile, ConfigHeader string
	NeedsConfig              bool
	// Reserved, if set, matches the parameters that the engine's own management depends on. They are refused.
	Reserved *regexp.Regexp

	// Founding and Joining are the values of [Start].
	Founding, Joining string
}

// Start stands, in the arguments of a voting component's container, for what it
// is to do with an empty disk. It is [Component.Founding] in one instance until
// the database exists, and after that [Component.Joining] in all, even when that
// container restarts: a founder that loses its disk must not found a second database.
const Start = "$(" + StartVariable + ")"

// StartVariable is the environment variable behind [Start].
const StartVariable = "DRIFTSIM_START"

// DataVolume names the volume that every component needs.
const DataVolume = "data"

// A Launch is what the container of one instance may depend on.
type Launch struct {
	Component *model.ComponentSpec
	Instance  string
	// Version is the one to run now, which may trail the spec's.
	Version string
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

// Newer reports whether a is a later version than b. It is false if either is no version.
func Newer(a, b string) bool {
	first, errA := version.ParseGeneric(a)
	second, errB := version.ParseGeneric(b)
	return errA == nil && errB == nil && second.LessThan(first)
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
