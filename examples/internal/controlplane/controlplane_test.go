package controlplane

import (
	"context"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim"
)

func TestAPodRunsOnItsDiskAndOthersHaveNoRights(t *testing.T) {
	p := Start(t)
	p.StartControllers(t)
	started := make(chan *Pod, 1)
	p.StartNodes(t, func(ctx context.Context, pod *Pod) {
		started <- pod
		<-ctx.Done()
	})
	c, err := client.New(p.Config, client.Options{})
	must(t, err)
	meta := metav1.ObjectMeta{Namespace: "default", Name: "a"}
	for _, obj := range []client.Object{
		sim.Node{Name: "node"}.Object(), sim.StorageClass("disks"),
		&corev1.PersistentVolumeClaim{ObjectMeta: meta, Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: new("disks"), AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": resource.MustParse("1Gi")}},
		}},
		&corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "a", Image: "a"}},
			Volumes:    []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "a"}}}},
		}},
	} {
		must(t, c.Create(t.Context(), obj))
	}
	ctx, cancel := context.WithTimeout(t.Context(), startLimit)
	defer cancel()
	select {
	case pod := <-started:
		_, err = os.Stat(pod.Disks["data"])
		must(t, err)
	case <-ctx.Done():
		t.Fatal("the pod did not start")
	}

	for _, config := range []*rest.Config{p.User("someone"), p.ServiceAccount(t, "default", "default")} {
		config, err := clientcmd.BuildConfigFromFlags("", Kubeconfig(t, config))
		must(t, err)
		if _, err := kubernetes.NewForConfigOrDie(config).CoreV1().Pods("default").Get(ctx, "a", metav1.GetOptions{}); !apierrors.IsForbidden(err) {
			t.Errorf("got %v, want Forbidden", err)
		}
	}
}
