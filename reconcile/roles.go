package reconcile

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
)

// label gives each pod the role that it has in the database. The write role is
// taken from every other pod before it is granted, so that no two ever have it.
func (p *pass) label(ctx context.Context, c *component) error {
	if c.WriteRole == "" {
		return nil
	}
	for _, granting := range [...]bool{false, true} {
		for _, in := range c.instances {
			role := p.role(in)
			if in.pod == nil || role == in.pod.Labels[model.LabelRole] || granting != (role == c.WriteRole) {
				continue
			}
			labelled := in.pod.DeepCopy()
			if labelled.Labels[model.LabelRole] = role; role == "" {
				delete(labelled.Labels, model.LabelRole)
			}
			if err := p.Client.Patch(ctx, labelled, client.MergeFromWithOptions(in.pod, client.MergeFromWithOptimisticLock{})); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("label pod %s: %w", in.name, err)
			}
			in.pod = labelled
		}
	}
	return nil
}

// role returns the label that an instance should have. A ready pod that the
// operator cannot reach keeps its own, since clients may well reach it, unless another has taken the write role.
func (p *pass) role(in *instance) string {
	if role, answered := p.view.Roles[in.name]; answered || !in.up() {
		return role
	}
	role, write := in.pod.Labels[model.LabelRole], in.component.WriteRole
	if role == write && slices.ContainsFunc(in.component.instances, func(other *instance) bool { return p.view.Roles[other.name] == write }) {
		return ""
	}
	return role
}

// switchOver moves the lead once, as the spec's Switchover asks, when nothing else is under way.
func (p *pass) switchOver(ctx context.Context, c *component) error {
	asked := c.spec.Switchover
	if c.switched == asked.Token || c.find(func(in *instance) bool { return !in.ready() || in.unfinished() != "" }) != nil {
		return nil
	}
	fits := func(in *instance) bool { return in.name != asked.From && (asked.To == "" || in.name == asked.To) }
	// With no heir left, the request has been superseded.
	heir, leader := c.find(fits), c.find((*instance).leads)
	if heir == nil || leader != nil && fits(leader) {
		c.switched = asked.Token
		return nil
	}
	if err := p.confirm(ctx, c); err != nil {
		return err
	}
	if err := p.admin.Switchover(ctx, &p.site, heir.name); err != nil {
		c.wait("the lead cannot move to %s yet: %v", heir.name, err)
		return nil
	}
	return errStale // by our own doing
}
