package mysqlmodel

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
)

type simulation struct {
	world       engines.World
	deployments []*deployment // oldest first
}

// A deployment is the pods of one cluster. MySQL itself knows of no such thing.
type deployment struct {
	engines.World
	simulation      *simulation
	namespace, name string
	aliases         []string // the names of those that it has absorbed
	client          *simulate.Client

	servers []*server // those that are up
	disks   []*engines.Disk
	// acknowledged is its client's record.
	acknowledged history
}

func (s *simulation) deploymentOf(pod *corev1.Pod) *deployment {
	name := simulate.DatabaseName(s.world, pod)
	d := s.find(pod.Namespace, name)
	if d == nil {
		d = &deployment{World: s.world, simulation: s, namespace: pod.Namespace, name: name, client: simulate.NewClient(s.world, pod, port)}
		s.deployments = append(s.deployments, d)
	}
	return d
}

func (s *simulation) find(namespace, name string) *deployment {
	return simulate.First(s.deployments, func(d *deployment) bool {
		return d.namespace == namespace && (d.name == name || slices.Contains(d.aliases, name))
	})
}

// unite makes one deployment of two, since one replicates from the other. The older keeps its name.
func (s *simulation) unite(kept, gone *deployment) {
	if kept == gone || kept.namespace != gone.namespace {
		return
	}
	if slices.Index(s.deployments, gone) < slices.Index(s.deployments, kept) {
		kept, gone = gone, kept
	}
	for _, srv := range gone.servers {
		srv.deployment = kept
	}
	kept.aliases = append(append(kept.aliases, gone.name), gone.aliases...)
	kept.servers = append(kept.servers, gone.servers...)
	kept.disks = append(kept.disks, gone.disks...)
	kept.acknowledged = kept.acknowledged.plus(gone.acknowledged)
	s.deployments = slices.DeleteFunc(s.deployments, func(d *deployment) bool { return d == gone })
}

func (s *simulation) Review() {
	for _, d := range s.deployments {
		d.review()
	}
}
