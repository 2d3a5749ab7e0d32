// Package flaws holds operators that are the reconcile core with one thing
// wrong, each the thing that was wrong in a public bug report.
package flaws

import (
	"context"
	"fmt"
	"slices"
	"strings"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/starrocks"
	"github.com/driftsim/driftsim/engines/starrocks/starrocksmodel"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/reconcile"
	"github.com/driftsim/driftsim/sim"
)

// A Flaw is a way to spoil the core. The zero Flaw leaves it sound.
type Flaw struct {
	Name   string
	Report string
	Story  string
	// Manifest names the report's Cluster, in package manifests.
	Manifest string

	spoil func(*reconcile.Core)
}

// All lists the flaws.
var All = []Flaw{
	{
		Name:     "stale-backend",
		Report:   "https://github.com/apecloud/kubeblocks/issues/7860",
		Story:    "The operator has no leave action for a backend, so it removes the pod and its claim with no decommission.",
		Manifest: "starrocks.yaml",
		spoil:    overlook(func(_ engines.Instance, wanted bool) bool { return !wanted }),
	},
	{
		Name:     "wiped-backend",
		Report:   "https://github.com/apecloud/kubeblocks/issues/7860",
		Story:    "Rebuilding in place runs no leave and no join, so the backend returns alive on an empty disk.",
		Manifest: "starrocks.yaml",
		spoil:    overlook(func(in engines.Instance, _ bool) bool { return in.Rebuilding }),
	},
}

// Names returns the flaws' names, for a usage message.
func Names() string {
	names := make([]string, len(All))
	for i, flaw := range All {
		names[i] = flaw.Name
	}
	return strings.Join(names, ", ")
}

// Named returns a flaw, or the sound core for "".
func Named(name string) (Flaw, error) {
	if i := slices.IndexFunc(All, func(f Flaw) bool { return f.Name == name }); i >= 0 {
		return All[i], nil
	}
	if name != "" {
		return Flaw{}, fmt.Errorf("there is no flaw %q; there are %s", name, Names())
	}
	return Flaw{}, nil
}

// Engines returns the databases that the examples' operator can run.
func Engines() []engines.Definition { return []engines.Definition{starrocks.Definition{}} }

// Scenario returns the core with this flaw, hosted like any other operator.
func (f Flaw) Scenario(cluster *model.Cluster) props.Scenario {
	return props.Scenario{Cluster: cluster, World: sim.Config{
		Engines: []engines.Model{starrocksmodel.New},
		Operator: func(mgr ctrl.Manager) error {
			core := &reconcile.Core{Engines: Engines(), Access: engines.Access{Connector: sim.Connector(mgr), Exec: sim.Exec(mgr)}}
			if f.spoil != nil {
				f.spoil(core)
			}
			return core.SetupWithManager(mgr)
		},
	}}
}

// overlook makes the core take some backends for non-members, as an operator
// does that never asks the database about them.
func overlook(which func(in engines.Instance, wanted bool) bool) func(*reconcile.Core) {
	return func(core *reconcile.Core) {
		for i, engine := range core.Engines {
			core.Engines[i] = overlooking{engine, which}
		}
	}
}

type overlooking struct {
	engines.Definition
	which func(in engines.Instance, wanted bool) bool
}

func (o overlooking) Admin(access engines.Access) engines.Admin {
	return overlookingAdmin{o.Definition.Admin(access), o}
}

type overlookingAdmin struct {
	engines.Admin
	engine overlooking
}

func (a overlookingAdmin) Observe(ctx context.Context, site *engines.Site) (engines.View, error) {
	view, err := a.Admin.Observe(ctx, site)
	if err != nil {
		return view, err
	}
	view.Problem = "" // nor does it ask about data
	components, err := a.engine.Components(site.Cluster)
	view.Members = slices.DeleteFunc(view.Members, func(m engines.Member) bool {
		spec, _ := site.Cluster.ParseInstance(m.Instance)
		votes := slices.ContainsFunc(components, func(c engines.Component) bool { return c.Name == spec.Name && c.Voting })
		return !votes && a.engine.which(site.Instance(m.Instance), slices.Contains(site.Cluster.Instances(spec), m.Instance))
	})
	return view, err
}
