package kube

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/klog/v2"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// A placement judges the nodes for one pod.
type placement struct {
	scheduler *scheduler
	pod       *corev1.Pod
	nodes     []*corev1.Node
	requests  []request
	affinity  nodeaffinity.RequiredNodeAffinity
	volumes   []*corev1.PersistentVolume
	unbound   []*corev1.PersistentVolumeClaim
	assumed   string
	// The domains that the pod's affinity terms put it in, keep it from, or would rather it avoided.
	required, forbidden, avoided []domains
	shunned                      []domains // by the anti-affinity of the pods that are there
}

// domains are the values of one topology label where some pods run.
type domains struct {
	key    string
	values map[string]bool
}

func (d domains) contain(node *corev1.Node) bool { return d.values[node.Labels[d.key]] }

type request struct {
	name   corev1.ResourceName
	amount int64 // in thousandths
}

func requests(pod *corev1.Pod) []request {
	all := []request{{corev1.ResourcePods, 1000}}
	for name, amount := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		all = append(all, request{name, amount.MilliValue()})
	}
	return all
}

// newPlacement also returns the problem, if there is one that no node would solve.
func (s *scheduler) newPlacement(pod *corev1.Pod, nodes []*corev1.Node) (*placement, string) {
	p := &placement{scheduler: s, pod: pod, nodes: nodes, requests: requests(pod), affinity: nodeaffinity.GetRequiredNodeAffinity(pod)}
	for _, name := range store.Claims(pod) {
		switch claim := store.Find[*corev1.PersistentVolumeClaim](s.Store, pod.Namespace, name); {
		case claim == nil:
			return nil, fmt.Sprintf("persistentvolumeclaim %q not found", name)
		case claim.DeletionTimestamp != nil:
			return nil, fmt.Sprintf("persistentvolumeclaim %q is being deleted", name)
		case claim.Status.Phase == corev1.ClaimBound:
			if pv := store.Find[*corev1.PersistentVolume](s.Store, "", claim.Spec.VolumeName); pv != nil {
				p.volumes = append(p.volumes, pv)
			}
		case waitsForConsumer(classOf(s.Store, claim)):
			p.unbound = append(p.unbound, claim)
		default:
			return nil, "pod has unbound immediate PersistentVolumeClaims"
		}
	}
	p.readPodAffinity()
	p.readOthersAntiAffinity()
	return p, ""
}

func (p *placement) readPodAffinity() {
	affinity := p.pod.Spec.Affinity
	if affinity == nil {
		return
	}
	if with := affinity.PodAffinity; with != nil {
		for _, term := range with.RequiredDuringSchedulingIgnoredDuringExecution {
			// The first of a set of pods that select each other may go anywhere.
			if d := p.domainsOf(term); len(d.values) > 0 || !concerns(p.pod, term, p.pod) {
				p.required = append(p.required, d)
			}
		}
	}
	if against := affinity.PodAntiAffinity; against != nil {
		for _, term := range against.RequiredDuringSchedulingIgnoredDuringExecution {
			p.forbidden = append(p.forbidden, p.domainsOf(term))
		}
		for _, term := range against.PreferredDuringSchedulingIgnoredDuringExecution {
			p.avoided = append(p.avoided, p.domainsOf(term.PodAffinityTerm))
		}
	}
}

func (p *placement) readOthersAntiAffinity() {
	for _, node := range p.nodes {
		for _, other := range p.scheduler.usage(node.Name).shunning {
			for _, term := range other.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
				if value, ok := node.Labels[term.TopologyKey]; ok && concerns(other, term, p.pod) {
					p.shunned = append(p.shunned, domains{term.TopologyKey, map[string]bool{value: true}})
				}
			}
		}
	}
}

// concerns reports whether a term of one pod's is about another.
func concerns(owner *corev1.Pod, term corev1.PodAffinityTerm, pod *corev1.Pod) bool {
	near := len(term.Namespaces) == 0 && pod.Namespace == owner.Namespace || slices.Contains(term.Namespaces, pod.Namespace)
	return near && store.Selects(term.LabelSelector, pod)
}

func (p *placement) domainsOf(term corev1.PodAffinityTerm) domains {
	d := domains{term.TopologyKey, map[string]bool{}}
	for _, node := range p.nodes {
		value, ok := node.Labels[d.key]
		if !ok || d.values[value] {
			continue
		}
		for _, pod := range p.scheduler.usage(node.Name).pods {
			if concerns(p.pod, term, pod) {
				d.values[value] = true
				break
			}
		}
	}
	return d
}

// filter returns the reasons of the first of kube-scheduler's plugins to refuse the node.
func (p *placement) filter(node *corev1.Node) []string {
	cordon := &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if node.Spec.Unschedulable && !corev1helpers.TolerationsTolerateTaint(klog.Background(), p.pod.Spec.Tolerations, cordon, false) {
		return []string{"node(s) were unschedulable"}
	}
	if _, untolerated := corev1helpers.FindMatchingUntoleratedTaint(klog.Background(), node.Spec.Taints, p.pod.Spec.Tolerations,
		func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }, false); untolerated {
		return []string{"node(s) had untolerated taint(s)"}
	}
	if matches, _ := p.affinity.Match(node); !matches {
		return []string{"node(s) didn't match Pod's node affinity/selector"}
	}
	if short := p.shortages(node); len(short) > 0 {
		return short
	}
	here := func(d domains) bool { return d.contain(node) }
	switch {
	case slices.ContainsFunc(p.volumes, func(pv *corev1.PersistentVolume) bool { return volume.CheckNodeAffinity(pv, node.Labels) != nil }):
		return []string{"node(s) didn't match PersistentVolume's node affinity"}
	case slices.ContainsFunc(p.required, func(d domains) bool { return !here(d) }):
		return []string{"node(s) didn't match pod affinity rules"}
	case slices.ContainsFunc(p.forbidden, here):
		return []string{"node(s) didn't match pod anti-affinity rules"}
	case slices.ContainsFunc(p.shunned, here):
		return []string{"node(s) didn't satisfy existing pods anti-affinity rules"}
	}
	return nil
}

func (p *placement) shortages(node *corev1.Node) (reasons []string) {
	used := p.scheduler.usage(node.Name).requested
	for _, r := range p.requests {
		switch allocatable := node.Status.Allocatable[r.name]; {
		case used[r.name]+r.amount <= allocatable.MilliValue():
		case r.name == corev1.ResourcePods:
			reasons = append(reasons, "Too many pods")
		default:
			reasons = append(reasons, "Insufficient "+string(r.name))
		}
	}
	return reasons
}

// score prefers the node that its claims were provisioned for, then
// one that the pod would not rather avoid, then an empty one.
func (p *placement) score(node *corev1.Node) int {
	score := -len(p.scheduler.usage(node.Name).pods)
	for _, d := range p.avoided {
		if d.contain(node) {
			score -= 1_000
		}
	}
	if node.Name == p.assumed {
		score += 1_000_000
	}
	return score
}
