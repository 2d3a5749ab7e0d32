// Hostile writes the page of a finding in a resource that is not a Cluster, with
// markup wherever a user's text can reach the page.
//
//	go run examples/browser/testdata/hostile.go FILE TEXT
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

func main() {
	path, text := os.Args[1], os.Args[2]
	// The operator makes a pod, fails once with the text, and then puts it in the status of the pod.
	operator := func(mgr ctrl.Manager) error {
		c := mgr.GetClient()
		return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
			pod := &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Namespace: req.Namespace, Name: req.Name + "-0"},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web:1"}}},
			}
			if err := c.Create(ctx, pod); err == nil {
				return ctrl.Result{}, errors.New(text)
			}
			if err := c.Get(ctx, client.ObjectKeyFromObject(pod), pod); err != nil {
				return ctrl.Result{}, err
			}
			pod.Status.Reason = text // kubectl's STATUS column
			return ctrl.Result{}, c.Status().Update(ctx, pod)
		}))
	}
	s := props.Scenario{
		World:    sim.Config{Operator: operator},
		Resource: &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "web", Annotations: map[string]string{"note": text}}},
		Actions:  []props.Action{props.Set("data.note", text)},
		Without:  []string{"faults", "delete-resource", "recreate"},
		Invariants: []props.Invariant{props.Always(text, func(_ *sim.World, c *corev1.ConfigMap) error {
			if c.Data["note"] != "" {
				return errors.New(text)
			}
			return nil
		})},
	}
	summary, err := props.Hunt(context.Background(), s, props.Campaign{Runs: 10, StopAtFirst: true})
	if err != nil || len(summary.Findings) == 0 {
		log.Fatal("no finding: ", err)
	}
	fmt.Print(summary.Findings[0])
	if err := summary.Findings[0].WriteHTML(path, text); err != nil {
		log.Fatal(err)
	}
}
