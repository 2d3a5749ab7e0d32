// Package starrocksmodel simulates StarRocks 3.2 and 3.3, with shared data or
// without, as far as an operator can observe it. It follows upstream's source,
// whose class names the comments give, and has not been run against a server.
//
// It leaves out table partitions, the recycle bin, disk space, colocation, the
// blacklist, the effect of any parameter but run_mode, and users other than
// root. Each frontend has its own view of the other frontends, but all read the
// same backends and tables.
package starrocksmodel

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
	"github.com/driftsim/driftsim/model"
)

const (
	queryPort     = 9030
	editLogPort   = 9010
	feHTTPPort    = 8030
	feRPCPort     = 9020
	heartbeatPort = 9050
	bePort        = 9060
	beHTTPPort    = 8040
	brpcPort      = 8060
)

// New is the [engines.Model] of StarRocks. It serves any pod that runs one of
// the official images' entrypoints or start_fe.sh, or that has COMPONENT_NAME
// and FE_SERVICE_NAME set as the official operator sets them.
func New(w engines.World) engines.Simulation { return &simulation{world: w} }

type simulation struct {
	world       engines.World
	deployments []*deployment
}

// A deployment is the pods that share one frontend Service. They are meant to
// be one cluster, but a frontend with an empty disk can found another among them.
type deployment struct {
	engines.World
	namespace, name, service string

	clusters  []*cluster           // oldest first
	frontends map[string]*frontend // the running processes, by address
	backends  map[string]*backend
	pods      map[string]string // the pod behind each address ever seen
}

func (s *simulation) Launch(c engines.Container) engines.Process {
	program, args := c.Getenv("COMPONENT_NAME")+"_entrypoint.sh", []string(nil)
	for i, word := range c.Command() {
		if base := path.Base(word); strings.HasSuffix(base, "_entrypoint.sh") || base == "start_fe.sh" {
			program, args = base, c.Command()[i+1:]
		}
	}
	service := c.Getenv("FE_SERVICE_NAME")
	// Doris, of which StarRocks is a fork, has scripts of the same names.
	if service == "" && !strings.Contains(strings.ToLower(c.Image()+strings.Join(c.Command(), " ")), "starrocks") {
		return nil
	}
	if program != "start_fe.sh" && len(args) > 0 {
		service = args[0]
	}
	if service == "" {
		return nil
	}
	switch program {
	case "fe_entrypoint.sh":
		return launchFrontend(s.newNode(c, service, "fe"), (*frontend).entrypoint)
	case "start_fe.sh":
		helper, _, _ := strings.Cut(flagValue(args, "--helper"), ":")
		return launchFrontend(s.newNode(c, service, "fe"), func(fe *frontend) { fe.boot(helper) })
	case "be_entrypoint.sh", "cn_entrypoint.sh":
		return launchBackend(s.newNode(c, service, program[:2]))
	}
	return nil
}

func flagValue(args []string, name string) string {
	if i := slices.Index(args, name); i >= 0 && i+1 < len(args) {
		return args[i+1]
	}
	return ""
}

func (s *simulation) newNode(c engines.Container, service, kind string) node {
	pod := c.Pod()
	service, _, _ = strings.Cut(service, ".")
	i := slices.IndexFunc(s.deployments, func(d *deployment) bool { return d.namespace == pod.Namespace && d.service == service })
	if i < 0 {
		i = len(s.deployments)
		s.deployments = append(s.deployments, &deployment{
			World: s.world, namespace: pod.Namespace, name: cmp.Or(pod.Labels[model.LabelCluster], s.world.Owner(pod), service), service: service,
			frontends: map[string]*frontend{}, backends: map[string]*backend{}, pods: map[string]string{},
		})
	}
	return node{deployment: s.deployments[i], container: c, pod: pod.Name, kind: kind, parameters: simulate.Parameters(c, "/opt/starrocks/"+kind+"/conf/"+kind+".conf")}
}

func (s *simulation) find(namespace, name string) *deployment {
	return s.deployments[slices.IndexFunc(s.deployments, func(d *deployment) bool { return d.namespace == namespace && d.name == name })]
}

func (s *simulation) Review() {
	for _, d := range s.deployments {
		d.review()
	}
}

// podAt names the pod that has, had or would have an address.
func (d *deployment) podAt(address string) string {
	name, _, _ := strings.Cut(address, ".")
	return cmp.Or(d.pods[address], name)
}

// review has every cluster react to a process that came or went.
func (d *deployment) review() {
	for _, c := range d.clusters {
		c.quorum.Review()
	}
}
