package sim_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim"
)

func TestCronJobRunsOnItsSchedule(t *testing.T) {
	inWorld(t, sim.Config{}, func(b bench) {
		b.create(parse(t, `{apiVersion: batch/v1, kind: CronJob, metadata: {name: backup, namespace: default}, spec: {schedule: "30 * * * *", successfulJobsHistoryLimit: 2,
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:1"}]}}}}}}`)...)
		made := 0
		b.Observe(func(e sim.Entry) {
			if e.Kind.Kind == "Job" && e.Verb == sim.VerbCreate {
				made++
				equal(t, "the minute", time.Now().Minute(), 30)
			}
		})
		b.settle()
		equal(t, "jobs once at rest", made, 0)
		b.Advance(4 * time.Hour)
		var jobs batchv1.JobList
		b.must(b.Client().List(ctx, &jobs))
		equal(t, "jobs made and kept", [2]int{made, len(jobs.Items)}, [2]int{4, 2})

		cron := &batchv1.CronJob{ObjectMeta: named("backup")}
		equal(t, "it has succeeded", b.exists(cron) && cron.Status.LastSuccessfulTime != nil, true)
		cron.Spec.Suspend = new(true)
		b.must(b.Client().Update(ctx, cron))
		b.Advance(2 * time.Hour)
		equal(t, "jobs while it is suspended", made, 4)
		cron.Spec.Schedule, cron.ResourceVersion = "often", ""
		b.contains(fmt.Sprint(b.Client().Update(ctx, cron)), "spec.schedule")
	})
}

func TestDaemonSetKeepsAPodOnEachNode(t *testing.T) {
	tainted := sim.Node{Name: "tainted", Taints: []corev1.Taint{{Key: "special", Effect: corev1.TaintEffectNoSchedule}}}
	inWorld(t, sim.Config{Nodes: []sim.Node{{Name: "a"}, {Name: "b"}, {Name: "c"}, tainted}}, func(b bench) {
		b.create(parse(t, `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent, namespace: default}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: "a:1"}]}}}}`)...)
		b.settle()
		set := &appsv1.DaemonSet{ObjectMeta: named("agent")}
		b.exists(set)
		equal(t, "wanted and ready", [2]int32{set.Status.DesiredNumberScheduled, set.Status.NumberReady}, [2]int32{3, 3})

		fewest := int32(3)
		b.Observe(func(e sim.Entry) {
			if set, ok := e.New.(*appsv1.DaemonSet); ok {
				fewest = min(fewest, set.Status.NumberReady)
			}
		})
		set.Spec.Template.Spec.Containers[0].Image = "a:2"
		b.must(b.Client().Update(ctx, set))
		b.settle()
		var pods corev1.PodList
		b.must(b.Client().List(ctx, &pods))
		images := map[string]string{}
		for _, pod := range pods.Items {
			images[pod.Spec.NodeName] += pod.Spec.Containers[0].Image
		}
		equal(t, "after a roll", fmt.Sprint(images, fewest), "map[a:a:2 b:a:2 c:a:2] 2")
	})
}

func TestCertManagerIssuesSecrets(t *testing.T) {
	objects := parse(t, `{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: web}, spec: {secretName: web, dnsNames: [web.default], issuerRef: {name: ours}}}
---
{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: ours}, spec: {ca: {secretName: root}}}
---
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: root}, spec: {secretName: root, isCA: true, commonName: root, issuerRef: {kind: ClusterIssuer, name: own}}}
---
{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: own}, spec: {selfSigned: {}}}`)
	inWorld(t, sim.Config{CertManager: true, Objects: objects}, func(b bench) {
		secret := &corev1.Secret{ObjectMeta: named("web")}
		for range 2 { // it is issued again once it is deleted
			b.settle()
			equal(t, "it exists", b.exists(secret), true)
			pair, err := tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"])
			b.must(err)
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM(secret.Data["ca.crt"])
			_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: "web.default"})
			b.must(err)
			equal(t, "its issuer", pair.Leaf.Issuer.CommonName, "root")
			b.delete(secret)
		}
		b.settle()
		edit := func(spec string) {
			b.must(b.Client().Patch(ctx, parse(t, `{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: web, namespace: default}}`)[0],
				client.RawPatch("application/merge-patch+json", []byte(`{"spec":`+spec+`}`))))
			b.settle()
		}
		edit(`{"commonName": "renamed"}`)
		b.exists(secret)
		pair, err := tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"])
		b.must(err)
		equal(t, "after an edit", pair.Leaf.Subject.CommonName, "renamed")
		edit(`{"keystores": {"jks": {"create": true}}}`)
		b.contains(fmt.Sprint(b.Gaps()), "spec.keystores")
		b.create(parse(t, `{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: public, namespace: default}, spec: {acme: {}}}`)...)
		b.settle()
		b.contains(fmt.Sprint(b.Gaps()), "issuers of cert-manager other than")
	})
}

func TestAdmissionPolicy(t *testing.T) {
	objects := parse(t, `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: few}
spec:
  paramKind: {apiVersion: v1, kind: Secret}
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE, UPDATE]}]}
  matchConditions: [{name: exempt, expression: "object.metadata.name != 'exempt'"}]
  variables: [{name: most, expression: "int(params.metadata.labels.most)"}]
  validations:
    - {expression: "size(object.data) <= variables.most", messageExpression: "'at most ' + string(variables.most)"}
    - {expression: "oldObject == null || object.data.a == oldObject.data.a", message: a is fixed}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: few}
spec: {policyName: few, validationActions: [Deny], paramRef: {name: limits, parameterNotFoundAction: Deny}}
---
{apiVersion: v1, kind: Secret, metadata: {name: limits, labels: {most: "1"}}}`)
	inWorld(t, sim.Config{APIOnly: true, Objects: objects}, func(b bench) {
		small, large, exempt := newConfigMap("small"), newConfigMap("large"), newConfigMap("exempt")
		large.Data["b"], exempt.Data["b"] = "2", "2"
		b.create(small, exempt)
		b.contains(fmt.Sprint(b.Client().Create(ctx, large)), "ValidatingAdmissionPolicy 'few' with binding 'few' denied request: at most 1")
		b.contains(fmt.Sprint(b.Client().Patch(ctx, small, client.RawPatch("application/merge-patch+json", []byte(`{"data":{"a":"2"}}`)))), "a is fixed")
	})
}
