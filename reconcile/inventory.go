package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
)

type component struct {
	engines.Component
	spec       *model.ComponentSpec
	revision   string
	instances  []*instance // by ordinal
	waiting    string
	cannotGrow string // why a claim may not
	resized    bool   // a claim, in this pass
	switched   string // the token of the last switchover
	exposed    string // the hash of the Services that were last made
	// version is the one that new pods get. It is not the spec's while another component is to change first.
	version string
	after   *component
}

func newComponent(cluster *model.Cluster, described engines.Component) *component {
	spec := cluster.Spec.Component(described.Name)
	status := cluster.Status.Component(spec.Name)
	c := &component{Component: described, spec: spec, revision: revision(spec), switched: status.Switchover, exposed: status.Exposed, version: described.Version}
	if cluster.Generation != cluster.Status.ObservedGeneration {
		c.exposed = unchecked // a pass over a spec in between may have made some
	}
	for _, name := range cluster.Instances(spec) {
		_, ordinal := cluster.ParseInstance(name)
		c.instances = append(c.instances, &instance{component: c, name: name, ordinal: ordinal, wanted: true})
	}
	return c
}

// wait notes what the component is waiting for. The first reason is the nearest to the cause.
func (c *component) wait(format string, args ...any) {
	if c.waiting == "" {
		c.waiting = fmt.Sprintf(format, args...)
	}
}

// find returns the first instance for which is holds, or nil.
func (c *component) find(is func(*instance) bool) *instance {
	if i := slices.IndexFunc(c.instances, is); i >= 0 {
		return c.instances[i]
	}
	return nil
}

// instance returns the named instance, adding it if need be. It is nil for a name that is not the cluster's.
func (p *pass) instance(name string) *instance {
	spec, ordinal := p.cluster.ParseInstance(name)
	for _, c := range p.components {
		if c.spec != spec {
			continue
		}
		i, found := slices.BinarySearchFunc(c.instances, ordinal, func(in *instance, ordinal int) int { return cmp.Compare(in.ordinal, ordinal) })
		if !found {
			c.instances = slices.Insert(c.instances, i, &instance{component: c, name: name, ordinal: ordinal})
		}
		return c.instances[i]
	}
	return nil
}

// list returns the pods and claims that have the labels. They must not be changed.
func list(ctx context.Context, from client.Reader, namespace string, labels client.MatchingLabels) ([]corev1.Pod, []corev1.PersistentVolumeClaim, error) {
	var pods corev1.PodList
	var claims corev1.PersistentVolumeClaimList
	for _, into := range [...]client.ObjectList{&pods, &claims} {
		if err := from.List(ctx, into, client.InNamespace(namespace), labels, client.UnsafeDisableDeepCopy); err != nil {
			return nil, nil, err
		}
	}
	return pods.Items, claims.Items, nil
}

// load reads what Kubernetes has of the cluster.
func (p *pass) load(ctx context.Context) error {
	pods, claims, err := list(ctx, p.Client, p.cluster.Namespace, clusterLabels(p.cluster))
	if err != nil {
		return err
	}
	for i := range pods {
		if in := p.instance(pods[i].Name); in != nil {
			in.pod = &pods[i]
		}
	}
	for i := range claims {
		in := p.instance(claims[i].Labels[model.LabelInstance])
		if in == nil {
			return obstacle(fmt.Sprintf("claim %s holds data of component %s, which is no longer in the spec; a component cannot be renamed or removed",
				claims[i].Name, claims[i].Labels[model.LabelComponent]))
		}
		in.setClaim(&claims[i])
	}
	for _, c := range p.components {
		for _, in := range c.instances {
			p.site.Instances = append(p.site.Instances, engines.Instance{
				Name: in.name, Component: c.Name, Up: in.up(), Rebuilding: in.rebuilding(), Leaving: in.leaving(), HasDisk: in.hasDisk(), Newcomer: in.newcomer(p.cluster),
			})
		}
	}
	var secret corev1.Secret
	err = p.Client.Get(ctx, client.ObjectKey{Namespace: p.cluster.Namespace, Name: secretName(p.cluster)}, &secret, client.UnsafeDisableDeepCopy)
	p.site.Password = string(secret.Data[passwordKey])
	return client.IgnoreNotFound(err)
}

// confirm returns errStale unless the API server has the spec, pods and claims
// that this pass saw. It comes before every step that a stale view could make harmful.
func (p *pass) confirm(ctx context.Context, c *component) error {
	if err := p.confirmSpec(ctx); err != nil {
		return err
	}
	pods, claims, err := list(ctx, p.live(), p.cluster.Namespace, componentLabels(p.cluster, c.Name))
	if err != nil {
		return err
	}
	live, seen := map[string]string{}, map[string]string{}
	for i := range pods {
		live[pods[i].Name] = pods[i].ResourceVersion
	}
	for i := range claims {
		live[claims[i].Name] = claims[i].ResourceVersion
	}
	for _, in := range c.instances {
		if in.pod != nil {
			seen[in.name] = in.pod.ResourceVersion
		}
		for _, claim := range in.claims {
			seen[claim.Name] = claim.ResourceVersion
		}
	}
	if !maps.Equal(live, seen) {
		return errStale
	}
	return nil
}

// confirmSpec is the part of confirm that is about the Cluster. Its deletion changes its generation too.
func (p *pass) confirmSpec(ctx context.Context) error {
	var cluster model.Cluster
	if err := p.live().Get(ctx, client.ObjectKeyFromObject(p.cluster), &cluster, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
		return err
	}
	if cluster.Name == "" || cluster.UID != p.cluster.UID || cluster.Generation != p.cluster.Generation {
		return errStale
	}
	for _, c := range p.components {
		if c.find(func(in *instance) bool { return in.newcomer(&cluster) != in.newcomer(p.cluster) }) != nil {
			return errStale
		}
	}
	return nil
}
