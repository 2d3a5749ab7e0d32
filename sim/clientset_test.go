package sim_test

import (
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim"
)

func TestClientsetSharesTheStore(t *testing.T) {
	inWorld(t, sim.Config{APIOnly: true}, func(b bench) {
		pods := b.Clientset().CoreV1().Pods("default")
		created, err := pods.Create(ctx, newPod("a"), metav1.CreateOptions{})
		b.must(err)
		created.Status.Phase = corev1.PodRunning
		_, err = pods.UpdateStatus(ctx, created, metav1.UpdateOptions{})
		b.must(err)
		_, err = pods.Update(ctx, created, metav1.UpdateOptions{})
		b.refused(err, "409 Conflict the object has been modified")
		_, err = pods.Patch(ctx, "a", types.MergePatchType, []byte(`{"metadata":{"labels":{"a":"b"}}}`), metav1.PatchOptions{})
		b.must(err)

		seen := newPod("a")
		b.exists(seen)
		equal(b, "through Client", fmt.Sprintln(seen.UID == created.UID, seen.Status.Phase, seen.Labels["a"]), "true Running b\n")

		b.create(newPod("b"), newPod("c"))
		list, err := pods.List(ctx, metav1.ListOptions{LabelSelector: "!a", FieldSelector: "metadata.name!=c"})
		b.must(err)
		equal(b, "listed", fmt.Sprintln(len(list.Items), list.Items[0].Name), "1 b\n")
		b.refused(pods.Delete(ctx, "b", *metav1.NewPreconditionDeleteOptions("other")), "409 Conflict the UID in the precondition")
		b.must(pods.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "a=b"}))
		_, err = pods.Get(ctx, "a", metav1.GetOptions{})
		b.refused(err, `404 NotFound pods "a" not found`)
		equal(b, "b exists", b.exists(newPod("b")), true)
	})
}

func TestClientsetReactorsAndActions(t *testing.T) {
	inWorld(t, sim.Config{APIOnly: true}, func(b bench) {
		injected := errors.New("injected")
		b.Clientset().PrependReactor("create", "pods", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, injected })
		_, err := b.Clientset().CoreV1().Pods("default").Create(ctx, newPod("a"), metav1.CreateOptions{})
		equal(b, "error", errors.Is(err, injected), true)
		equal(b, "recorded", b.Clientset().Actions()[0].Matches("create", "pods"), true)
	})
}

func TestWatchFollowsItsSelector(t *testing.T) {
	inWorld(t, sim.Config{APIOnly: true}, func(b bench) {
		existing, later := newConfigMap("a"), newConfigMap("b")
		existing.Labels = map[string]string{"watch": "me"}
		b.create(existing)
		viaClient, err := b.Client().Watch(ctx, &corev1.ConfigMapList{}, client.MatchingLabels(existing.Labels))
		b.must(err)
		viaClientset, err := b.Clientset().CoreV1().ConfigMaps("default").Watch(ctx, metav1.ListOptions{LabelSelector: "watch=me", ResourceVersion: existing.ResourceVersion})
		b.must(err)

		b.create(later)
		later.Labels, existing.Data = existing.Labels, nil
		b.must(b.Client().Update(ctx, later))
		b.must(b.Client().Update(ctx, existing))
		b.delete(later)
		viaClient.Stop()
		viaClientset.Stop()

		var first, second string
		for e := range viaClient.ResultChan() {
			first += fmt.Sprint(e.Type, " ", e.Object.(*corev1.ConfigMap).Name, ", ")
		}
		for e := range viaClientset.ResultChan() {
			second += fmt.Sprint(e.Type, " ", e.Object.(*corev1.ConfigMap).Name, ", ")
		}
		equal(b, "from the start", first, "ADDED a, ADDED b, MODIFIED a, DELETED b, ")
		equal(b, "from a version", second, "ADDED b, MODIFIED a, DELETED b, ")
	})
}
