package apecloudmysqlmodel

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
)

type simulation struct {
	world       engines.World
	deployments []*deployment // oldest first
}

// A deployment is the pods of one cluster. Each that starts as a voter on an empty disk founds a group.
type deployment struct {
	engines.World
	simulation      *simulation
	namespace, name string
	aliases         []string // the names of those that it has absorbed
	client          *simulate.Client

	groups  []*group           // oldest first
	servers map[string]*server // those that are up, by consensus address
	disks   []*engines.Disk
}

func (s *simulation) deploymentOf(pod *corev1.Pod) *deployment {
	name := simulate.DatabaseName(s.world, pod)
	d := s.find(pod.Namespace, name)
	if d == nil {
		d = &deployment{
			World: s.world, simulation: s, namespace: pod.Namespace, name: name,
			client: simulate.NewClient(s.world, pod, queryPort), servers: map[string]*server{},
		}
		s.deployments = append(s.deployments, d)
	}
	return d
}

func (s *simulation) find(namespace, name string) *deployment {
	return simulate.First(s.deployments, func(d *deployment) bool {
		return d.namespace == namespace && (d.name == name || slices.Contains(d.aliases, name))
	})
}

// unite makes one deployment of any two if one has a server of the other for a peer. The older keeps its name.
func (s *simulation) unite() {
	for i, older := range s.deployments {
		for _, newer := range s.deployments[i+1:] {
			if older.namespace == newer.namespace && (older.hasPeerIn(newer) || newer.hasPeerIn(older)) {
				older.absorb(newer)
				s.deployments = slices.DeleteFunc(s.deployments, func(d *deployment) bool { return d == newer })
				s.unite()
				return
			}
		}
	}
}

func (d *deployment) hasPeerIn(other *deployment) bool {
	return slices.ContainsFunc(d.groups, func(g *group) bool {
		return slices.ContainsFunc(g.peers, func(p *peer) bool { return other.servers[p.address] != nil })
	})
}

func (d *deployment) absorb(other *deployment) {
	for _, s := range other.servers {
		s.deployment = d
	}
	for _, g := range other.groups {
		g.deployment, g.id = d, len(d.groups)+1
		d.groups = append(d.groups, g)
	}
	maps.Copy(d.servers, other.servers)
	d.aliases = append(append(d.aliases, other.name), other.aliases...)
	d.disks = append(d.disks, other.disks...)
}

func (s *simulation) Review() {
	for _, d := range s.deployments {
		for _, g := range d.groups {
			g.quorum.Review()
		}
	}
}
