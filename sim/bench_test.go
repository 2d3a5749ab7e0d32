package sim_test

import (
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/driftsim/driftsim/sim"
)

// BenchmarkClient times each verb on a small Pod, through the stock fake client
// and through a world's.
func BenchmarkClient(b *testing.B) {
	verbs := []struct {
		name string
		call func(c client.Client, pod *corev1.Pod, i int) error
	}{
		{"Get", func(c client.Client, pod *corev1.Pod, _ int) error {
			return c.Get(ctx, client.ObjectKeyFromObject(pod), &corev1.Pod{})
		}},
		{"List6of12", func(c client.Client, _ *corev1.Pod, _ int) error {
			return c.List(ctx, &corev1.PodList{}, client.InNamespace("default"), client.MatchingLabels{"half": "0"})
		}},
		{"CreateDelete", func(c client.Client, _ *corev1.Pod, _ int) error {
			pod := toyPod("new", "ok", "data")
			if err := c.Create(ctx, pod); err != nil {
				return err
			}
			return c.Delete(ctx, pod)
		}},
		{"Update", func(c client.Client, pod *corev1.Pod, i int) error {
			pod.Labels["n"] = strconv.Itoa(i)
			return c.Update(ctx, pod)
		}},
		{"StatusUpdate", func(c client.Client, pod *corev1.Pod, i int) error {
			pod.Status.Message = strconv.Itoa(i)
			return c.Status().Update(ctx, pod)
		}},
		{"MergePatch", func(c client.Client, pod *corev1.Pod, i int) error {
			return c.Patch(ctx, pod, raw(types.MergePatchType, `{"metadata":{"labels":{"n":"`+strconv.Itoa(i)+`"}}}`))
		}},
	}
	for _, verb := range verbs {
		// Inside a world the timer would read the virtual clock, so there it is left
		// running across the set-up.
		measure := func(b *testing.B, c client.Client) {
			var pod *corev1.Pod
			for i := range 12 {
				pod = toyPod("db-"+strconv.Itoa(i), "ok", "data")
				pod.Labels["half"] = strconv.Itoa(i % 2)
				bench{TB: b}.must(c.Create(ctx, pod))
			}
			if _, stock := c.(stockFake); stock {
				b.ResetTimer()
			}
			for i := range b.N {
				if err := verb.call(c, pod, i); err != nil {
					b.Fatal(err)
				}
			}
		}
		b.Run(verb.name+"/stock", func(b *testing.B) { measure(b, stockFake{fake.NewClientBuilder().Build()}) })
		b.Run(verb.name+"/driftsim", func(b *testing.B) {
			inWorld(b, sim.Config{APIOnly: true}, func(w bench) { measure(b, w.Client()) })
		})
	}
}

type stockFake struct{ client.Client }

func BenchmarkStartAndStop(b *testing.B) {
	for b.Loop() {
		inWorld(b, operator(ensureConfigMap), func(w bench) { w.Advance(0) })
	}
}
