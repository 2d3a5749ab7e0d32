//go:build unix

package main

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/examples/internal/flaws"
	"github.com/driftsim/driftsim/examples/manifests"
	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

// large is how many containers a large pod has.
const large = 50

var applyPod = call{"Server-side apply", func(c client.Client, pod *corev1.Pod, n int) error {
	return c.Apply(ctx, corev1apply.Pod(pod.Name, pod.Namespace).WithLabels(map[string]string{"n": strconv.Itoa(n)}), client.FieldOwner("speed"))
}}

var updateImage = call{"Update of an image", func(c client.Client, pod *corev1.Pod, n int) error {
	pod.Spec.Containers[0].Image = "db:" + strconv.Itoa(n)
	return c.Update(ctx, pod)
}}

func widthRows() []row {
	rows := []row{{work: updateImage.simulated(1), baseline: updateImage.stock(1)}}
	for _, v := range []call{getPod, updatePod, updateImage, patchPod} {
		rows = append(rows, row{work: v.simulated(large), baseline: v.stock(large)})
	}
	for _, n := range []int{1, large} {
		stock := work{"client-go's fake" + sized(n), func(t *timer) { getAndUpdate(t, fake.NewClientset(), n) }}
		rows = append(rows,
			row{work: applyPod.simulated(n), baseline: applyPod.stock(n)},
			row{work: through("Clientset()", n, func(w *sim.World) kubernetes.Interface { return w.Clientset() }), baseline: stock},
			row{work: through("RESTConfig()", n, func(w *sim.World) kubernetes.Interface { return kubernetes.NewForConfigOrDie(w.RESTConfig()) }), baseline: stock})
	}
	for _, steps := range []int{10, 100} {
		rows = append(rows, findingRows(steps)...)
	}
	return rows
}

func through(name string, containers int, face func(*sim.World) kubernetes.Interface) work {
	return work{"Get and Update through " + name + sized(containers), func(t *timer) {
		inWorld(sim.Config{APIOnly: true}, func(w *sim.World) { getAndUpdate(t, face(w), containers) })
	}}
}

func getAndUpdate(t *timer, clientset kubernetes.Interface, containers int) {
	pods := clientset.CoreV1().Pods("default")
	for get(pods.Create(ctx, newPod("db", containers), metav1.CreateOptions{})); t.next(); {
		pod := get(pods.Get(ctx, "db", metav1.GetOptions{}))
		pod.Labels["n"] = strconv.Itoa(t.n)
		get(pods.Update(ctx, pod, metav1.UpdateOptions{}))
	}
}

// findingRows times what follows a failing run of so many steps.
func findingRows(steps int) []row {
	flaw := get(flaws.Named("stale-backend"))
	s := flaw.Scenario(manifests.Cluster(flaw.Manifest))
	s.Steps = steps
	after := func(name string, do func(failed *props.Result)) row {
		return row{work: work{name + " a failing plan of " + strconv.Itoa(steps) + " steps", func(t *timer) {
			failed := &props.Result{}
			for i := 0; len(failed.Violations) == 0; i++ {
				failed = get(props.Run(s, s.Plans().Example(i)))
			}
			for t.next() {
				do(failed)
			}
		}}}
	}
	return []row{
		after("Shrink", func(failed *props.Result) { get(props.Shrink(s, failed)) }),
		after("Print, parse and replay", func(failed *props.Result) { get(props.Run(s, get(props.ParsePlan([]byte(failed.Plan.String()))))) }),
		after("Report on", func(failed *props.Result) { _ = failed.String() + failed.Timeline() }),
		after("Write the page of", func(failed *props.Result) {
			dir := get(os.MkdirTemp("", "driftsim-"))
			must(errors.Join(failed.WriteHTML(filepath.Join(dir, "page.html"), ""), os.RemoveAll(dir)))
		}),
	}
}
