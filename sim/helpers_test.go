package sim_test

import (
	"context"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

var scheme = func() *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(s))
	utilruntime.Must(model.AddToScheme(s))
	return s
}()

// A bench is a world whose helpers fail the test on an error.
type bench struct {
	*sim.World
	testing.TB
}

func inWorld(tb testing.TB, config sim.Config, f func(bench)) {
	tb.Helper()
	config.Scheme, config.CRDs = scheme, model.CRDs()
	if err := sim.Run(config, func(w *sim.World) error { f(bench{w, tb}); return nil }); err != nil {
		tb.Fatal(err)
	}
}

func (b bench) Context() context.Context { return b.World.Context() }

func (b bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b bench) create(objects ...client.Object) {
	b.Helper()
	for _, obj := range objects {
		b.must(b.Client().Create(b.Context(), obj))
	}
}

func (b bench) delete(obj client.Object, opts ...client.DeleteOption) {
	b.Helper()
	b.must(b.Client().Delete(b.Context(), obj, opts...))
}

// exists also refreshes obj.
func (b bench) exists(obj client.Object) bool {
	b.Helper()
	err := b.Client().Get(b.Context(), client.ObjectKeyFromObject(obj), obj)
	b.must(client.IgnoreNotFound(err))
	return err == nil
}

func (b bench) settle() {
	b.Helper()
	b.must(b.Settle())
}

// events returns "reason: message" for each event about the named object.
func (b bench) events(name string) string {
	var list corev1.EventList
	b.must(b.Client().List(b.Context(), &list, client.MatchingFields{"involvedObject.name": name}))
	var lines []string
	for _, e := range list.Items {
		lines = append(lines, e.Reason+": "+e.Message)
	}
	return strings.Join(lines, "\n")
}

func (b bench) contains(got, want string) {
	b.Helper()
	if !strings.Contains(got, want) {
		b.Fatalf("got %q, want it to contain %q", got, want)
	}
}

func equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }

func key(name string) client.ObjectKey { return client.ObjectKey{Namespace: "default", Name: name} }

func newConfigMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: named(name), Data: map[string]string{"a": "1"}}
}

func newPod(name string, claims ...string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: named(name), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "app:1"}}}}
	for _, claim := range claims {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{
			Name: claim, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}},
		})
		pod.Spec.Containers[0].VolumeMounts = append(pod.Spec.Containers[0].VolumeMounts, corev1.VolumeMount{Name: claim, MountPath: "/" + claim})
	}
	return pod
}

func newClaim(name string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: named(name), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: storage("2Gi")},
	}}
}

func storage(size string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(size)}
}

func newService(name string) *corev1.Service {
	return &corev1.Service{ObjectMeta: named(name), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}}
}

func newCluster(name string) *model.Cluster {
	return &model.Cluster{ObjectMeta: named(name), Spec: model.ClusterSpec{TerminationPolicy: model.Delete}}
}

// parse returns the objects of some manifests.
func parse(tb testing.TB, text string) (objects []client.Object) {
	for document := range strings.SplitSeq(text, "\n---\n") {
		obj := new(unstructured.Unstructured)
		if err := yaml.Unmarshal([]byte(document), obj); err != nil {
			tb.Fatal(err)
		}
		objects = append(objects, obj)
	}
	return objects
}
