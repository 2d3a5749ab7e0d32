// Package starrocks runs and manages StarRocks 3.2 and 3.3: a group of frontends
// (FE) that vote on the metadata, and either backends (BE) that hold the tablets
// or, with shared data, compute nodes (CN) that only cache them.
// Package starrocksmodel, below this one, simulates it.
package starrocks

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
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

var reserved = regexp.MustCompile(`^(run_mode|meta_dir|storage_root_path|(query|http|edit_log|heartbeat_service|be_http)_port)$`)

// kind returns fe, fe-sd, be or cn for a component of StarRocks, and "" for another engine's.
func kind(c *model.Cluster, component *model.ComponentSpec) string {
	if match := componentDefinition.FindStringSubmatch(component.Definition); match != nil {
		return match[1]
	}
	if strings.HasPrefix(c.Spec.Definition, "starrocks") {
		return cmp.Or(component.Definition, component.Name)
	}
	return ""
}

// A layout is the two components of a cluster. With shared data, be is its compute nodes.
type layout struct {
	fe, be     *model.ComponentSpec
	sharedData bool
}

func layoutOf(c *model.Cluster) (l layout, err error) {
	wantsSharedData := c.Spec.Topology == "shared-data"
	for i := range c.Spec.Components {
		component := &c.Spec.Components[i]
		switch kind := kind(c, component); kind {
		case "fe", "fe-sd":
			l.fe, wantsSharedData = component, wantsSharedData || kind == "fe-sd"
		case "be", "cn":
			l.be, l.sharedData = component, kind == "cn"
		default:
			err = fmt.Errorf("component %s: not a StarRocks frontend, backend or compute node", component.Name)
		}
	}
	switch {
	case l.fe == nil && l.be == nil:
		err = engines.ErrOtherEngine
	case err != nil:
	case l.fe == nil || l.be == nil || len(c.Spec.Components) != 2:
		err = errors.New("spec: StarRocks needs one component of frontends, and one of backends or of compute nodes")
	case !slices.Contains([]string{"", "shared-nothing", "shared-data"}, c.Spec.Topology):
		err = fmt.Errorf("spec.topology: %q is not supported, only shared-nothing and shared-data", c.Spec.Topology)
	case wantsSharedData && !l.sharedData, c.Spec.Topology == "shared-nothing" && l.sharedData:
		err = fmt.Errorf("component %s: shared-data StarRocks takes compute nodes, and shared-nothing StarRocks backends", l.be.Name)
	}
	return l, err
}

// role returns the word for a component in the names of the images and of their scripts.
func (l layout) role(component string) string {
	switch {
	case component == l.fe.Name:
		return "fe"
	case l.sharedData:
		return "cn"
	}
	return "be"
}

// Components implements [engines.Definition].
func (Definition) Components(c *model.Cluster) ([]engines.Component, error) {
	l, err := layoutOf(c)
	if err != nil {
		return nil, err
	}
	// With an empty disk, the image's entrypoint makes ordinal 0 found a second
	// cluster once the first has been silent for 30 s. With a helper it waits.
	fe := engines.Component{
		Name: l.fe.Name, Voting: true, DataPath: home + "/fe/meta", Joining: address(l.service(c), editLogPort),
		Ports:   []corev1.ServicePort{{Name: "query", Port: queryPort}, {Name: "http", Port: feHTTPPort}, {Name: "edit-log", Port: editLogPort}},
		Version: cmp.Or(l.fe.Version, defaultVersion), UpgradesAfter: l.be.Name, // backends understand older frontends, and not newer ones
		ConfigFile: home + "/fe/conf/fe.conf", ConfigHeader: "LOG_DIR = ${STARROCKS_HOME}/log\n", NeedsConfig: l.sharedData, Reserved: reserved,
	}
	if l.sharedData {
		fe.ConfigHeader += "run_mode = shared_data\n"
	}
	role := l.role(l.be.Name)
	return []engines.Component{fe, {
		Name: l.be.Name, DataPath: home + "/" + role + "/storage",
		Ports:   []corev1.ServicePort{{Name: "heartbeat", Port: heartbeatPort}, {Name: "http", Port: beHTTPPort}},
		Version: cmp.Or(l.be.Version, defaultVersion), ConfigFile: home + "/" + role + "/conf/" + role + ".conf", Reserved: reserved,
	}}, nil
}

func (l layout) service(c *model.Cluster) string {
	return engines.Service(c, l.fe.Name) + "." + c.Namespace
}

// Container implements [engines.Definition].
func (Definition) Container(c *model.Cluster, launch engines.Launch) corev1.Container {
	l, _ := layoutOf(c) // Components has accepted c
	role := l.role(launch.Component.Name)
	container := corev1.Container{
		Name:    role,
		Image:   "starrocks/" + role + "-ubuntu:" + launch.Version,
		Command: []string{home + "/" + role + "_entrypoint.sh", l.service(c)},
		Env: []corev1.EnvVar{
			{Name: "HOST_TYPE", Value: "FQDN"},
			{Name: "FE_SERVICE_NAME", Value: l.service(c)},
			{Name: "MYSQL_PWD", ValueFrom: launch.Password},
		},
		Lifecycle: &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{home + "/" + role + "_prestop.sh"}}}},
	}
	port, startup := beHTTPPort, int32(60)
	if role == "fe" {
		// A frontend opens its ports only with a quorum. Were it killed after five minutes, and backed off for five, two
		// could miss each other for ever. The kubelet forgets the back-off of a container that has run for over ten.
		port, startup = feHTTPPort, 180
		container.Command = []string{home + "/fe/bin/start_fe.sh", "--host_type", "FQDN", "--helper", engines.Start, "--logconsole"}
		// fe.conf fixes the heap at 8 GiB whatever the limit. This variable overrides it.
		if limit := launch.Component.Resources.Limits.Memory(); !limit.IsZero() {
			container.Env = append(container.Env, corev1.EnvVar{Name: "_JAVA_OPTIONS", Value: fmt.Sprintf("-Xmx%dm", limit.Value()>>20*3/4)})
		}
	}
	container.StartupProbe, container.LivenessProbe, container.ReadinessProbe = probe(port, startup), probe(port, 3), probe(port, 3)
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
