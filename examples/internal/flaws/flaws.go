// Package flaws holds operators that are the reconcile core with one thing
// wrong, each the thing that was wrong in a public bug report.
package flaws

import (
	"fmt"
	"slices"
	"strings"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/apecloudmysql"
	"github.com/driftsim/driftsim/engines/apecloudmysql/apecloudmysqlmodel"
	"github.com/driftsim/driftsim/engines/mysql"
	"github.com/driftsim/driftsim/engines/mysql/mysqlmodel"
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
	// Manifest names the Cluster to try it on, in package manifests.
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
	{
		Name:     "two-leaders",
		Report:   "https://github.com/apecloud/kubeblocks/issues/4217",
		Story:    "Only a pod's own probe changes its role label, so a leader on a dead node keeps the label beside its successor.",
		Manifest: "mysql-consensus.yaml",
		spoil:    labelOnlyTheLiving,
	},
	{
		Name:     "phantom-running",
		Report:   "https://github.com/apecloud/kubeblocks/issues/4217",
		Story:    "An instance is reported by its pod's phase, which stays Running when no container does.",
		Manifest: "mysql-consensus.yaml",
		spoil:    trustThePhase,
	},
	{
		Name:     "blocked-drain",
		Report:   "https://github.com/apecloud/kubeblocks/issues/6599",
		Story:    "The disruption budget has neither minAvailable nor maxUnavailable, so a node drain can evict nothing.",
		Manifest: "mysql-consensus.yaml",
		spoil:    emptyTheBudget,
	},
	{
		Name:     "stuck-volume",
		Report:   "https://github.com/apecloud/kubeblocks/issues/6599",
		Story:    "Volume errors are only events, and the operator reads none, so status never says why a pod does not start.",
		Manifest: "mysql-consensus.yaml",
		spoil:    readNoEvents,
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
func Engines() []engines.Definition {
	return []engines.Definition{starrocks.Definition{}, apecloudmysql.Definition{}, mysql.Definition{}}
}

// Scenario returns the core with this flaw, hosted like any other operator.
func (f Flaw) Scenario(cluster *model.Cluster) props.Scenario {
	return props.Scenario{Cluster: cluster, World: sim.Config{
		Engines: []engines.Model{starrocksmodel.New, apecloudmysqlmodel.New, mysqlmodel.New},
		Operator: func(mgr ctrl.Manager) error {
			core := &reconcile.Core{
				Engines: Engines(), Access: engines.Access{Connector: sim.Connector(mgr), Exec: sim.Exec(mgr)},
				Client: mgr.GetClient(), Reader: mgr.GetAPIReader(),
			}
			if f.spoil != nil {
				f.spoil(core)
			}
			return core.SetupWithManager(mgr)
		},
	}}
}
