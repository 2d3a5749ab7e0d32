package sim_test

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/sim"
)

func ExampleRun() {
	err := sim.Run(sim.Config{}, func(w *sim.World) error {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "nginx:1"}}},
		}
		if err := w.Client().Create(w.Context(), pod); err != nil {
			return err
		}
		fmt.Println(w.Snapshot().Pods[0].Status)
		w.Advance(24 * time.Hour)
		fmt.Println(w.Snapshot().Pods[0].Status, "after", w.Elapsed())
		return nil
	})
	fmt.Println(err)
	// Output:
	// Pending
	// Running after 24h0m0s
	// <nil>
}
