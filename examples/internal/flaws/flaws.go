// Package flaws holds operators that are the reconcile core with one thing
// wrong, most of them the thing that was wrong in a public bug report.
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
	Report string // empty if it follows none
	Story  string
	// Manifest names the Cluster to try it on, in package manifests.
	Manifest string
	// Breaks is the invariant that it is expected to break. The search is not told.
	Breaks string

	spoil []spoiler
}

type spoiler func(*reconcile.Core)

// All lists the flaws: the incidents', one for each class of report, and those of a failover.
var All = slices.Concat(Incidents, classes, failovers)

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
			for _, spoil := range f.spoil {
				spoil(core)
			}
			return core.SetupWithManager(mgr)
		},
	}}
}
