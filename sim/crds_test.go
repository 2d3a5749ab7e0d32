package sim_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/driftsim/driftsim/sim"
)

var widgetKind = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}

// A Widget lacks most of the fields of its CRD.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Size   int `json:"size"`
		Spares int `json:"spares,omitempty"`
	} `json:"spec"`
}

func (w *Widget) DeepCopyObject() runtime.Object {
	return &Widget{w.TypeMeta, *w.DeepCopy(), w.Spec}
}

var widgetScheme = func() *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(s))
	s.AddKnownTypes(widgetKind.GroupVersion(), new(Widget))
	metav1.AddToGroupVersion(s, widgetKind.GroupVersion())
	return s
}()

// newWidget takes the fields beside metadata, as YAML.
func newWidget(name, content string) *unstructured.Unstructured {
	u := new(unstructured.Unstructured)
	utilruntime.Must(yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: example.com/v1, kind: Widget, metadata: {namespace: default, name: %s}, %s}", name, content), u))
	return u
}

func withWidgets(t *testing.T, config sim.Config, f func(bench)) {
	t.Helper()
	var err error
	if config.CRDs, err = sim.LoadCRDs("testdata/crds"); err == nil {
		err = sim.Run(config, func(w *sim.World) error { f(bench{w, t}); return nil })
	}
	if err != nil {
		t.Fatal(err)
	}
}

var widgetAnswers = map[string]func(bench, client.Client){
	"status-and-generation": func(b bench, c client.Client) {
		w := newWidget("a", "spec: {size: 1}, status: {size: 1}")
		b.must(c.Create(ctx, w))
		equal(b, "status at first", w.Object["status"], nil)
		both := raw(types.MergePatchType, `{"spec":{"size":2},"status":{"size":3}}`)
		b.must(c.Status().Patch(ctx, w, both))
		equal(b, "after status", fmt.Sprint(w.GetGeneration(), w.Object["spec"], w.Object["status"]), "1 map[mode:safe size:1 spares:2] map[size:3]")
		b.must(c.Patch(ctx, w, both))
		version := w.GetResourceVersion()
		b.must(c.Update(ctx, w))
		equal(b, "after spec, and a write of nothing", fmt.Sprint(w.GetGeneration(), w.GetResourceVersion() == version), "2 true")
	},
	"finalizer": func(b bench, c client.Client) {
		w := newWidget("a", "spec: {size: 1, note: kept}")
		w.SetFinalizers([]string{"example.com/hold"})
		b.must(c.Create(ctx, w))
		b.must(c.Delete(ctx, w))
		equal(b, "held", b.exists(w) && w.GetDeletionTimestamp() != nil, true)
		b.contains(fmt.Sprint(w.Object["spec"]), "note:kept")
		w.SetFinalizers(nil)
		b.must(c.Update(ctx, w))
		equal(b, "exists", b.exists(w), false)
	},
	"scale": func(b bench, c client.Client) {
		w := newWidget("a", "spec: {size: 1}")
		b.must(c.Create(ctx, w))
		scale := &unstructured.Unstructured{}
		scale.SetGroupVersionKind(autoscalingv1.SchemeGroupVersion.WithKind("Scale"))
		b.must(c.SubResource("scale").Get(ctx, w, scale))
		equal(b, "scale", fmt.Sprint(scale.Object["spec"]), "map[replicas:1]")
		scale.Object["spec"] = map[string]any{"replicas": int64(4)}
		b.must(c.SubResource("scale").Update(ctx, w, client.WithSubResourceBody(scale)))
		b.exists(w)
		b.contains(fmt.Sprint(w.Object["spec"]), "size:4")
	},
	"apply": func(b bench, c client.Client) {
		apply := func(manager, spec string) *unstructured.Unstructured {
			w := newWidget("a", "spec: "+spec)
			b.must(c.Apply(ctx, client.ApplyConfigurationFromUnstructured(w), client.FieldOwner(manager)))
			return w
		}
		apply("one", "{size: 1, note: x, parts: [{name: a}]}")
		apply("two", "{parts: [{name: b}]}")
		w := apply("one", "{size: 1, parts: [{name: a}]}")
		equal(b, "merged", fmt.Sprint(w.Object["spec"]), "map[mode:safe parts:[map[name:a] map[name:b]] size:1 spares:2]")
		equal(b, "version after a repeat", apply("two", "{parts: [{name: b}]}").GetResourceVersion(), w.GetResourceVersion())
		b.must(c.Status().Apply(ctx, client.ApplyConfigurationFromUnstructured(newWidget("a", "spec: {size: 9}, status: {size: 1}")), client.FieldOwner("three")))
		b.exists(w)
		equal(b, "status, generation and owners", fmt.Sprint(w.Object["status"], w.GetGeneration(), len(w.GetManagedFields())), "map[size:1] 3 3")
	},
}

