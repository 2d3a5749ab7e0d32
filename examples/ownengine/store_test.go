package ownengine_test

import (
	"context"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/examples/ownengine"
	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

func scenario(naive bool) props.Scenario {
	labels := map[string]string{"app": "store"}
	return props.Scenario{
		World: sim.Config{Engines: []engines.Model{ownengine.New}, Operator: func(mgr ctrl.Manager) error {
			return (&ownengine.Operator{Client: mgr.GetClient(), Transport: sim.Transport(mgr), Naive: naive}).SetupWithManager(mgr)
		}, Objects: []client.Object{&corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: "store"},
			Spec:       corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Selector: labels},
		}}},
		Resource: &appsv1.StatefulSet{
			ObjectMeta: metav1.ObjectMeta{Name: "store", Annotations: map[string]string{"members": "3"}},
			Spec: appsv1.StatefulSetSpec{
				ServiceName: "store", Selector: &metav1.LabelSelector{MatchLabels: labels}, PodManagementPolicy: appsv1.ParallelPodManagement,
				Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{
					Name: "store", Image: "store:1", Command: []string{"store"}, VolumeMounts: []corev1.VolumeMount{{Name: "data", MountPath: "/data"}},
				}}}},
				VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{
					AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
					Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
				}}},
			},
		},
		Actions: []props.Action{props.Set("metadata.annotations.members", "3", "4", "5")},
	}
}

func TestSoundOperatorPasses(t *testing.T) { props.Check(t, scenario(false)) }

func TestNaiveScaleInIsFound(t *testing.T) {
	summary, err := props.Hunt(t.Context(), scenario(true), props.Campaign{Seed: 1, StopAtFirst: true})
	if err != nil || len(summary.Findings) == 0 {
		t.Fatalf("the search found nothing: %v", err)
	}
	finding := summary.Findings[0]
	if report := finding.String(); !strings.Contains(report, "is gone from Kubernetes but still registered in the store") {
		t.Fatalf("the search missed the stale member, and found: %s", report)
	}
	t.Log(finding)
	if result, err := props.Run(scenario(false), finding.Plan); err != nil || !result.Passed() {
		t.Fatalf("the sound operator fails the same plan: %v\n%v", err, result)
	}
}

func TestStoppingOnRequestIsNoOutage(t *testing.T) {
	s := scenario(false)
	s.World.Operator = func(mgr ctrl.Manager) error {
		o := &ownengine.Operator{Client: mgr.GetClient(), Transport: sim.Transport(mgr)}
		return ctrl.NewControllerManagedBy(mgr).For(&appsv1.StatefulSet{}).Complete(reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
			var set appsv1.StatefulSet
			if err := o.Get(ctx, req.NamespacedName, &set); err != nil || set.Annotations["off"] == "" {
				return o.Reconcile(ctx, req)
			}
			set.Spec.Replicas = new(int32(0))
			return ctrl.Result{}, o.Update(ctx, &set)
		}))
	}
	plan := s.Plans().Example(0)
	stop, _ := props.ParseStep(`set metadata.annotations.off "yes"`)
	plan.Steps = []props.Step{stop}
	if result, err := props.Run(s, plan); err != nil || !result.Passed() || result.Rules["availability/quorum"] == 0 {
		t.Fatal(result, err)
	}
}
