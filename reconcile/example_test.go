package reconcile_test

import (
	"fmt"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/starrocks"
	"github.com/driftsim/driftsim/engines/starrocks/starrocksmodel"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/reconcile"
	"github.com/driftsim/driftsim/sim"
)

func ExampleCore() {
	operator := func(mgr ctrl.Manager) error {
		core := &reconcile.Core{
			Engines: []engines.Definition{starrocks.Definition{}},
			Access:  engines.Access{Connector: sim.Connector(mgr), Exec: sim.Exec(mgr)},
		}
		return core.SetupWithManager(mgr)
	}
	world := sim.Config{Scheme: scheme, CRDs: model.CRDs(), Operator: operator, Engines: []engines.Model{starrocksmodel.New}}
	err := sim.Run(world, func(w *sim.World) error {
		if err := w.Client().Create(w.Context(), newCluster(1, 2)); err != nil {
			return err
		}
		err := w.Settle()
		for _, m := range w.Database("default", "db").Members {
			fmt.Println(m.Pod, m.Role, m.Alive)
		}
		return err
	})
	fmt.Println(err)
	// Output:
	// db-be-0 backend true
	// db-be-1 backend true
	// db-fe-0 leader true
	// <nil>
}
