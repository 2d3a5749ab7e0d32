package sim_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/driftsim/driftsim/sim"
)

// An eavesdropper is an operator that only notes the events of its watch.
type eavesdropper struct {
	mgr   ctrl.Manager
	heard []string
	last  client.Object
}

func (e *eavesdropper) on(watched client.Object, options cache.Options) sim.Config {
	hear := func(what string, obj client.Object) bool {
		e.heard, e.last = append(e.heard, what+" "+obj.GetName()), obj
		return true
	}
	return sim.Config{APIOnly: true, Manager: ctrl.Options{Cache: options}, Operator: func(mgr ctrl.Manager) error {
		e.mgr = mgr
		return ctrl.NewControllerManagedBy(mgr).For(watched).WithEventFilter(predicate.Funcs{
			CreateFunc: func(ev event.CreateEvent) bool { return hear("add", ev.Object) },
			UpdateFunc: func(ev event.UpdateEvent) bool { return hear("update", ev.ObjectNew) },
			DeleteFunc: func(ev event.DeleteEvent) bool { return hear("delete", ev.Object) },
		}).Complete(reconcile.Func(func(context.Context, ctrl.Request) (ctrl.Result, error) { return ctrl.Result{}, nil }))
	}}
}

func (e *eavesdropper) story() string { return strings.Join(e.heard, ", ") }

func TestObjectsEnterAndLeaveAFilteredCache(t *testing.T) {
	var e eavesdropper
	mine := labels.Set{"mine": "yes"}
	inWorld(t, e.on(&corev1.ConfigMap{}, cache.Options{
		DefaultFieldSelector: fields.OneTermNotEqualSelector("metadata.name", "hidden"),
		ByObject:             map[client.Object]cache.ByObject{&corev1.ConfigMap{}: {Label: mine.AsSelector()}},
	}), func(b bench) {
		a, hidden := newConfigMap("a"), newConfigMap("hidden")
		hidden.Labels = mine
		b.create(a, hidden)
		b.settle()
		b.amend(a, func() { a.Labels = mine })
		b.amend(a, func() { a.Data["a"] = "2" })
		b.amend(a, func() { a.Labels = nil })
		b.settle()
		equal(b, "events", e.story(), "add a, update a, delete a")
		equal(b, "gone from the cache", apierrors.IsNotFound(e.mgr.GetClient().Get(ctx, key("a"), a)), true)
		b.must(e.mgr.GetAPIReader().Get(ctx, key("a"), a))
	})
}

func TestCacheOfSomeNamespaces(t *testing.T) {
	var e eavesdropper
	config := e.on(&corev1.ConfigMap{}, cache.Options{
		DefaultNamespaces: map[string]cache.Config{"default": {}},
		ByObject:          map[client.Object]cache.ByObject{&corev1.Secret{}: {Namespaces: map[string]cache.Config{cache.AllNamespaces: {}}}},
	})
	inWorld(t, config, func(b bench) {
		elsewhere := metav1.ObjectMeta{Namespace: "kube-system", Name: "b"}
		far, secret := &corev1.ConfigMap{ObjectMeta: elsewhere}, &corev1.Secret{ObjectMeta: elsewhere}
		b.create(newConfigMap("a"), far, secret)
		b.settle()
		c := e.mgr.GetClient()
		equal(b, "events", e.story(), "add a")
		b.contains(fmt.Sprint(c.Get(ctx, client.ObjectKeyFromObject(far), far)), "unable to get: kube-system/b because of unknown namespace")
		b.contains(fmt.Sprint(c.List(ctx, &corev1.ConfigMapList{}, client.InNamespace("kube-system"))), "unable to list")
		b.must(c.Get(ctx, client.ObjectKeyFromObject(secret), secret))
		b.must(c.Get(ctx, client.ObjectKey{Name: "kube-system"}, &corev1.Namespace{}))
	})
}

func TestEachFormIsWatchedAndTransformed(t *testing.T) {
	for _, form := range []client.Object{&corev1.ConfigMap{}, &unstructured.Unstructured{}, &metav1.PartialObjectMetadata{}} {
		form.GetObjectKind().SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
		var e eavesdropper
		inWorld(t, e.on(form, cache.Options{DefaultTransform: func(obj any) (any, error) {
			obj.(client.Object).SetAnnotations(map[string]string{"form": fmt.Sprintf("%T", obj)})
			return obj, nil
		}}), func(b bench) {
			a := newConfigMap("a")
			b.create(a)
			b.settled(a)
			equal(b, "the handler's form", fmt.Sprintf("%T", e.last), fmt.Sprintf("%T", form))
			equal(b, "the transform's form", e.last.GetAnnotations()["form"], fmt.Sprintf("%T", form))
			equal(b, "annotations in the store", len(a.Annotations), 0)
		})
	}
}

func TestResyncRecursAndLetsTheWorldRest(t *testing.T) {
	var e eavesdropper
	inWorld(t, e.on(&corev1.ConfigMap{}, cache.Options{SyncPeriod: new(2 * time.Minute)}), func(b bench) {
		b.create(newConfigMap("a"))
		b.settle()
		equal(b, "at rest", e.story(), "add a, update a")
		b.Advance(7*time.Minute - b.Elapsed())
		equal(b, "later", e.story(), "add a, update a, update a, update a")
	})
}

func TestMissingInformersAndUncachedKinds(t *testing.T) {
	var e eavesdropper
	config := e.on(&corev1.ConfigMap{}, cache.Options{ReaderFailOnMissingInformer: true})
	config.Manager.Client.Cache = &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}
	inWorld(t, config, func(b bench) {
		b.create(newConfigMap("a"), &corev1.Secret{ObjectMeta: named("a")})
		b.settle()
		c := e.mgr.GetClient()
		b.must(errors.Join(c.Get(ctx, key("a"), &corev1.ConfigMap{}), c.Get(ctx, key("a"), &corev1.Secret{})))
		_, missing := errors.AsType[*cache.ErrResourceNotCached](c.List(ctx, &corev1.PodList{}))
		equal(b, "pods are not cached", missing, true)
	})
}

func TestBadCacheOptionsAreNamed(t *testing.T) {
	for want, options := range map[string]cache.Options{
		"field label not supported: data.a": {DefaultFieldSelector: fields.OneTermEqualSelector("data.a", "1")},
		"is not namespaced":                 {ByObject: map[client.Object]cache.ByObject{&corev1.Node{}: {Namespaces: map[string]cache.Config{}}}},
		"transform of ConfigMap a: no":      {DefaultTransform: func(any) (any, error) { return nil, errors.New("no") }},
	} {
		err := sim.Run(new(eavesdropper).on(&corev1.ConfigMap{}, options), func(w *sim.World) error {
			return errors.Join(w.Client().Create(ctx, newConfigMap("a")), w.Settle())
		})
		bench{TB: t}.contains(fmt.Sprint(err), want)
	}
}
