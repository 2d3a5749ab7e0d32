package flaws

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/reconcile"
)

// An engineFlaw replaces parts of each engine. A nil one stays as it is.
type engineFlaw struct {
	container func(engines.Component, engines.Launch, *corev1.Container)
	// observed changes what the core hears from the database.
	observed  func(site, engines.View, error) (engines.View, error)
	leaver    func(site, string) string
	checkStop func(error) error
	// repairSQL changes the connections of a repair, and no others.
	repairSQL sqlFlaw
	admin     func(engines.Admin) engines.Admin
}

// A site also tells what the engine makes of the cluster.
type site struct {
	*engines.Site
	engine engines.Definition
}

func (s site) component(instance string) engines.Component {
	spec, _ := s.Cluster.ParseInstance(instance)
	components, _ := s.engine.Components(s.Cluster) // the core has accepted the cluster
	return components[slices.IndexFunc(components, func(c engines.Component) bool { return c.Name == spec.Name })]
}

func wanted(cluster *model.Cluster, instance string) bool {
	spec, _ := cluster.ParseInstance(instance)
	return spec != nil && slices.Contains(cluster.Instances(spec), instance)
}

// overlook makes the core take some members for none, as an operator does that never asks the database about them.
func overlook(which func(site, engines.Instance) bool) spoiler {
	return engineFlaw{observed: func(s site, view engines.View, err error) (engines.View, error) {
		view.Members = slices.DeleteFunc(view.Members, func(m engines.Member) bool { return which(s, s.Instance(m.Instance)) })
		return view, err
	}}.spoil
}

// surplus reports whether an instance is to go for good, and is not standing in for one that is being rebuilt.
func (s site) surplus(in engines.Instance) bool {
	return !wanted(s.Cluster, in.Name) && !slices.ContainsFunc(s.Instances, func(other engines.Instance) bool { return other.Rebuilding })
}

func (f engineFlaw) spoil(core *reconcile.Core) {
	for i, engine := range core.Engines {
		core.Engines[i] = flawedEngine{engine, f}
	}
}

type flawedEngine struct {
	engines.Definition
	engineFlaw
}

func (e flawedEngine) Container(c *model.Cluster, launch engines.Launch) corev1.Container {
	container := e.Definition.Container(c, launch)
	if e.container != nil {
		e.container(site{&engines.Site{Cluster: c}, e.Definition}.component(launch.Instance), launch, &container)
	}
	return container
}

func (e flawedEngine) Admin(access engines.Access) engines.Admin {
	admin := e.Definition.Admin(access)
	if e.admin != nil {
		admin = e.admin(admin)
	}
	return flawedAdmin{admin, e, access}
}

type flawedAdmin struct {
	engines.Admin
	flaw   flawedEngine
	access engines.Access
}

func (a flawedAdmin) Observe(ctx context.Context, s *engines.Site) (engines.View, error) {
	view, err := a.Admin.Observe(ctx, s)
	if a.flaw.observed != nil {
		return a.flaw.observed(site{s, a.flaw.Definition}, view, err)
	}
	return view, err
}

func (a flawedAdmin) Repair(ctx context.Context, s *engines.Site) error {
	if a.flaw.repairSQL == nil {
		return a.Admin.Repair(ctx, s)
	}
	access := a.access
	access.Connector = a.flaw.repairSQL.through(access.Connector)
	return a.flaw.Definition.Admin(access).Repair(ctx, s)
}

func (a flawedAdmin) Leave(ctx context.Context, s *engines.Site, instance string) error {
	if a.flaw.leaver != nil {
		instance = a.flaw.leaver(site{s, a.flaw.Definition}, instance)
	}
	return a.Admin.Leave(ctx, s, instance)
}

func (a flawedAdmin) CheckStop(ctx context.Context, s *engines.Site, instance string) error {
	err := a.Admin.CheckStop(ctx, s, instance)
	if a.flaw.checkStop != nil {
		return a.flaw.checkStop(err)
	}
	return err
}
