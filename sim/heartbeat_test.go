package sim_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

type beat func(context.Context, client.Client, *model.Cluster) error

func eachMinute(f beat) sim.Config {
	return operator(func(ctx context.Context, mgr ctrl.Manager, c *model.Cluster) (ctrl.Result, error) {
		return ctrl.Result{RequeueAfter: time.Minute}, f(ctx, mgr.GetClient(), c)
	}, predicate.GenerationChangedPredicate{})
}

func inStatus(edit func(*model.Cluster)) beat {
	return func(ctx context.Context, api client.Client, c *model.Cluster) error {
		edit(c)
		return api.Status().Update(ctx, c)
	}
}

func inAnnotation(value func() string) beat {
	return func(ctx context.Context, api client.Client, c *model.Cluster) error {
		c.Annotations = map[string]string{"seen": value()}
		return api.Update(ctx, c)
	}
}

func TestHeartbeatsDoNotDisturbRest(t *testing.T) {
	for name, c := range map[string]struct {
		changes int // for each object, after its first pass
		beat    beat
	}{
		"condition": {0, inStatus(func(c *model.Cluster) {
			c.Status.Conditions = []metav1.Condition{{
				Type: "Ready", Status: "True", Reason: "Seen", LastTransitionTime: metav1.Now(), Message: "checked at " + time.Now().String(),
			}}
		})},
		"seconds":  {0, inStatus(func(c *model.Cluster) { c.Status.ObservedGeneration = time.Now().Unix() })},
		"RFC 3339": {0, inAnnotation(func() string { return time.Now().Format(time.RFC3339Nano) })},
		"nanos":    {0, inAnnotation(func() string { return strconv.FormatInt(time.Now().UnixNano(), 10) })},
		"data": {0, func(ctx context.Context, api client.Client, c *model.Cluster) error {
			child := newConfigMap(c.Name)
			_, err := ctrl.CreateOrUpdate(ctx, api, child, func() error {
				child.Data["a"] = fmt.Sprintf(`{"at": %d}`, time.Now().UnixMilli())
				return nil
			})
			return err
		}},
		"counter": {20, inStatus(func(c *model.Cluster) { c.Status.ObservedGeneration++ })},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, eachMinute(c.beat), func(b bench) {
				b.create(newCluster("a"), newCluster("b"))
				b.Advance(time.Second)
				heartbeat := map[bool]int{}
				b.Observe(func(e sim.Entry) { heartbeat[e.Heartbeat]++ })
				b.settle()
				equal(b, "changes", heartbeat[false], 2*c.changes)
				equal(b, "heartbeats", heartbeat[true], 2)
			})
		})
	}
}

func TestRewritingTheSpecIsNoHeartbeat(t *testing.T) {
	err := run(ctx, operator(func(ctx context.Context, mgr ctrl.Manager, c *model.Cluster) (ctrl.Result, error) {
		c.Spec.Topology = time.Now().Format(time.RFC3339)
		return ctrl.Result{RequeueAfter: time.Minute}, mgr.GetClient().Update(ctx, c)
	}), "a")
	equal(t, fmt.Sprint(err), errors.Is(err, sim.ErrRestless), true)
}
