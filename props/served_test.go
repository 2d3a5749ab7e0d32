package props_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

func TestACommandMeetsOnlyTheFaultsThatCanStrikeIt(t *testing.T) {
	s := web()
	drawn := func() (steps string) {
		for seed := range 200 {
			steps += s.Plans().Example(seed).String()
		}
		return steps
	}
	contains(t, drawn(), "freeze-cache", "rewind-cache")
	s.World = sim.Config{Command: &sim.Command{Args: []string{"operator"}}}
	steps := drawn()
	contains(t, steps, "crash-operator", "stop-operator", "lose-reply", "conflict")
	if strings.Contains(steps, "-cache") || strings.Contains(steps, "stale-view") {
		t.Fatal("a fault in the cache was drawn")
	}
}

func TestAPanicInARunnableIsAFinding(t *testing.T) {
	s := web()
	s.World.Operator = func(mgr ctrl.Manager) error {
		return mgr.Add(manager.RunnableFunc(func(context.Context) error {
			time.Sleep(time.Second)
			panic("boom")
		}))
	}
	result, err := props.Run(s, s.Plans().Example(1))
	contains(t, fmt.Sprint(result, err), "convergence broke", "boom")
}
