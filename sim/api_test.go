package sim_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim"
)

var ctx = context.Background()

// refused checks an error against "CODE Reason text", where text is part of the message.
func (b bench) refused(err error, want string) {
	b.Helper()
	var status *apierrors.StatusError
	if !errors.As(err, &status) {
		b.Fatalf("got %v, want %s", err, want)
	}
	words := strings.SplitN(want, " ", 3)
	equal(b, "status", fmt.Sprint(status.ErrStatus.Code, " ", status.ErrStatus.Reason), words[0]+" "+words[1])
	b.contains(status.ErrStatus.Message, words[2])
}

func raw(typ types.PatchType, patch string) client.Patch { return client.RawPatch(typ, []byte(patch)) }

// examples/fidelity compares the API's answers with a real server's. This one would take it minutes.
func TestAContinueTokenExpires(t *testing.T) {
	throughBoth(t, func(b bench, c client.Client) {
		b.create(newConfigMap("a"), newConfigMap("b"))
		var first, second corev1.ConfigMapList
		b.must(c.List(ctx, &first, client.Limit(1)))
		b.create(newConfigMap("c"))
		b.must(c.List(ctx, &second, client.Continue(first.Continue)))
		equal(b, "version", second.ResourceVersion, first.ResourceVersion)
		b.Advance(time.Hour)
		b.refused(c.List(ctx, &second, client.Continue(first.Continue)), "410 Expired The provided continue parameter is too old")
	})
}

func TestWhatIsNotSimulatedFailsByName(t *testing.T) {
	inWorld(t, sim.Config{APIOnly: true}, func(b bench) {
		c, pod := b.Client(), newPod("a")
		b.create(pod)
		for want, err := range map[string]error{
			"apply to the scale":  c.SubResource("scale").Apply(ctx, applycorev1.ConfigMap("a", "default"), client.FieldOwner("test")),
			"binding subresource": c.SubResource("binding").Create(ctx, pod, pod),
			"resize subresource":  c.SubResource("resize").Update(ctx, pod),
		} {
			equal(b, want, errors.Is(err, errors.ErrUnsupported), true)
			b.contains(err.Error(), want)
		}
	})
	err := sim.Run(sim.Config{Scheme: scheme}, func(w *sim.World) error { return w.Client().Create(ctx, newCluster("a")) })
	bench{TB: t}.contains(fmt.Sprint(err), "sim.Config.CRDs")
}

func TestClientsCannotReachIntoTheStore(t *testing.T) {
	inWorld(t, sim.Config{APIOnly: true}, func(b bench) {
		written, read := newConfigMap("a"), newConfigMap("a")
		b.create(written)
		written.Data["a"] = "changed"
		b.exists(read)
		read.Data["a"] = "changed"
		b.exists(read)
		equal(b, "data", read.Data["a"], "1")
	})
}

func TestUnstructuredAndMetadataAccess(t *testing.T) {
	inWorld(t, sim.Config{APIOnly: true}, func(b bench) {
		u := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"namespace": "default", "name": "a"}, "data": map[string]any{"a": "2"},
		}}
		b.create(u)
		typed := newConfigMap("a")
		b.exists(typed)
		list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMapList"}}
		b.must(b.Client().List(ctx, list))
		equal(b, "one object", typed.Data["a"] == "2" && typed.UID == u.GetUID() && list.Items[0].UID == u.GetUID(), true)
	})
}
