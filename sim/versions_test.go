package sim_test

import (
	"context"
	"fmt"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// asOperator has an operator do something once with its REST configuration, and then looks at the world.
func asOperator(t *testing.T, version string, do func(context.Context, *rest.Config), look func(bench)) {
	done := false
	config := operator(func(ctx context.Context, mgr ctrl.Manager, _ *model.Cluster) (ctrl.Result, error) {
		if !done {
			do(ctx, mgr.GetConfig())
			done = true
		}
		return ctrl.Result{}, nil
	})
	config.ServerVersion = version
	inWorld(t, config, func(b bench) {
		b.create(newCluster("a"))
		b.settle()
		equal(t, "it has acted", done, true)
		look(b)
	})
}

func createAt(ctx context.Context, t *testing.T, config *rest.Config, resource, manifest string) error {
	obj := parse(t, manifest)[0].(*unstructured.Unstructured)
	client := dynamic.NewForConfigOrDie(config).Resource(obj.GroupVersionKind().GroupVersion().WithResource(resource)).Namespace(obj.GetNamespace())
	created, err := client.Create(ctx, obj, metav1.CreateOptions{})
	if err == nil && created.GetAPIVersion() != obj.GetAPIVersion() {
		t.Errorf("asked for %s, and got %s", obj.GetAPIVersion(), created.GetAPIVersion())
	}
	return err
}

func TestServerVersionDecidesTheKinds(t *testing.T) {
	const budget = `{apiVersion: policy/%s, kind: PodDisruptionBudget, metadata: {name: %[1]s, namespace: default}, spec: {minAvailable: 1}}`
	for version, want := range map[string][2]bool{"1.20": {true, false}, "1.24": {true, true}, "1.35": {false, true}} {
		asOperator(t, version, func(ctx context.Context, config *rest.Config) {
			info, err := kubernetes.NewForConfigOrDie(config).ServerVersion()
			equal(t, fmt.Sprint("the version ", err), info.Major+"."+info.Minor, version)
			for _, v := range []string{"v1beta1", "v1"} {
				t.Log(createAt(ctx, t, config, "poddisruptionbudgets", fmt.Sprintf(budget, v)))
			}
		}, func(b bench) {
			stored := func(name string) bool { return b.exists(&policyv1.PodDisruptionBudget{ObjectMeta: named(name)}) }
			equal(t, version, [2]bool{stored("v1beta1"), stored("v1")}, want)
		})
	}
	bench{TB: t}.contains(fmt.Sprint(sim.Run(sim.Config{ServerVersion: "1.9"}, func(*sim.World) error { return nil })), "want one from 1.16 to 1.35")
}

func TestAKindAtAnotherVersionIsTheSameObject(t *testing.T) {
	asOperator(t, "1.21", func(ctx context.Context, config *rest.Config) {
		equal(t, "a CronJob", createAt(ctx, t, config, "cronjobs", `{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: a, namespace: default},
  spec: {schedule: "@yearly", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}}}`), nil)
		event := &eventsv1.Event{ObjectMeta: named("a"), Reason: "Said", Note: "hello", Regarding: corev1.ObjectReference{Namespace: "default", Name: "thing"}}
		_, err := kubernetes.NewForConfigOrDie(config).EventsV1().Events("default").Create(ctx, event, metav1.CreateOptions{})
		equal(t, "an event", err, nil)
	}, func(b bench) {
		equal(t, "the CronJob", b.exists(&batchv1.CronJob{ObjectMeta: named("a")}), true)
		equal(t, "the event", b.events("thing"), "Said: hello")
	})
}

func TestCRDsAreObjects(t *testing.T) {
	const versioned = `{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}`
	for version, definition := range map[string]string{
		"v1":      `versions: [` + versioned + `]`,
		"v1beta1": `version: v1, validation: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}`,
	} {
		asOperator(t, "1.21", func(ctx context.Context, config *rest.Config) {
			crds := dynamic.NewForConfigOrDie(config).Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: version, Resource: "customresourcedefinitions"})
			list, err := crds.List(ctx, metav1.ListOptions{})
			equal(t, fmt.Sprint("those of the Config ", err), len(list.Items), len(model.CRDs()))
			watch, err := crds.Watch(ctx, metav1.ListOptions{ResourceVersion: list.GetResourceVersion()})
			equal(t, "watch", err, nil)
			defer watch.Stop()
			equal(t, "create", createAt(ctx, t, config, "customresourcedefinitions", `{apiVersion: apiextensions.k8s.io/`+version+`, kind: CustomResourceDefinition,
  metadata: {name: toys.example.com}, spec: {group: example.com, scope: Namespaced, names: {kind: Toy, plural: toys}, `+definition+`}}`), nil)
			b := bench{TB: t}
			b.contains(fmt.Sprint((<-watch.ResultChan()).Object), "Established")
			const toy = `{apiVersion: example.com/v1, kind: Toy, metadata: {name: a, namespace: default}, size: %s}`
			b.contains(fmt.Sprint(createAt(ctx, t, config, "toys", fmt.Sprintf(toy, "big"))), "must be of type integer")
			equal(t, "a toy", createAt(ctx, t, config, "toys", fmt.Sprintf(toy, "1")), nil)
		}, func(b bench) { equal(t, fmt.Sprint(b.Gaps()), len(b.Gaps()), 0) })
	}
}