func TestCustomResources(t *testing.T) {
	for name, f := range widgetAnswers {
		t.Run(name+"/no Go type", func(t *testing.T) { withWidgets(t, sim.Config{APIOnly: true}, func(b bench) { f(b, b.Client()) }) })
		t.Run(name+"/Go type", func(t *testing.T) {
			withWidgets(t, sim.Config{APIOnly: true, Scheme: widgetScheme}, func(b bench) { f(b, b.Client()) })
		})
		t.Run(name+"/REST", func(t *testing.T) {
			withWidgets(t, sim.Config{APIOnly: true, Scheme: widgetScheme}, func(b bench) { f(b, b.restClient()) })
		})
	}
}

func TestAGoTypeIsOnlyAViewOfTheDocument(t *testing.T) {
	withWidgets(t, sim.Config{APIOnly: true, Scheme: widgetScheme}, func(b bench) {
		document, typed := newWidget("a", "spec: {size: 1, spares: 0, note: kept}"), &Widget{ObjectMeta: named("a")}
		b.create(document)
		b.must(b.Client().Patch(ctx, typed, raw(types.MergePatchType, `{"spec":{"size":2}}`)))
		partial := &metav1.PartialObjectMetadata{ObjectMeta: named("a")}
		partial.SetGroupVersionKind(widgetKind)
		equal(b, "one object", b.exists(partial) && b.exists(document) && partial.UID == typed.UID && typed.UID == document.GetUID(), true)
		equal(b, "after a patch", fmt.Sprint(typed.Spec, document.Object["spec"]), "{2 0} map[mode:safe note:kept size:2 spares:0]")

		b.must(b.Client().Update(ctx, typed)) // which, as on a real server, sends only what the type has
		b.exists(document)
		equal(b, "after an update", fmt.Sprint(typed.Spec, document.Object["spec"]), "{2 2} map[mode:safe size:2 spares:2]")
	})
}

func TestDocumentsAreCollected(t *testing.T) {
	for _, s := range []*runtime.Scheme{nil, widgetScheme} {
		withWidgets(t, sim.Config{Scheme: s}, func(b bench) {
			owner, dependent := newWidget("a", "spec: {size: 1}"), newWidget("b", "spec: {size: 1, note: kept}")
			b.create(owner)
			dependent.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, widgetKind)})
			b.create(dependent)
			b.delete(owner, client.PropagationPolicy(metav1.DeletePropagationOrphan))
			b.settled(dependent)
			equal(b, "orphaned", fmt.Sprint(b.exists(owner), dependent.GetOwnerReferences(), dependent.Object["spec"]), "false [] map[mode:safe note:kept size:1 spares:2]")
		})
	}
}

func TestAnOpenSchemaLosesNoFieldSilently(t *testing.T) {
	inWorld(t, sim.Config{APIOnly: true}, func(b bench) {
		a := newCluster("a")
		b.create(a)
		err := b.Client().Patch(ctx, a, raw(types.MergePatchType, `{"spec":{"extra":1}}`))
		equal(b, "refused", errors.Is(err, errors.ErrUnsupported), true)
		b.contains(err.Error(), "spec.extra")
	})
}

func TestLoadCRDs(t *testing.T) {
	b := bench{TB: t}
	crds, err := sim.LoadCRDs("testdata/crds", "testdata/crds/widgets.yaml")
	b.must(err)
	equal(t, "parsed once", len(crds) == 2 && crds[0] == crds[1], true)
	for content, want := range map[string]string{
		"kind: Pod": "holds no CustomResourceDefinition",
		"kind: [":   "a.yaml",
		"kind: CustomResourceDefinition\napiVersion: apiextensions.k8s.io/v1beta1": "generate it again",
		"kind: CustomResourceDefinition\napiVersion: apiextensions.k8s.io/v1":      "storage: true",
	} {
		dir := t.TempDir()
		b.must(os.WriteFile(filepath.Join(dir, "a.yaml"), []byte(content), 0o600))
		_, err := sim.LoadCRDs(dir)
		b.contains(fmt.Sprint(err), want)
	}
	_, err = sim.LoadCRDs("testdata/missing")
	equal(t, "missing", errors.Is(err, os.ErrNotExist), true)
}
