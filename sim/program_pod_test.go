package sim_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim"
)

// deployed is the specimen with its manifests, after some replacements in them.
func deployed(t *testing.T, replace ...string) sim.Config {
	config := specimen(t)
	text, err := os.ReadFile("testdata/specimen.yaml")
	crds, loadErr := sim.LoadCRDs("testdata/gadgets.yaml")
	equal(t, "its files", errors.Join(err, loadErr), nil)
	config.CRDs, config.Objects = crds, parse(t, strings.NewReplacer(replace...).Replace(string(text)))
	config.OperatorNamespace, config.CertManager = "system", true
	config.Program.Deployment, config.Program.Container = "specimen", "manager"
	return config
}

func gadget(t *testing.T, name string, size int) client.Object {
	return parse(t, fmt.Sprintf("{apiVersion: example.com/v1, kind: Gadget, metadata: {name: %s, namespace: default}, size: %d}", name, size))[0]
}

func TestProgramBelievesThatItRunsInItsPod(t *testing.T) {
	t.Parallel()
	config := deployed(t)
	config.Program.Files = map[string]string{"/templates": "testdata/crds"}
	mustInquire(t, config, func(q inquiry) {
		b, name := bench{q.World, t}, q.ask("getenv", "POD")
		pod := &corev1.Pod{}
		b.must(q.Client().Get(q.Context(), client.ObjectKey{Namespace: "system", Name: name}, pod))
		equal(t, "the pod is known for the operator's", q.RunsOperator(pod), true)
		equal(t, "its host name", q.ask("getenv", "HOSTNAME"), name)
		b.contains(q.ask("api", "/api/v1/namespaces/system/pods/"+name), `"kind":"ReplicaSet"`)
		b.contains(q.ask("read", "/templates/widgets.yaml"), "kind: Widget")
		q.inject(sim.UpgradeNodes())
		q.awaitAnswer()
		equal(t, "its pod outlasts an upgrade of the nodes", b.exists(pod), true)
	})
}

func TestProgramHasOnlyTheRightsOfItsAccount(t *testing.T) {
	t.Parallel()
	mustInquire(t, deployed(t), func(q inquiry) {
		b := bench{q.World, t}
		equal(t, "refusals at first", len(q.Forbidden()), 0)
		q.ask("api", "/api/v1/namespaces/default/pods/a")
		q.ask("api", "/api/v1/namespaces/system/pods")
		b.contains(fmt.Sprint(q.Forbidden()), `User "system:serviceaccount:system:specimen" cannot get resource "pods" in API group "" in the namespace "default"`)
		b.contains(fmt.Sprint(q.Forbidden()), `cannot list resource "pods"`)
	})
	mustInquire(t, deployed(t, "serviceAccountName: specimen", "serviceAccountName: default"), func(q inquiry) {
		bench{q.World, t}.contains(fmt.Sprint(q.Forbidden()), `"system:serviceaccount:system:default" cannot list`)
	})
	err := inquire(t, deployed(t, "args: [-webhooks]", "args: [-list-pods]"), func(inquiry) {})
	equal(t, fmt.Sprint(err), errors.Is(err, sim.ErrForbidden) && strings.Contains(err.Error(), `cannot list resource "pods"`), true)
	unbound := deployed(t)
	unbound.Objects = slices.DeleteFunc(unbound.Objects, func(obj client.Object) bool {
		return strings.HasSuffix(obj.GetObjectKind().GroupVersionKind().Kind, "Binding")
	})
	mustInquire(t, unbound, func(q inquiry) { bench{q.World, t}.contains(q.ask("api", "/api/v1/pods"), "PodList") })
}

func TestProgramsWebhooksAreCalled(t *testing.T) {
	t.Parallel()
	play := func() (digest uint64) {
		mustInquire(t, deployed(t), func(q inquiry) {
			b, small := bench{q.World, t}, gadget(t, "small", 1)
			b.create(small)
			equal(t, "the label that it adds", small.GetLabels()["seen"], "yes")
			// This one asks for the other version.
			b.contains(fmt.Sprint(q.Client().Create(q.Context(), gadget(t, "large", 13))), `admission webhook "check.example.com" denied the request: that is unlucky`)
			b.contains(q.ask("api", "/apis/example.com/v2/namespaces/default/gadgets/small"), `"count":1`)

			q.inject(sim.StopOperator())
			b.contains(fmt.Sprint(q.Client().Create(q.Context(), gadget(t, "late", 2))), `failed calling webhook "label.example.com"`)
			q.Heal()
			q.Advance(time.Minute)
			b.create(gadget(t, "late", 2))
			equal(t, fmt.Sprint(q.Gaps()), len(q.Gaps()), 0)
			digest = q.Digest()
		})
		return digest
	}
	equal(t, "the digest", play(), play())
}

func TestProgramsWebhookNeedsTheRightCertificateAndPort(t *testing.T) {
	t.Parallel()
	for want, replace := range map[string][]string{
		"not hooks.system.svc": {"dnsNames: [hooks.system.svc]", "dnsNames: [other.system.svc]"},
		"connection refused":   {"containerPort: 9443", "containerPort: 9444"},
	} {
		mustInquire(t, deployed(t, replace...), func(q inquiry) {
			bench{q.World, t}.contains(fmt.Sprint(q.Client().Create(q.Context(), gadget(t, "a", 1))), want)
		})
	}
}

func TestProgramsPodThatCannotStartIsAnError(t *testing.T) {
	t.Parallel()
	err := inquire(t, deployed(t, "secret: {secretName: serving}", "secret: {secretName: mistyped}"), func(inquiry) { t.Error("it has started") })
	bench{TB: t}.contains(fmt.Sprint(err), "mistyped")
}
