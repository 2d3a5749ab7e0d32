package ownoperator_test

import (
	"errors"
	"os"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/driftsim/driftsim/examples/ownoperator"
	cachev1 "github.com/driftsim/driftsim/examples/ownoperator/api/v1"
	"github.com/driftsim/driftsim/sim"
)

func TestCache(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	scheme, crd := runtime.NewScheme(), new(apiextensionsv1.CustomResourceDefinition)
	manifest, err := os.ReadFile("config/crd/cache.example.com_caches.yaml")
	must(errors.Join(err, yaml.UnmarshalStrict(manifest, crd), clientgoscheme.AddToScheme(scheme), cachev1.AddToScheme(scheme)))

	config := sim.Config{Scheme: scheme, CRDs: []*apiextensionsv1.CustomResourceDefinition{crd}, Operator: func(mgr ctrl.Manager) error {
		return (&ownoperator.CacheReconciler{Client: mgr.GetClient(), Scheme: mgr.GetScheme()}).SetupWithManager(mgr)
	}}
	must(sim.Run(config, func(w *sim.World) error {
		ctx, c := w.Context(), w.Client()
		cache := &cachev1.Cache{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}, Spec: cachev1.CacheSpec{Replicas: 1, Image: "cache:1"}}
		expect := func(after string, phase cachev1.Phase, ready int32) {
			t.Helper()
			must(c.Get(ctx, client.ObjectKeyFromObject(cache), cache))
			if want := (cachev1.CacheStatus{ObservedGeneration: cache.Generation, Phase: phase, ReadyReplicas: ready}); cache.Status != want {
				t.Fatalf("after %s the status is %+v, want %+v", after, cache.Status, want)
			}
		}

		must(errors.Join(c.Create(ctx, cache), w.Settle()))
		expect("creation", cachev1.Ready, 1)

		cache.Spec.Replicas = 3
		must(errors.Join(c.Update(ctx, cache), w.Settle()))
		expect("scaling", cachev1.Ready, 3)

		cache.Spec.Image = "cache:2"
		must(errors.Join(c.Update(ctx, cache), w.Settle()))
		expect("a roll", cachev1.Ready, 3)
		var last corev1.Pod
		must(c.Get(ctx, client.ObjectKey{Namespace: "default", Name: "web-0"}, &last))
		if image := last.Spec.Containers[0].Image; image != "cache:2" {
			t.Fatalf("the last pod to roll runs %s", image)
		}

		must(w.Inject(sim.StopNode(last.Spec.NodeName), 10*time.Minute))
		w.Advance(2 * time.Minute)
		expect("a node stopped", cachev1.Progressing, 2)
		must(w.Settle())
		expect("the node returned", cachev1.Ready, 3)
		return nil
	}))
}
