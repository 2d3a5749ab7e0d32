package sim_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// threeWrites makes the ConfigMaps x, y and z, and logs those that its cache lacked.
func threeWrites(lacked *[]string) sim.Config {
	return operator(func(ctx context.Context, mgr ctrl.Manager, _ *model.Cluster) (_ ctrl.Result, err error) {
		for _, name := range []string{"x", "y", "z"} {
			if mgr.GetClient().Get(ctx, key(name), newConfigMap(name)) != nil {
				*lacked = append(*lacked, name)
				err = errors.Join(err, client.IgnoreAlreadyExists(mgr.GetClient().Create(ctx, newConfigMap(name))))
			}
		}
		return ctrl.Result{}, err
	})
}

func TestAnObserverKnowsTheOrdinalAndKindOfAWrite(t *testing.T) {
	for _, noParking := range []bool{false, true} {
		config := threeWrites(new([]string))
		config.NoParking = noParking
		inWorld(t, config, func(b bench) {
			var seen []string
			b.Observe(func(e sim.Entry) { seen = append(seen, fmt.Sprint(b.Writes(), " ", e.Verb, " ", e.Kind)) })
			b.inject(sim.CrashOperator(2), 0)
			b.create(newCluster("a"))
			b.settle()
			equal(b, "seen", strings.Join(seen, ", "),
				"0 fault , 0 create Cluster.driftsim.dev, 1 create ConfigMap, 2 fault , 2 create ConfigMap, 3 create ConfigMap")
			equal(b, "writes", b.Writes(), 3)
		})
	}
}

func TestStaleViewGoesBackToJustBeforeAWrite(t *testing.T) {
	for n, want := range map[int]string{2: "[y z]", 3: "[z]", 4: "[]"} {
		var lacked []string
		inWorld(t, threeWrites(&lacked), func(b bench) {
			b.inject(sim.StaleView(n), 0)
			b.create(newCluster("a"))
			b.settle()
			lacked = nil
			b.Heal()
			b.settle()
			equal(b, "lacked after the restart", fmt.Sprint(lacked), want)
		})
	}
}

func TestFailuresAreThoseOfTheLiveProcess(t *testing.T) {
	inWorld(t, operator(func(_ context.Context, _ ctrl.Manager, c *model.Cluster) (ctrl.Result, error) {
		return ctrl.Result{}, errors.New("no " + c.Name)
	}), func(b bench) {
		b.create(newCluster("b"), newCluster("a"))
		b.Advance(time.Second)
		equal(b, "failures", fmt.Sprint(b.Failures()), "[{operator/cluster/a no a} {operator/cluster/b no b}]")
		b.inject(sim.StopOperator(), 0)
		equal(b, "while it is down", len(b.Failures()), 0)
	})
}
