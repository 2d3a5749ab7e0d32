package sim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	applyappsv1 "k8s.io/client-go/applyconfigurations/apps/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	applymetav1 "k8s.io/client-go/applyconfigurations/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

func applyData(c client.Client, manager string, data map[string]string, opts ...client.ApplyOption) error {
	return c.Apply(ctx, applycorev1.ConfigMap("a", "default").WithData(data), append(opts, client.FieldOwner(manager))...)
}

// appliedSet has an atomic list that gets defaults, so every apply of it looks like a change at first.
func appliedSet() *applyappsv1.StatefulSetApplyConfiguration {
	labels := map[string]string{"app": "a"}
	claim := new(applycorev1.PersistentVolumeClaimApplyConfiguration).WithName("data").WithSpec(applycorev1.PersistentVolumeClaimSpec().
		WithAccessModes(corev1.ReadWriteOnce).WithResources(applycorev1.VolumeResourceRequirements().WithRequests(storage("1Gi"))))
	return applyappsv1.StatefulSet("a", "default").WithSpec(applyappsv1.StatefulSetSpec().WithReplicas(2).
		WithSelector(applymetav1.LabelSelector().WithMatchLabels(labels)).WithVolumeClaimTemplates(claim).
		WithTemplate(applycorev1.PodTemplateSpec().WithLabels(labels).WithSpec(applycorev1.PodSpec().
			WithContainers(applycorev1.Container().WithName("main").WithImage("app:1")))))
}

func managers(obj client.Object) string {
	var names []string
	for _, entry := range obj.GetManagedFields() {
		names = append(names, strings.TrimSpace(fmt.Sprint(entry.Manager, " ", entry.Operation, " ", entry.Subresource)))
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

func TestApplyKeepsTrackOfEveryWriter(t *testing.T) {
	throughBoth(t, func(b bench, c client.Client) {
		b.must(c.Apply(ctx, appliedSet(), client.FieldOwner("one")))
		status := applyappsv1.StatefulSet("a", "default").WithStatus(applyappsv1.StatefulSetStatus().WithReplicas(1))
		b.must(c.Status().Apply(ctx, status, client.FieldOwner("one")))
		set := newStatefulSet("a", 0)
		b.must(c.Patch(ctx, set, raw(types.MergePatchType, `{"spec":{"replicas":3}}`), client.FieldOwner("two")))
		equal(b, "managers", managers(set), "one Apply, one Apply status, two Update")
		equal(b, "status", set.Status.Replicas, 1)

		mine, err := applyappsv1.ExtractStatefulSet(set, "one")
		b.must(err)
		equal(b, "extracted", fmt.Sprint(mine.Spec.Replicas, mine.Spec.PodManagementPolicy, mine.Status, " ", *mine.Spec.Template.Spec.Containers[0].Image), "<nil> <nil> <nil> app:1")
		b.refused(c.Apply(ctx, appliedSet(), client.FieldOwner("one")), `409 Conflict conflict with "two" using apps/v1: .spec.replicas`)
	})
}

func TestOwnershipShowsFromTheFirstApply(t *testing.T) {
	throughBoth(t, func(b bench, c client.Client) {
		a := newConfigMap("a")
		b.must(c.Create(ctx, a, client.FieldOwner("maker")))
		equal(b, "managers", managers(a), "")
		b.refused(applyData(c, "one", map[string]string{"a": "2"}), `409 Conflict conflict with "maker"`)
		b.refused(applyData(c, "", nil), "422 Invalid fieldManager: Required value")
		b.must(c.Patch(ctx, a, raw(types.ApplyPatchType, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {b: '2'}"), client.FieldOwner("one")))
		equal(b, "data", fmt.Sprint(a.Data), "map[a:1 b:2]")
	})
}

func TestClientsetAppliesAndScales(t *testing.T) {
	inWorld(t, sim.Config{}, func(b bench) {
		sets := b.Clientset().AppsV1().StatefulSets("default")
		_, err := sets.Apply(ctx, appliedSet(), metav1.ApplyOptions{FieldManager: "one"})
		b.must(err)
		b.Advance(time.Minute)
		scale, err := sets.GetScale(ctx, "a", metav1.GetOptions{})
		b.must(err)
		equal(b, "scale", fmt.Sprint(scale.Spec, scale.Status), "{2} {2 app=a}")
		scale.Spec.Replicas = 1
		_, err = sets.UpdateScale(ctx, "a", scale, metav1.UpdateOptions{FieldManager: "two"})
		b.must(err)
		set := newStatefulSet("a", 0)
		b.settled(set)
		equal(b, "pods and managers", fmt.Sprint(len(b.allPods()), " ", managers(set)), "1 one Apply, two Update scale")
	})
}

func TestApplyMergesTheMetadataOfAnOpenSchema(t *testing.T) {
	throughBoth(t, func(b bench, c client.Client) {
		for _, name := range []string{"one", "two"} {
			u := new(unstructured.Unstructured)
			u.SetGroupVersionKind(model.GroupVersion.WithKind("Cluster"))
			u.SetNamespace("default")
			u.SetName("a")
			u.SetLabels(map[string]string{name: "yes"})
			u.SetFinalizers([]string{"example.com/" + name})
			u.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: name, UID: types.UID(name)}})
			b.must(c.Apply(ctx, client.ApplyConfigurationFromUnstructured(u), client.FieldOwner(name)))
		}
		a := newCluster("a")
		b.exists(a)
		equal(b, "merged", fmt.Sprint(a.Labels, a.Finalizers, len(a.OwnerReferences)), "map[one:yes two:yes] [example.com/one example.com/two] 2")
	})
}
