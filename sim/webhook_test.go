package sim_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// A censor fills in a ConfigMap's owner, who must have a Secret and cannot change.
type censor struct{ client client.Client }

func (censor) Default(_ context.Context, m *corev1.ConfigMap) error {
	if m.Data["owner"] == "panic" {
		panic("boom")
	}
	m.Data["owner"] = cmp.Or(m.Data["owner"], "root")
	return nil
}

func (c censor) ValidateCreate(ctx context.Context, m *corev1.ConfigMap) (admission.Warnings, error) {
	if c.client.Get(ctx, key(m.Data["owner"]), &corev1.Secret{}) != nil {
		return nil, errors.New("unknown owner")
	}
	return nil, nil
}

func (censor) ValidateUpdate(_ context.Context, old, m *corev1.ConfigMap) (admission.Warnings, error) {
	if old.Data["owner"] != m.Data["owner"] {
		return nil, errors.New("the owner is fixed")
	}
	return nil, nil
}

func (censor) ValidateDelete(_ context.Context, m *corev1.ConfigMap) (admission.Warnings, error) {
	if m.Name == "kept" {
		return nil, errors.New("it is kept")
	}
	return nil, nil
}

func censored(f reconcileFunc) sim.Config {
	return sim.Config{Operator: func(mgr ctrl.Manager) error {
		c := censor{mgr.GetClient()}
		return errors.Join(operator(f).Operator(mgr), ctrl.NewWebhookManagedBy(mgr, &corev1.ConfigMap{}).WithDefaulter(c).WithValidator(c).Complete())
	}}
}

func ownedBy(name, owner string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: named(name), Data: map[string]string{"owner": owner}}
}

func rootSecret() *corev1.Secret { return &corev1.Secret{ObjectMeta: named("root")} }

func TestWebhooksDefaultThenValidateEveryWrite(t *testing.T) {
	const denied = `admission webhook "vconfigmap-v1.kb.io" denied the request: `
	inWorld(t, censored(ensureConfigMap), func(b bench) {
		c, kept := b.Client(), newConfigMap("kept")
		err := c.Create(ctx, kept)
		equal(b, "create", fmt.Sprint(err), denied+"unknown owner")
		equal(b, "forbidden", apierrors.IsForbidden(err), true)
		b.create(rootSecret(), kept)
		equal(b, "defaulted", kept.Data["owner"], "root")
		equal(b, "again", apierrors.IsAlreadyExists(c.Create(ctx, newConfigMap("kept"))), true)

		equal(b, "update", fmt.Sprint(c.Update(ctx, ownedBy("kept", "eve"))), denied+"the owner is fixed")
		patch := func(data string) error {
			return c.Patch(ctx, kept, client.RawPatch(types.MergePatchType, []byte(data)))
		}
		equal(b, "patch", fmt.Sprint(patch(`{"data":{"owner":"eve"}}`)), denied+"the owner is fixed")
		b.must(patch(`{"data":{"owner":null,"a":"2"}}`))
		equal(b, "patched", fmt.Sprint(kept.Data), "map[a:2 owner:root]")
		equal(b, "stale patch", apierrors.IsConflict(patch(`{"metadata":{"resourceVersion":"1"}}`)), true)

		dry := newConfigMap("dry")
		b.must(c.Create(ctx, dry, client.DryRunAll))
		equal(b, "dry run", fmt.Sprint(dry.Data["owner"], " ", b.exists(dry)), "root false")

		b.create(newConfigMap("a"))
		equal(b, "delete", fmt.Sprint(c.Delete(ctx, kept)), denied+"it is kept")
		equal(b, "delete all", fmt.Sprint(c.DeleteAllOf(ctx, &corev1.ConfigMap{}, client.InNamespace("default"))), denied+"it is kept")
		equal(b, "left", fmt.Sprint(b.exists(newConfigMap("a")), b.exists(kept)), "false true")
	})
}

type sizer struct{}

func (sizer) Default(_ context.Context, w *Widget) error {
	w.Spec.Size = max(w.Spec.Size, 2)
	return nil
}

