package sim_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// run creates the named Clusters and waits for rest.
func run(outer context.Context, config sim.Config, names ...string) error {
	config.Scheme, config.CRDs = scheme, model.CRDs()
	return sim.RunContext(outer, config, func(w *sim.World) (err error) {
		for _, name := range names {
			err = errors.Join(err, w.Client().Create(ctx, newCluster(name)))
		}
		return errors.Join(err, w.Settle())
	})
}

func TestEndingTheContextEndsTheRun(t *testing.T) {
	var over atomic.Bool
	defer over.Store(true)
	outside := make(chan struct{})
	defer close(outside)
	for name, c := range map[string]struct {
		stuck bool
		then  func()
	}{
		"polls":  {false, func() {}},
		"blocks": {true, func() { <-outside }},
		"computes": {true, func() {
			for turns := 0; !over.Load(); {
				turns++
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			cause := errors.New("enough")
			outer, cancel := context.WithCancelCause(ctx)
			err := run(outer, operator(func(context.Context, ctrl.Manager, *model.Cluster) (ctrl.Result, error) {
				cancel(cause)
				c.then()
				return ctrl.Result{RequeueAfter: time.Nanosecond}, nil
			}), "a")
			equal(t, fmt.Sprint(err, " has the cause"), errors.Is(err, cause), true)
			equal(t, fmt.Sprint(err, " is stuck"), errors.Is(err, sim.ErrStuck), c.stuck)
			equal(t, "a later run has the cause", errors.Is(run(outer, sim.Config{}), cause), true)
		})
	}
}

func TestErrorsFitOnAScreen(t *testing.T) {
	var names []string
	for i := range 100 {
		names = append(names, "c"+strconv.Itoa(i))
	}
	var deep func(int)
	deep = func(n int) {
		if n == 0 {
			panic("boom")
		}
		deep(n - 1)
	}
	for _, c := range []struct {
		want error
		fail func() error
	}{
		{sim.ErrFailing, func() error { return errors.New("no") }},
		{sim.ErrFailing, func() error { return errors.New(strings.Repeat("no", 5000)) }},
		{sim.ErrPanic, func() error { deep(50); return nil }},
	} {
		config := operator(func(context.Context, ctrl.Manager, *model.Cluster) (ctrl.Result, error) {
			if time.Now().Second() > 0 && errors.Is(c.want, sim.ErrPanic) {
				return ctrl.Result{}, nil
			}
			return ctrl.Result{}, c.fail()
		})
		err := run(ctx, config, names...)
		equal(t, fmt.Sprint(err), errors.Is(err, c.want) && len(err.Error()) <= 4096 && strings.Count(err.Error(), "\n") < 40, true)
	}
}
