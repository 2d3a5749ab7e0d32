package sim_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

var monitorKind = schema.GroupVersionKind{Group: "monitoring.coreos.com", Version: "v1", Kind: "ServiceMonitor"}

func newMonitor() *unstructured.Unstructured {
	monitor := new(unstructured.Unstructured)
	monitor.SetGroupVersionKind(monitorKind)
	monitor.SetNamespace("default")
	monitor.SetName("a")
	return monitor
}

func probedPod(name string) *corev1.Pod {
	pod := newPod(name)
	pod.Spec.Containers[0].ReadinessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}}}
	return pod
}

// gapsOf returns the gaps of an operator that does one thing, beside a callback that has gaps of its own.
func gapsOf(t *testing.T, do func(ctrl.Manager) error) (gaps []sim.Gap) {
	inWorld(t, operator(func(_ context.Context, mgr ctrl.Manager, _ *model.Cluster) (ctrl.Result, error) {
		t.Log(do(mgr))
		return ctrl.Result{}, nil
	}), func(b bench) {
		b.create(webService(), webPod("a", 8080), probedPod("users"))
		b.settle()
		t.Log(b.Client().Create(ctx, newMonitor()), fetch(b.Transport(), "http://web/"))
		b.create(newCluster("a"))
		b.settle()
		gaps = b.Gaps()
	})
	return gaps
}

func TestRefusedCallsAreGaps(t *testing.T) {
	const unserved = "the kind ServiceMonitor.monitoring.coreos.com, which is not served; add its CRD to sim.Config.CRDs"
	ownClient := func(mgr ctrl.Manager, opts client.Options) error {
		c, err := client.New(mgr.GetConfig(), opts)
		equal(t, "client", err, nil)
		equal(t, "a served kind", c.List(ctx, &corev1.PodList{}), nil)
		return c.Create(ctx, newMonitor())
	}
	for name, c := range map[string]struct {
		want string
		do   func(ctrl.Manager) error
	}{
		"client": {unserved, func(mgr ctrl.Manager) error { return mgr.GetClient().Create(ctx, newMonitor()) }},
		"cache":  {unserved, func(mgr ctrl.Manager) error { return mgr.GetCache().Get(ctx, key("a"), newMonitor()) }},
		"reader": {unserved, func(mgr ctrl.Manager) error { return mgr.GetAPIReader().Get(ctx, key("a"), newMonitor()) }},
		"own client": {unserved, func(mgr ctrl.Manager) error {
			return ownClient(mgr, client.Options{Mapper: mgr.GetRESTMapper()})
		}},
		"own mapper": {"a kind of monitoring.coreos.com/v1", func(mgr ctrl.Manager) error { return ownClient(mgr, client.Options{}) }},
		"dynamic": {"servicemonitors.monitoring.coreos.com", func(mgr ctrl.Manager) error {
			monitors := dynamic.NewForConfigOrDie(mgr.GetConfig()).Resource(monitorKind.GroupVersion().WithResource("servicemonitors"))
			return monitors.Delete(ctx, "a", metav1.DeleteOptions{})
		}},
		"logs": {"the log subresource", func(mgr ctrl.Manager) error {
			return kubernetes.NewForConfigOrDie(mgr.GetConfig()).CoreV1().Pods("default").GetLogs("a", &corev1.PodLogOptions{}).Do(ctx).Error()
		}},
		"resize": {"the resize subresource", func(mgr ctrl.Manager) error { return mgr.GetClient().SubResource("resize").Update(ctx, newPod("a")) }},
		"sql": {"SQL to a container that no model recognises", func(mgr ctrl.Manager) error {
			connector, err := sim.Connector(mgr)("root@tcp(web:80)/")
			equal(t, "connector", err, nil)
			db := sql.OpenDB(connector)
			defer db.Close()
			return db.PingContext(ctx)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			gaps := gapsOf(t, c.do)
			equal(t, fmt.Sprint(gaps), len(gaps) == 1 && gaps[0].Refused && gaps[0].Count == 1, true)
			bench{TB: t}.contains(gaps[0].What, c.want)
		})
	}
}

func TestStandingInIsAGap(t *testing.T) {
	create := func(obj client.Object) func(ctrl.Manager) error {
		return func(mgr ctrl.Manager) error { return mgr.GetClient().Create(ctx, obj) }
	}
	balancer, hooked := newService("lb"), newPod("hooked")
	balancer.Spec.Type = corev1.ServiceTypeLoadBalancer
	hooked.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PostStart: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}}}
	job := &batchv1.Job{ObjectMeta: named("job")}
	job.Spec.Template.Spec = probedPod("").Spec
	job.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	for want, do := range map[string]func(ctrl.Manager) error{
		"Autoscaler":     create(&autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: named("a")}),
		"LoadBalancer":   create(balancer),
		"lifecycle hook": create(hooked),
		"exec probe":     create(job),
		"HTTP to":        func(mgr ctrl.Manager) error { return errors.New(fetch(sim.Transport(mgr), "http://web/")) },
		"exec in":        func(mgr ctrl.Manager) error { _, err := sim.Exec(mgr)(ctx, "", "a", "", "true"); return err },
	} {
		t.Run(want, func(t *testing.T) {
			gaps := gapsOf(t, do)
			equal(t, fmt.Sprint(gaps), len(gaps) == 1 && !gaps[0].Refused, true)
			bench{TB: t}.contains(gaps[0].What, want)
		})
	}
}

func TestAskingWhetherAKindExistsIsNoGap(t *testing.T) {
	gaps := gapsOf(t, func(mgr ctrl.Manager) error {
		_, unmapped := mgr.GetRESTMapper().RESTMapping(monitorKind.GroupKind())
		_, undiscovered := kubernetes.NewForConfigOrDie(mgr.GetConfig()).ServerResourcesForGroupVersion("monitoring.coreos.com/v1")
		equal(t, "both say no", unmapped != nil && undiscovered != nil, true)
		return nil
	})
	equal(t, fmt.Sprint(gaps), len(gaps), 0)
}

func TestAServedOperatorHasGapsAndKubectlHasNone(t *testing.T) {
	for isOperator, want := range map[bool]int{true: 1, false: 0} {
		inWorld(t, sim.Config{APIOnly: true}, func(b bench) {
			server, err := b.Serve(sim.ServeOptions{Operator: isOperator})
			b.must(err)
			server.While(func() {
				config, err := clientcmd.BuildConfigFromFlags("", server.Kubeconfig())
				equal(t, "kubeconfig", err, nil)
				monitors := dynamic.NewForConfigOrDie(config).Resource(monitorKind.GroupVersion().WithResource("servicemonitors"))
				t.Log(monitors.Delete(ctx, "a", metav1.DeleteOptions{}))
			})
			equal(b, fmt.Sprint(b.Gaps()), len(b.Gaps()), want)
		})
	}
}
