//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	goruntime "runtime"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cachev1 "github.com/driftsim/driftsim/examples/ownoperator/api/v1"
	"github.com/driftsim/driftsim/sim"
)

func worldRows() []row {
	return []row{
		{work: work{"Start and stop a world with an operator", startWorld}, baseline: startEnvtest, faster: 1000},
		{work: reconciles("A hosted reconcile: Get, status update", 0, true), baseline: updatePod.stock(1), faster: 75},
		{work: reconciles("That reconcile after 100,000", 100_000, true), baseline: updatePod.stock(1), faster: 75},
		{work: reconciles("That reconcile with no CRD schema", 0, false), baseline: updatePod.stock(1), faster: 75},
		{work: rolls(3, 6), baseline: rollForReal, faster: 500},
	}
}

var cacheScheme = newScheme(cachev1.AddToScheme)

func newScheme(add func(*runtime.Scheme) error) *runtime.Scheme {
	scheme := runtime.NewScheme()
	must(errors.Join(clientgoscheme.AddToScheme(scheme), add(scheme)))
	return scheme
}

// counting hosts an operator that counts in a Cache's status, once a second.
func counting(schema bool) sim.Config {
	crd := get(sim.LoadCRDs(cacheCRD()))[0]
	if !schema {
		crd = crd.DeepCopy()
		crd.Spec.Versions[0].Schema = nil
	}
	return sim.Config{Scheme: cacheScheme, CRDs: []*apiextensionsv1.CustomResourceDefinition{crd}, Operator: func(mgr ctrl.Manager) error {
		return ctrl.NewControllerManagedBy(mgr).For(&cachev1.Cache{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
			Complete(reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
				var cache cachev1.Cache
				must(mgr.GetClient().Get(ctx, req.NamespacedName, &cache))
				cache.Status.Phase = cachev1.Ready
				cache.Status.ReadyReplicas++
				return ctrl.Result{RequeueAfter: time.Second}, mgr.GetClient().Status().Update(ctx, &cache)
			}))
	}}
}

// cacheCRD finds the file beside the source, from any working directory.
func cacheCRD() string {
	_, file, _, _ := goruntime.Caller(0)
	return filepath.Join(file, "../../ownoperator/config/crd")
}

func startWorld(t *timer) {
	for config := counting(true); t.next(); {
		inWorld(config, func(w *sim.World) { w.Advance(0) })
	}
}

func reconciles(name string, earlier int, schema bool) work {
	return work{name, func(t *timer) {
		inWorld(counting(schema), func(w *sim.World) {
			cache := newCache()
			must(w.Client().Create(ctx, cache))
			for w.Advance(time.Duration(earlier)*time.Second + time.Second/2); t.next(); {
				w.Advance(time.Second)
			}
			if must(w.Client().Get(ctx, client.ObjectKeyFromObject(cache), cache)); int(cache.Status.ReadyReplicas) != earlier+1+t.n {
				panic(fmt.Sprint(cache.Status.ReadyReplicas, " reconciles in ", earlier+1+t.n, " seconds"))
			}
		})
	}}
}

func rolls(replicas int32, nodes int) work {
	return work{fmt.Sprintf("Create and roll a StatefulSet of %d with claims, on %d nodes", replicas, nodes), func(t *timer) {
		config := sim.Config{Nodes: newNodes(nodes)}
		for t.next() {
			inWorld(config, func(w *sim.World) {
				roll(w.Client(), "db", replicas, func(done func() bool) {
					for !done() {
						w.Advance(time.Duration(replicas) * time.Second)
					}
				})
			})
		}
	}}
}

func newNodes(n int) (nodes []sim.Node) {
	for i := range n {
		nodes = append(nodes, sim.Node{Name: fmt.Sprint("node-", i), Zone: fmt.Sprint("zone-", i%3)})
	}
	return nodes
}

func roll(c client.Client, name string, replicas int32, await func(done func() bool)) {
	pod := newPod(name, 1)
	pod.Labels["set"], pod.Spec.Containers[0].VolumeMounts = name, []corev1.VolumeMount{{Name: "data", MountPath: "/data"}}
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Spec: appsv1.StatefulSetSpec{
		Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: pod.Labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec},
		VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
		}}},
	}}
	rolled := func() bool {
		must(c.Get(ctx, client.ObjectKeyFromObject(set), set))
		return set.Status.ObservedGeneration == set.Generation && set.Status.UpdatedReplicas == replicas && set.Status.ReadyReplicas == replicas
	}
	must(c.Create(ctx, set))
	await(rolled)
	must(c.Patch(ctx, set, client.RawPatch(types.JSONPatchType, []byte(`[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"db:2"}]`))))
	await(rolled)
}
