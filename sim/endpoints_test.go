package sim_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

type endpoints = corev1.Endpoints //nolint:staticcheck // Deprecated, and still what many operators read.

func webService() *corev1.Service {
	service := newService("web")
	service.Spec.Selector, service.Spec.Ports[0].TargetPort = map[string]string{"app": "web"}, intstr.FromString("http")
	return service
}

func webPod(name string, port int32) *corev1.Pod {
	pod := newPod(name)
	pod.Labels, pod.Spec.Hostname, pod.Spec.Subdomain = map[string]string{"app": "web"}, name, "web"
	pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{Name: "http", ContainerPort: port}}
	return pod
}

func unreadyWebPod(name string, port int32) *corev1.Pod {
	pod := webPod(name, port)
	pod.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.com/never"}}
	return pod
}

// backends returns each address of the Service web as hostname:port, from its Endpoints and from its slices.
func (b bench) backends() string {
	var words []string
	e := &endpoints{ObjectMeta: named("web")}
	b.exists(e)
	for _, subset := range e.Subsets {
		for _, address := range subset.Addresses {
			words = append(words, fmt.Sprint(address.Hostname, ":", subset.Ports[0].Port))
		}
		for _, address := range subset.NotReadyAddresses {
			words = append(words, fmt.Sprint(address.Hostname, ":", subset.Ports[0].Port, "/unready"))
		}
	}
	var list discoveryv1.EndpointSliceList
	b.must(b.Client().List(ctx, &list, client.MatchingLabels{discoveryv1.LabelServiceName: "web"}))
	words = append(words, fmt.Sprint("| ", len(list.Items), " slices"))
	for _, slice := range list.Items {
		for _, e := range slice.Endpoints {
			state := map[bool]string{false: "/unready"}[*e.Conditions.Ready] + map[bool]string{true: "/terminating"}[*e.Conditions.Terminating]
			words = append(words, fmt.Sprint(ptr.Deref(e.Hostname, ""), ":", *slice.Ports[0].Port, state))
		}
	}
	return strings.Join(words, " ")
}

func TestEndpointsFollowPods(t *testing.T) {
	inWorld(t, sim.Config{}, func(b bench) {
		service, a := webService(), webPod("a", 8080)
		b.create(service)
		equal(b, "no pods", b.backends(), "| 1 slices")
		b.create(a, unreadyWebPod("b", 8080), newPod("other"))
		b.settle()
		equal(b, "running", b.backends(), "a:8080 b:8080/unready | 1 slices a:8080 b:8080/unready")
		b.delete(a)
		b.Advance(100 * time.Millisecond)
		equal(b, "terminating", b.backends(), "b:8080/unready | 1 slices a:8080/unready/terminating b:8080/unready")
		b.create(webPod("c", 9090))
		b.settle()
		b.contains(b.backends(), "b:8080/unready c:9090 | 2 slices")
		b.delete(service)
		b.settle()
		equal(b, "deleted", b.backends(), "| 0 slices")
	})
}

func TestHeadlessServicePublishesUnreadyPodsOnFirstRead(t *testing.T) {
	inWorld(t, sim.Config{}, func(b bench) {
		service := webService()
		service.Spec.ClusterIP, service.Spec.PublishNotReadyAddresses = corev1.ClusterIPNone, true
		b.create(service, unreadyWebPod("a", 8080))
		b.settle()
		unread := b.Digest()
		equal(b, "backends", b.backends(), "a:8080 | 1 slices a:8080")
		equal(b, "written only now", b.Digest() != unread, true)
		e := &endpoints{ObjectMeta: named("web")}
		b.exists(e)
		b.contains(fmt.Sprint(e.Labels), corev1.IsHeadlessService)
	})
}

func TestEndpointsWithoutASelectorAreTheUsers(t *testing.T) {
	inWorld(t, sim.Config{}, func(b bench) {
		b.create(newService("web"), webPod("a", 80))
		b.settle()
		equal(b, "made", b.exists(&endpoints{ObjectMeta: named("web")}), false)
		equal(b, "backends", b.backends(), "| 0 slices")
	})
}

func TestAnOperatorsReadStartsTheEndpointControllers(t *testing.T) {
	var addresses, slices int
	inWorld(t, operator(func(ctx context.Context, mgr ctrl.Manager, _ *model.Cluster) (ctrl.Result, error) {
		var e endpoints
		var list discoveryv1.EndpointSliceList
		if err := mgr.GetClient().Get(ctx, key("web"), &e); err != nil {
			return ctrl.Result{}, err
		}
		err := mgr.GetAPIReader().List(ctx, &list)
		addresses, slices = len(e.Subsets[0].Addresses), len(list.Items)
		return ctrl.Result{}, err
	}), func(b bench) {
		b.create(webService(), webPod("a", 80))
		b.settle()
		b.create(newCluster("a"))
		b.settle()
		equal(b, "addresses and slices", fmt.Sprint(addresses, slices), "1 1")
	})
}

func TestBudgetOverADeployment(t *testing.T) {
	inWorld(t, sim.Config{}, func(b bench) {
		budget := &policyv1.PodDisruptionBudget{ObjectMeta: named("web"), Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: selectApp("web"), MaxUnavailable: new(intstr.FromInt32(1)),
		}}
		b.create(newDeployment("web", 3), budget)
		b.settled(budget)
		equal(b, "expected and allowed", fmt.Sprint(budget.Status.ExpectedPods, budget.Status.DisruptionsAllowed), "3 1")
	})
}
