package fidelity

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/driftsim/driftsim/examples/internal/controlplane"
	"github.com/driftsim/driftsim/sim"
)

var record = flag.Bool("record", false, "write what the real programs answer to testdata; see .ci/live")

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	m.Run()
}

// recorded compares a text with its file, or with -record writes it there.
func recorded(t *testing.T, path, text string) {
	t.Helper()
	if *record {
		check(os.WriteFile(path, []byte(text), 0o644))
	}
	compare(t, path, text)
}

func compare(t *testing.T, path, text string) {
	t.Helper()
	if want := string(must(os.ReadFile(path))); text != want {
		t.Errorf("%s (-recorded +got):\n%s", path, cmp.Diff(strings.Split(want, "\n"), strings.Split(text, "\n")))
	}
}

// A server answers calls, from a clean start each time.
type server func(calls []string) ([]answer, error)

var (
	crds = must(sim.LoadCRDs("../../sim/testdata/crds"))
	// expandable is the one object that calls find in place.
	expandable = func() *storagev1.StorageClass { return sim.StorageClass("expandable") }
)

const rowNamespace = "the-row"

func simulator(types *runtime.Scheme, open func(*sim.World) face) server {
	return func(calls []string) (answers []answer, err error) {
		err = sim.Run(sim.Config{APIOnly: true, Scheme: types, CRDs: crds}, func(w *sim.World) (err error) {
			if err = w.Client().Create(w.Context(), expandable()); err == nil {
				answers, err = play(w.Context(), open(w), rowNamespace, calls)
			}
			return err
		})
		return answers, err
	}
}

var simulators = map[string]server{
	"Client":                simulator(nil, func(w *sim.World) face { return viaClient(w.Client()) }),
	"Clientset":             simulator(nil, func(w *sim.World) face { return viaClientset(w.Clientset()) }),
	"RESTConfig":            simulator(nil, func(w *sim.World) face { return viaClient(connect(w.RESTConfig())) }),
	"Client with a Go type": simulator(widgetScheme(), func(w *sim.World) face { return viaClient(w.Client()) }),
}

// A Widget is there only to be in the scheme, which makes the simulator store its kind in another way.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              map[string]any `json:"spec,omitempty"`
	Status            map[string]any `json:"status,omitempty"`
}

func (w *Widget) DeepCopyObject() runtime.Object {
	return &Widget{w.TypeMeta, *w.DeepCopy(), runtime.DeepCopyJSON(w.Spec), runtime.DeepCopyJSON(w.Status)}
}

func widgetScheme() *runtime.Scheme {
	types := runtime.NewScheme()
	types.AddKnownTypes(gvkOf("Widget").GroupVersion(), new(Widget))
	return types
}

func connect(config *rest.Config) client.WithWatch {
	config = rest.CopyConfig(config)
	config.WarningHandler = rest.NoWarnings{}
	return must(client.NewWithWatch(config, client.Options{}))
}

func widget() client.Object {
	c := parse("create Widget a", "default")
	return c.object(c.gvk(), c.plain())
}

// realServer starts kube-apiserver with no controllers, or skips the test.
func realServer(t *testing.T) server {
	c := connect(controlplane.Start(t).Config)
	definition := &unstructured.Unstructured{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(crds[0]))}
	check(c.Create(t.Context(), definition))
	check(c.Create(t.Context(), expandable()))
	check(wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		return c.Create(ctx, widget()) == nil, nil
	}))
	var rows atomic.Int32
	return func(calls []string) ([]answer, error) {
		return play(t.Context(), viaClient(c), fmt.Sprintf("row-%06d", rows.Add(1)), calls)
	}
}
