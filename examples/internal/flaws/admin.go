package flaws

import (
	"context"
	"slices"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/reconcile"
)

// overlook makes the core take some backends for non-members, as an operator
// does that never asks the database about them.
func overlook(which func(in engines.Instance, wanted bool) bool) func(*reconcile.Core) {
	return misread(func(engine engines.Definition, site *engines.Site, view *engines.View) {
		view.Problem = ""                                // nor does it ask about data
		components, _ := engine.Components(site.Cluster) // the core has accepted the cluster
		view.Members = slices.DeleteFunc(view.Members, func(m engines.Member) bool {
			spec, _ := site.Cluster.ParseInstance(m.Instance)
			votes := slices.ContainsFunc(components, func(c engines.Component) bool { return c.Name == spec.Name && c.Voting })
			return !votes && which(site.Instance(m.Instance), slices.Contains(site.Cluster.Instances(spec), m.Instance))
		})
	})
}

// A misreading changes what the core hears from a database.
type misreading func(engines.Definition, *engines.Site, *engines.View)

func misread(change misreading) func(*reconcile.Core) {
	return func(core *reconcile.Core) {
		for i, engine := range core.Engines {
			core.Engines[i] = misreadEngine{engine, change}
		}
	}
}

type misreadEngine struct {
	engines.Definition
	change misreading
}

func (e misreadEngine) Admin(access engines.Access) engines.Admin {
	return misreadAdmin{e.Definition.Admin(access), e}
}

type misreadAdmin struct {
	engines.Admin
	engine misreadEngine
}

func (a misreadAdmin) Observe(ctx context.Context, site *engines.Site) (engines.View, error) {
	view, err := a.Admin.Observe(ctx, site)
	a.engine.change(a.engine.Definition, site, &view)
	return view, err
}
