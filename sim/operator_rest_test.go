package sim_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// withClientset is an operator that makes a ConfigMap with a concrete Clientset, and tells what each try returned.
func withClientset(tries *[]error) reconcileFunc {
	return func(ctx context.Context, mgr ctrl.Manager, c *model.Cluster) (ctrl.Result, error) {
		api, err := kubernetes.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
		if err == nil {
			_, err = api.CoreV1().ConfigMaps("default").Create(ctx, newConfigMap(c.Name), metav1.CreateOptions{})
		}
		*tries = append(*tries, err)
		return ctrl.Result{}, client.IgnoreAlreadyExists(err)
	}
}

func TestTheOperatorsClientsetMeetsItsFaults(t *testing.T) {
	var tries []error
	inWorld(t, operator(withClientset(&tries)), func(b bench) {
		var writers []string
		b.Observe(func(e sim.Entry) {
			if e.Subject == "ConfigMap/a" {
				writers = append(writers, e.Actor)
			}
		})
		b.inject(sim.LoseReply(1), 0)
		b.create(newCluster("a"))
		b.settle()
		b.contains(fmt.Sprint(tries), `connection reset by peer configmaps "a" already exists]`)
		b.contains(fmt.Sprint(writers), "[operator/cluster/")

		tries = nil
		b.inject(sim.CrashOperator(1), 0)
		b.create(newCluster("b"))
		b.settle()
		equal(b, "the crashed process is cut off", errors.Is(tries[0], context.Canceled), true)
		equal(b, "its write landed", apierrors.IsAlreadyExists(tries[len(tries)-1]), true)
	})
}

func TestDiscoveryWorksDuringSetUpAndNothingIsDialled(t *testing.T) {
	inWorld(t, sim.Config{Operator: func(mgr ctrl.Manager) error {
		bare := rest.CopyConfig(mgr.GetConfig())
		bare.Transport = nil
		_, err := kubernetes.NewForConfigOrDie(bare).ServerVersion()
		equal(t, fmt.Sprint(err, " is by name"), errors.Is(err, errors.ErrUnsupported), true)
		_, err = kubernetes.NewForConfigOrDie(mgr.GetConfig()).ServerResourcesForGroupVersion("apps/v1")
		return err
	}}, func(bench) {})
}

// overHTTP runs f with a Clientset from RESTConfig, and in another world with one from Serve.
func overHTTP(t *testing.T, config sim.Config, prepare func(bench), f func(bench, kubernetes.Interface)) {
	inWorld(t, config, func(b bench) {
		prepare(b)
		f(b, kubernetes.NewForConfigOrDie(b.RESTConfig()))
	})
	inWorld(t, config, func(b bench) {
		prepare(b)
		server, config := b.serve(sim.ServeOptions{})
		server.While(func() { f(b, kubernetes.NewForConfigOrDie(config)) })
	})
}

func TestEndpointsStartForAReaderOverHTTP(t *testing.T) {
	service := func(b bench) {
		s := newService("a")
		s.Spec.Selector = map[string]string{"app": "a"}
		b.create(s)
		b.Advance(time.Minute)
	}
	overHTTP(t, sim.Config{}, service, func(b bench, api kubernetes.Interface) {
		_, err := api.CoreV1().Endpoints("default").Get(ctx, "a", metav1.GetOptions{})
		b.must(err)
	})
}

func TestWebhooksSeeWritesOverHTTP(t *testing.T) {
	overHTTP(t, censored(ensureConfigMap), func(bench) {}, func(b bench, api kubernetes.Interface) {
		maps := api.CoreV1().ConfigMaps("default")
		_, err := maps.Create(ctx, newConfigMap("kept"), metav1.CreateOptions{})
		b.refused(err, "403 Forbidden unknown owner")
		_, err = api.CoreV1().Secrets("default").Create(ctx, rootSecret(), metav1.CreateOptions{})
		b.must(err)
		kept, err := maps.Create(ctx, newConfigMap("kept"), metav1.CreateOptions{})
		b.must(err)
		equal(b, "defaulted", kept.Data["owner"], "root")

		_, err = maps.Update(ctx, ownedBy("kept", "eve"), metav1.UpdateOptions{})
		b.refused(err, "403 Forbidden the owner is fixed")
		kept, err = maps.Patch(ctx, "kept", types.StrategicMergePatchType, []byte(`{"data":{"owner":null,"a":"2"}}`), metav1.PatchOptions{})
		b.must(err)
		equal(b, "patched", fmt.Sprint(kept.Data), "map[a:2 owner:root]")
		applied, err := maps.Apply(ctx, applycorev1.ConfigMap("a", "default").WithData(map[string]string{"a": "1"}), metav1.ApplyOptions{FieldManager: "me"})
		b.must(err)
		equal(b, "applied", fmt.Sprint(applied.Data), "map[a:1 owner:root]")

		b.refused(maps.Delete(ctx, "kept", metav1.DeleteOptions{}), "403 Forbidden it is kept")
		b.refused(maps.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}), "403 Forbidden it is kept")
		b.refused(maps.Delete(ctx, "a", metav1.DeleteOptions{}), "404 NotFound not found")
	})
	policed := func(b bench) { b.create(policing("pods/status", registration.Fail), newPod("a")) }
	overHTTP(t, podPolice, policed, func(b bench, api kubernetes.Interface) {
		_, err := api.CoreV1().Pods("default").UpdateStatus(ctx, newPod("a"), metav1.UpdateOptions{})
		b.contains(fmt.Sprint(err), "webhook police.example.com for the status subresource")
	})
}

func TestWebhooksSeeAnApplyAndOwnNothing(t *testing.T) {
	inWorld(t, censored(ensureConfigMap), func(b bench) {
		apply := func(manager string, data map[string]string) error {
			return b.Client().Apply(ctx, applycorev1.ConfigMap("a", "default").WithData(data), client.FieldOwner(manager))
		}
		b.refused(apply("me", map[string]string{"a": "1"}), "403 Forbidden unknown owner")
		b.create(rootSecret())
		b.must(apply("me", map[string]string{"a": "1"}))
		b.must(apply("me", map[string]string{"b": "2"}))
		b.refused(apply("me", map[string]string{"owner": "eve"}), "403 Forbidden the owner is fixed")
		b.refused(apply("you", map[string]string{"b": "3"}), `409 Conflict conflict with "me"`)

		stored := &corev1.ConfigMap{ObjectMeta: named("a")}
		b.exists(stored)
		mine, err := applycorev1.ExtractConfigMap(stored, "me")
		b.must(err)
		equal(b, "stored, owned and managers", fmt.Sprint(stored.Data, mine.Data, len(stored.ManagedFields)), "map[b:2 owner:root] map[b:2] 1")
	})
}
