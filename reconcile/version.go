package reconcile

import (
	"cmp"
	"context"

	"github.com/driftsim/driftsim/engines"
)

// orderVersions holds a component at its old version while the new one would
// break the engine's order. That covers a pod which is replaced for any reason,
// and a downgrade, which goes in reverse.
func (p *pass) orderVersions(ctx context.Context) error {
	for _, last := range p.components {
		for _, first := range p.components {
			if first.Name != last.UpgradesAfter {
				continue
			}
			if err := cmp.Or(
				p.holdBack(ctx, last, first, func(version string) bool { return engines.Newer(last.Version, version) }),
				p.holdBack(ctx, first, last, func(version string) bool { return engines.Newer(version, first.Version) }),
			); err != nil {
				return err
			}
		}
	}
	return nil
}

// holdBack keeps c's version as it was, while a pod of the other component runs one that is in the way.
func (p *pass) holdBack(ctx context.Context, c, other *component, inTheWay func(version string) bool) (err error) {
	was := p.cluster.Status.Component(c.Name).Version
	in := other.find(func(in *instance) bool {
		return in.pod != nil && in.pod.Labels[labelVersion] != c.Version && inTheWay(in.pod.Labels[labelVersion])
	})
	if in != nil {
		c.version, c.after = cmp.Or(was, in.pod.Labels[labelVersion]), other
	} else if was != "" && was != c.Version {
		if err = p.confirm(ctx, other); err != nil {
			c.version, c.after = was, other
		}
	}
	return err
}
