package sim_test

import (
	"runtime"
	"testing"
	"weak"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/driftsim/driftsim/sim"
)

func TestGlobalLoggerKeepsNothingOfAWorld(t *testing.T) {
	var logged weak.Pointer[[1024]byte]
	inWorld(t, sim.Config{Operator: func(ctrl.Manager) error {
		value := new([1024]byte)
		logged = weak.Make(value)
		ctrl.Log.WithValues("value", value).Info("set up")
		return nil
	}}, func(w bench) { w.Advance(0) })
	if runtime.GC(); logged == (weak.Pointer[[1024]byte]{}) || logged.Value() != nil {
		t.Error("the value was never logged, or is still held")
	}
}
