package props_test

import (
	"context"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

// This file has a stranger's operator, whose passes each test makes up of a few steps.

const thingCRD = `
metadata: {name: things.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Thing, plural: things}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
          spec:
            type: object
            required: [replicas, image]
            properties:
              replicas: {type: integer, minimum: 0, maximum: 5}
              image: {type: string}
              mode: {type: string, enum: [fast, safe]}
`

// A pass is one call of the reconciler.
type pass struct {
	client.Client
	live  client.Reader
	ctx   context.Context
	thing *unstructured.Unstructured
}

type work func(pass) error

func newThing() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": "Thing", "metadata": map[string]any{"name": "it"},
		"spec": map[string]any{"replicas": int64(3), "image": "it:1"},
	}}
}

func things(all ...work) props.Scenario {
	crd := new(apiextensionsv1.CustomResourceDefinition)
	must(crd, yaml.UnmarshalStrict([]byte(thingCRD), crd))
	return props.Scenario{Resource: newThing(), World: sim.Config{CRDs: []*apiextensionsv1.CustomResourceDefinition{crd}, Operator: func(mgr ctrl.Manager) error {
		return ctrl.NewControllerManagedBy(mgr).For(newThing()).Owns(&appsv1.StatefulSet{}).Owns(&appsv1.Deployment{}).Complete(reconcile.Func(
			func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
				p := pass{mgr.GetClient(), mgr.GetAPIReader(), ctx, newThing()}
				if err := p.live.Get(ctx, req.NamespacedName, p.thing); err != nil {
					return ctrl.Result{}, client.IgnoreNotFound(err)
				}
				for _, do := range all {
					if err := do(p); err != nil {
						return ctrl.Result{}, err
					}
				}
				return ctrl.Result{}, nil
			}))
	}}}
}

func (p pass) spec(field string) any { return p.thing.Object["spec"].(map[string]any)[field] }

// put makes or updates a child that has the Thing's name.
func (p pass) put(child client.Object, shape func()) error {
	child.SetNamespace(p.thing.GetNamespace())
	child.SetName(p.thing.GetName())
	_, err := ctrl.CreateOrUpdate(p.ctx, p, child, func() error {
		shape()
		return ctrl.SetControllerReference(p.thing, child, p.Scheme())
	})
	return err
}

var thingLabels = map[string]string{"app": "it"}

func (p pass) shape(pod *corev1.PodTemplateSpec) {
	if pod.Labels == nil {
		pod.Labels, pod.Spec.Containers = thingLabels, []corev1.Container{{Name: "it", ReadinessProbe: &corev1.Probe{
			InitialDelaySeconds: 5, ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}},
		}}}
	}
	pod.Spec.Containers[0].Image = p.spec("image").(string)
}

// statefulSet runs the pods, with a claim each. The edits come last.
func statefulSet(edits ...func(pass, *corev1.PodSpec)) work {
	return func(p pass) error {
		set := new(appsv1.StatefulSet)
		return p.put(set, func() {
			if set.Spec.Selector == nil {
				set.Spec.Selector, set.Spec.PodManagementPolicy = &metav1.LabelSelector{MatchLabels: thingLabels}, appsv1.ParallelPodManagement
				set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{
					AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
					Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
				}}}
			}
			set.Spec.Replicas = new(int32(p.spec("replicas").(int64)))
			p.shape(&set.Spec.Template)
			for _, edit := range edits {
				edit(p, &set.Spec.Template.Spec)
			}
		})
	}
}

// inMode does some work only while the spec has a mode.
func inMode(mode string, do work) work {
	return func(p pass) error {
		if p.spec("mode") != mode {
			return nil
		}
		return do(p)
	}
}

func runThing(t *testing.T, s props.Scenario, lines ...string) *props.Result {
	t.Helper()
	result, err := props.Run(s, props.Plan{Seed: 1, Resource: s.Resource.(*unstructured.Unstructured), Steps: steps(t, lines...)})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// breaks asks that just these rules have broken, in this order.
func breaks(t *testing.T, result *props.Result, rules ...string) {
	t.Helper()
	if !slices.EqualFunc(result.Violations, rules, func(v props.Violation, rule string) bool { return v.Rule == rule }) || result.Inconclusive != "" {
		t.Fatalf("want %q to break, got:\n%v", rules, result)
	}
}
