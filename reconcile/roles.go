package reconcile

import (
	"context"
	"slices"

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
			if err := p.patchPod(ctx, in, metadataPatch{Labels: entry(model.LabelRole, role)}); err != nil {
				return err
			}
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
