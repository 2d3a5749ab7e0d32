package reconcile

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/driftsim/driftsim/model"
)

// moveLead returns errStale if it has moved the lead, and nil if that must wait.
func (p *pass) moveLead(ctx context.Context, heir *instance) error {
	if err := p.confirm(ctx, heir.component); err != nil {
		return err
	}
	if err := p.admin.Switchover(ctx, &p.site, heir.name); err != nil {
		heir.component.wait("the lead cannot move to %s yet: %v", heir.name, err)
		return nil
	}
	return errStale // by our own doing
}

// heir returns an instance that could take the lead, one that will remain if there is any.
func (c *component) heir() *instance {
	return cmp.Or(
		c.find(func(in *instance) bool { return in.ready() && !in.leads() && in.wanted && in.stays() }),
		c.find(func(in *instance) bool { return in.ready() && !in.leads() && !in.leaving() }))
}

func (c *component) settled() bool {
	return c.find(func(in *instance) bool { return !in.ready() || in.unfinished() != "" }) == nil
}

// switchOver moves the lead once, as the spec's Switchover asks, when nothing else is under way.
func (p *pass) switchOver(ctx context.Context, c *component) error {
	asked := c.spec.Switchover
	if c.switched == asked.Token || !c.settled() {
		return nil
	}
	fits := func(in *instance) bool { return in.name != asked.From && (asked.To == "" || in.name == asked.To) }
	// With no heir left, the request has been superseded.
	heir, leader := c.find(fits), c.find((*instance).leads)
	if heir == nil || leader != nil && fits(leader) {
		c.switched = asked.Token
		return nil
	}
	return p.moveLead(ctx, heir)
}

// evacuate moves the write role off a cordoned node, so that the drain to come costs no failover.
func (p *pass) evacuate(ctx context.Context, c *component) error {
	cordoned := func(in *instance) bool { return p.node(ctx, in.pod).Spec.Unschedulable }
	// The last switchover must be on record, or it would be made again.
	recorded := p.cluster.Status.Component(c.Name).Switchover == c.spec.Switchover.Token
	if leader := c.find((*instance).leads); c.WriteRole == "" || leader == nil || !recorded || !c.settled() || !cordoned(leader) {
		return nil
	}
	heir := c.find(func(in *instance) bool { return !cordoned(in) })
	if heir == nil {
		return nil
	}
	// Status says so first, or a request could succeed in the middle of it. The cache may have the status of an earlier change.
	c.wait("the lead is to leave a cordoned node")
	var live model.Cluster
	if err := p.live().Get(ctx, client.ObjectKeyFromObject(p.cluster), &live); err != nil {
		return err
	}
	if live.Status.Component(c.Name).Phase.Steady() {
		return errStale
	}
	return p.moveLead(ctx, heir)
}

var cordoning = predicate.Funcs{
	CreateFunc: func(event.CreateEvent) bool { return false },
	DeleteFunc: func(event.DeleteEvent) bool { return false },
	UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.(*corev1.Node).Spec.Unschedulable != e.ObjectNew.(*corev1.Node).Spec.Unschedulable
	},
}

// ledFrom returns the clusters that have a pod with a role on a node.
func (c *Core) ledFrom(ctx context.Context, node client.Object) (clusters []ctrl.Request) {
	var pods corev1.PodList
	// If this fails, the next poll sees the node.
	_ = c.Client.List(ctx, &pods, client.MatchingLabels{labelManagedBy: managedBy}, client.UnsafeDisableDeepCopy)
	for i := range pods.Items {
		if pod := &pods.Items[i]; pod.Spec.NodeName == node.GetName() && pod.Labels[model.LabelRole] != "" {
			clusters = append(clusters, ctrl.Request{NamespacedName: client.ObjectKey{Namespace: pod.Namespace, Name: pod.Labels[model.LabelCluster]}})
		}
	}
	return clusters
}
