package ownoperator_test

import (
	"errors"
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/driftsim/driftsim/examples/ownoperator"
	cachev1 "github.com/driftsim/driftsim/examples/ownoperator/api/v1"
	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

func TestCache(t *testing.T) { props.Check(t, scenario(t)) }

func FuzzCache(f *testing.F) { props.Fuzz(f, scenario(f)) }

func scenario(t testing.TB) props.Scenario {
	scheme := runtime.NewScheme()
	crds, err := sim.LoadCRDs("config/crd")
	if err := errors.Join(err, clientgoscheme.AddToScheme(scheme), cachev1.AddToScheme(scheme)); err != nil {
		t.Fatal(err)
	}
	return props.Scenario{
		World: sim.Config{Scheme: scheme, CRDs: crds, Operator: func(mgr ctrl.Manager) error {
			return (&ownoperator.CacheReconciler{Client: mgr.GetClient(), Scheme: scheme}).SetupWithManager(mgr)
		}},
		Resource: &cachev1.Cache{
			ObjectMeta: metav1.ObjectMeta{Name: "web"},
			Spec:       cachev1.CacheSpec{Replicas: 2, Image: "cache:1"},
		},
		Actions: []props.Action{
			props.Set("spec.replicas", 0, 1, 3),
			props.Set("spec.image", "cache:1", "cache:2"),
			props.Recreate(),
		},
		Invariants: []props.Invariant{props.AtRest("ready", func(w *sim.World, c *cachev1.Cache) error {
			if pods := len(w.Snapshot().Pods); c.Status.Phase != cachev1.Ready || pods != int(c.Spec.Replicas) {
				return fmt.Errorf("it is %s, with %d of %d pods", c.Status.Phase, pods, c.Spec.Replicas)
			}
			return nil
		})},
	}
}