func TestWebhooksOfACustomResourceAnswerInTheClientsForm(t *testing.T) {
	config := sim.Config{Scheme: widgetScheme, Operator: func(mgr ctrl.Manager) error {
		return ctrl.NewWebhookManagedBy(mgr, &Widget{}).WithDefaulter(sizer{}).Complete()
	}}
	for _, face := range []func(bench) client.Client{func(b bench) client.Client { return b.Client() }, bench.restClient} {
		withWidgets(t, config, func(b bench) {
			c, typed, document, applied := face(b), &Widget{ObjectMeta: named("a")}, newWidget("b", "spec: {size: 1}"), newWidget("c", "spec: {size: 1}")
			typed.Spec.Size = 1
			b.must(errors.Join(c.Create(ctx, typed), c.Create(ctx, document), c.Update(ctx, typed), c.Update(ctx, document)))
			b.must(c.Patch(ctx, typed, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"size":1}}`))))
			b.must(c.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), client.FieldOwner("test")))
			size := func(u *unstructured.Unstructured) string {
				return fmt.Sprint(u.GetKind(), u.Object["spec"].(map[string]any)["size"])
			}
			equal(b, "sizes", fmt.Sprintf("%d %s %s", typed.Spec.Size, size(document), size(applied)), "2 Widget2 Widget2")
			strict := client.FieldValidation(metav1.FieldValidationStrict)
			equal(b, "strict", apierrors.IsBadRequest(c.Create(ctx, newWidget("d", "spec: {size: 1, typo: 1}"), strict)), true)
		})
	}
}

func TestWebhooksSeeTheOperatorsWritesAndDieWithIt(t *testing.T) {
	inWorld(t, censored(ensureConfigMap), func(b bench) {
		child := newConfigMap("a")
		b.create(rootSecret(), newCluster("a"))
		b.settled(child)
		equal(b, "defaulted", child.Data["owner"], "root")

		b.inject(sim.StopOperator(), time.Minute)
		b.contains(fmt.Sprint(b.Client().Create(ctx, newConfigMap("b"))), `Internal error occurred: failed calling webhook "mconfigmap-v1.kb.io": failed to call webhook`)
		b.create(newService("unhooked"))
		b.settle()
		b.create(newConfigMap("b"))
	})
}

func TestAPatchOutlivesAWriteDuringItsWebhooks(t *testing.T) {
	for seed := range uint64(10) {
		config := censored(func(ctx context.Context, mgr ctrl.Manager, c *model.Cluster) (ctrl.Result, error) {
			if err := mgr.GetClient().Patch(ctx, newConfigMap("shared"), client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"data":{%q:"x"}}`, c.Name))); err != nil {
				t.Error(err)
			}
			return ctrl.Result{}, nil
		})
		config.Seed = seed
		inWorld(t, config, func(b bench) {
			shared := newConfigMap("shared")
			b.create(rootSecret(), shared, newCluster("x"), newCluster("y"), newCluster("z"))
			b.settled(shared)
			equal(b, "data", fmt.Sprint(shared.Data), "map[a:1 owner:root x:x y:x z:x]")
		})
	}
}

func TestAWebhooksPanicIsReported(t *testing.T) {
	config := censored(ensureConfigMap)
	config.Scheme, config.CRDs = scheme, model.CRDs()
	err := sim.Run(config, func(w *sim.World) error {
		bench{TB: t}.contains(fmt.Sprint(w.Client().Create(ctx, ownedBy("a", "panic"))), "panic: boom")
		return w.Settle()
	})
	equal(t, fmt.Sprint(err), errors.Is(err, sim.ErrPanic), true)
}

// podPolice refuses pods at a path of its own, and tells what it saw.
var podPolice = sim.Config{Operator: func(mgr ctrl.Manager) error {
	mgr.GetWebhookServer().Register("/police", &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, r admission.Request) admission.Response {
		return admission.Denied(fmt.Sprint(r.Operation, " ", r.Name, " defaulted: ", strings.Contains(string(r.Object.Raw), "restartPolicy")))
	})})
	return nil
}}

func policing(resource string, policy registration.FailurePolicyType) *registration.MutatingWebhookConfiguration {
	return &registration.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "police"}, Webhooks: []registration.MutatingWebhook{{
		Name:           "police.example.com",
		FailurePolicy:  &policy,
		ClientConfig:   registration.WebhookClientConfig{Service: &registration.ServiceReference{Namespace: "default", Name: "police", Path: new("/police")}},
		ObjectSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "exempt", Operator: metav1.LabelSelectorOpDoesNotExist}}},
		Rules: []registration.RuleWithOperations{{
			Operations: []registration.OperationType{registration.OperationAll},
			Rule:       registration.Rule{APIGroups: []string{""}, APIVersions: []string{"*"}, Resources: []string{resource}},
		}},
	}}}
}

func TestConfigurationsSayWhatAHandlerIsFor(t *testing.T) {
	inWorld(t, podPolice, func(b bench) {
		b.contains(fmt.Sprint(b.Client().Create(ctx, newPod("a"))), "the webhook at /police, since nothing says")
		b.create(policing("pods", registration.Ignore))
		equal(b, "refusal", fmt.Sprint(b.Client().Create(ctx, newPod("a"))), `admission webhook "police.example.com" denied the request: CREATE a defaulted: true`)
		exempt := newPod("exempt")
		exempt.Labels = map[string]string{"exempt": ""}
		b.create(exempt, newConfigMap("a"))
		b.inject(sim.StopOperator(), time.Minute)
		b.create(newPod("a"))
	})
}

func TestWebhooksThatCannotBeCalledAreNamed(t *testing.T) {
	inWorld(t, podPolice, func(b bench) {
		pod := newPod("a")
		b.create(policing("pods/status", registration.Fail), pod)
		b.contains(fmt.Sprint(b.Client().Status().Update(ctx, pod)), "webhook police.example.com for the status subresource")
		_, err := b.Clientset().CoreV1().Pods("default").UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		b.contains(fmt.Sprint(err), "write with World.Client")
		b.must(b.Clientset().CoreV1().Pods("default").Delete(ctx, "a", metav1.DeleteOptions{}))
	})
	err := sim.Run(podPolice, func(w *sim.World) error {
		return errors.Join(w.Client().Create(ctx, policing("pods", registration.Fail)), w.Client().Create(ctx, newStatefulSet("db", 1)), w.Settle())
	})
	bench{TB: t}.contains(fmt.Sprint(err), "for Pod db-0, which the StatefulSet controller creates")
}
