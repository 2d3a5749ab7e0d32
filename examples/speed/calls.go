//go:build unix

package main

import (
	"context"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/driftsim/driftsim/sim"
)

var ctx = context.Background()

// A call is the n-th use of a verb, on one of twelve pods.
type call struct {
	name string
	do   func(c client.Client, pod *corev1.Pod, n int) error
}

var (
	getPod = call{"Get", func(c client.Client, pod *corev1.Pod, _ int) error {
		return c.Get(ctx, client.ObjectKeyFromObject(pod), &corev1.Pod{})
	}}
	listPods = call{"List 6 of 12", func(c client.Client, _ *corev1.Pod, _ int) error {
		return c.List(ctx, &corev1.PodList{}, client.InNamespace("default"), client.MatchingLabels{"half": "0"})
	}}
	createPod = call{"Create and delete", func(c client.Client, _ *corev1.Pod, _ int) error {
		pod := newPod("new", 1)
		must(c.Create(ctx, pod))
		return c.Delete(ctx, pod)
	}}
	updatePod = call{"Update", func(c client.Client, pod *corev1.Pod, n int) error {
		pod.Labels["n"] = strconv.Itoa(n)
		return c.Update(ctx, pod)
	}}
	updateStatus = call{"Status update", func(c client.Client, pod *corev1.Pod, n int) error {
		pod.Status.Message = strconv.Itoa(n)
		return c.Status().Update(ctx, pod)
	}}
	patchPod = call{"Merge patch", func(c client.Client, pod *corev1.Pod, n int) error {
		return c.Patch(ctx, pod, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"n":"`+strconv.Itoa(n)+`"}}}`)))
	}}
)

func callRows() []row {
	return []row{
		{work: getPod.simulated(1), baseline: getPod.stock(1), faster: 8},
		{work: listPods.simulated(1), baseline: listPods.stock(1), faster: 20},
		{work: createPod.simulated(1), baseline: createPod.stock(1), faster: 150},
		{work: updatePod.simulated(1), baseline: updatePod.stock(1), faster: 150},
		{work: updatePod.simulated(1), baseline: updatePod.plain(), faster: 5},
		{work: updateStatus.simulated(1), baseline: updateStatus.stock(1), faster: 150},
		{work: updateStatus.simulated(1), baseline: updateStatus.plain(), faster: 5},
		{work: patchPod.simulated(1), baseline: patchPod.stock(1), faster: 20},
		{work: getPod.simulated(1), baseline: copies("copying the pod", 1)},
		{work: listPods.simulated(1), baseline: copies("copying the six", 6)},
		{work: updatePod.simulated(1), baseline: copies("copying the pod in and out", 2)},
	}
}

// copies is the least that any client which does not share its objects can do.
func copies(name string, n int) work {
	return work{name, func(t *timer) {
		inWorld(sim.Config{APIOnly: true}, func(w *sim.World) {
			for pod := addPods(w.Client(), 1); t.next(); {
				for range n {
					pod = pod.DeepCopy()
				}
			}
		})
	}}
}

func (v call) simulated(containers int) work {
	return work{v.name + sized(containers), func(t *timer) {
		inWorld(sim.Config{APIOnly: true}, func(w *sim.World) { v.repeat(t, w.Client(), containers) })
	}}
}

func (v call) stock(containers int) work {
	return work{"stock fake's " + v.name + sized(containers), func(t *timer) { v.repeat(t, fake.NewClientBuilder().Build(), containers) }}
}

// plain is the stock fake with no field management, which is most of its cost.
func (v call) plain() work {
	return work{"plain tracker's " + v.name, func(t *timer) {
		tracker := clienttesting.NewObjectTracker(scheme.Scheme, scheme.Codecs.UniversalDecoder())
		v.repeat(t, fake.NewClientBuilder().WithObjectTracker(tracker).Build(), 1)
	}}
}

func (v call) repeat(t *timer, c client.Client, containers int) {
	for pod := addPods(c, containers); t.next(); {
		must(v.do(c, pod, t.n))
	}
}

func sized(containers int) string {
	if containers == 1 {
		return ""
	}
	return ", " + strconv.Itoa(containers) + " containers"
}

// addPods returns the last of twelve.
func addPods(c client.Client, containers int) (pod *corev1.Pod) {
	for i := range 12 {
		pod = newPod("db-"+strconv.Itoa(i), containers)
		pod.Labels["half"] = strconv.Itoa(i % 2)
		must(c.Create(ctx, pod))
	}
	return pod
}

func newPod(name string, containers int) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Labels: map[string]string{"app": "db"}}}
	for i := range containers {
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{
			Name: "db-" + strconv.Itoa(i), Image: "db:1", Env: []corev1.EnvVar{{Name: "MODE", Value: "fast"}},
			Ports:     []corev1.ContainerPort{{ContainerPort: int32(3306 + i)}},
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m")}},
		})
	}
	return pod
}

func inWorld(config sim.Config, drive func(*sim.World)) {
	must(sim.Run(config, func(w *sim.World) error { drive(w); return nil }))
}
