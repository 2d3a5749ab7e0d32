// Package starrocks runs and manages shared-nothing StarRocks 3.2 and 3.3: a
// group of frontends (FE) that vote on the metadata, and backends (BE) that hold
// the tablets. Package starrocksmodel, below this one, simulates it.
package starrocks

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
)

const (
	home           = "/opt/starrocks"
	defaultVersion = "3.3.0"

	queryPort     = 9030
	editLogPort   = 9010
	feHTTPPort    = 8030
	heartbeatPort = 9050
	beHTTPPort    = 8040
)

// Definition is the [engines.Definition] of StarRocks, on the official images.
type Definition struct{}

// The names of KubeBlocks' community and enterprise add-ons, with or without a chart version.
var componentDefinition = regexp.MustCompile(`^starrocks(?:-ce)?-(fe-sd|fe|be|cn)(?:-sn)?(?:-\d.*)?$`)

// kind returns "fe" or "be" for the components that are supported, and "" for another engine's.
func kind(c *model.Cluster, component *model.ComponentSpec) string {
	if match := componentDefinition.FindStringSubmatch(component.Definition); match != nil {
		return match[1]
	}
	if strings.HasPrefix(c.Spec.Definition, "starrocks") {
		return cmp.Or(component.Definition, component.Name)
	}
	return ""
}

// layout returns the names of the two components.
func layout(c *model.Cluster) (fe, be string, err error) {
	var unknown error
	for i := range c.Spec.Components {
		switch component := &c.Spec.Components[i]; kind(c, component) {
		case "fe":
			fe = component.Name
		case "be":
			be = component.Name
		case "fe-sd", "cn":
			return "", "", fmt.Errorf("component %s: shared-data StarRocks and compute nodes are not supported", component.Name)
		default:
			unknown = fmt.Errorf("component %s: not a StarRocks frontend or backend", component.Name)
		}
	}
	switch {
	case fe == "" && be == "":
		return "", "", engines.ErrOtherEngine
	case unknown != nil:
		return "", "", unknown
	case fe == "" || be == "" || len(c.Spec.Components) != 2:
		return "", "", errors.New("spec: StarRocks needs one component of frontends and one of backends")
	case c.Spec.Topology != "" && c.Spec.Topology != "shared-nothing":
		return "", "", fmt.Errorf("spec.topology: %q is not supported, only shared-nothing", c.Spec.Topology)
	}
	return fe, be, nil
}

// Components implements [engines.Definition].
func (Definition) Components(c *model.Cluster) ([]engines.Component, error) {
	fe, be, err := layout(c)
	if err != nil {
		return nil, err
	}
	return []engines.Component{
		{Name: fe, Voting: true, DataPath: home + "/fe/meta", Ports: []corev1.ServicePort{
			{Name: "query", Port: queryPort}, {Name: "http", Port: feHTTPPort}, {Name: "edit-log", Port: editLogPort},
		}},
		{Name: be, DataPath: home + "/be/storage", Ports: []corev1.ServicePort{
			{Name: "heartbeat", Port: heartbeatPort}, {Name: "http", Port: beHTTPPort},
		}},
	}, nil
}

// Container implements [engines.Definition].
func (Definition) Container(c *model.Cluster, launch engines.Launch) corev1.Container {
	fe, _, _ := layout(c) // Components has accepted c
	role, service := kind(c, launch.Component), engines.Service(c, fe)+"."+c.Namespace
	container := corev1.Container{
		Name:    role,
		Image:   "starrocks/" + role + "-ubuntu:" + cmp.Or(launch.Component.Version, defaultVersion),
		Command: []string{home + "/" + role + "_entrypoint.sh", service},
		Env: []corev1.EnvVar{
			{Name: "HOST_TYPE", Value: "FQDN"},
			{Name: "FE_SERVICE_NAME", Value: service},
			{Name: "MYSQL_PWD", ValueFrom: launch.Password},
		},
		Lifecycle: &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{home + "/" + role + "_prestop.sh"}}}},
	}
	port := beHTTPPort
	if role == "fe" {
		port = feHTTPPort
		// With an empty disk, the image's entrypoint makes ordinal 0 found a second
		// cluster once the first has been silent for 30 s. With a helper it waits.
		if !launch.Founder {
			container.Command = []string{home + "/fe/bin/start_fe.sh", "--host_type", "FQDN", "--helper", address(service, editLogPort), "--logconsole"}
		}
		// fe.conf fixes the heap at 8 GiB whatever the limit. This variable overrides it.
		if limit := launch.Component.Resources.Limits.Memory(); !limit.IsZero() {
			container.Env = append(container.Env, corev1.EnvVar{Name: "_JAVA_OPTIONS", Value: fmt.Sprintf("-Xmx%dm", limit.Value()>>20*3/4)})
		}
	}
	container.StartupProbe, container.LivenessProbe, container.ReadinessProbe = probe(port, 60), probe(port, 3), probe(port, 3)
	return container
}

func probe(port int, failures int32) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:     corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/api/health", Port: intstr.FromInt(port)}},
		PeriodSeconds:    5,
		FailureThreshold: failures,
	}
}

func address(host string, port int) string { return host + ":" + strconv.Itoa(port) }

// Admin implements [engines.Definition].
func (Definition) Admin(access engines.Access) engines.Admin { return admin{access} }
