package kuberay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	rayv1 "github.com/ray-project/kuberay/ray-operator/apis/ray/v1"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray/utils"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

func scenario(t *testing.T) props.Scenario {
	t.Helper()
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/ray-project/kuberay/ray-operator").Output()
	must(t, err)
	crds, err := sim.LoadCRDs(filepath.Join(strings.TrimSpace(string(module)), "config", "crd", "bases"))
	must(t, err)
	scheme, cluster := runtime.NewScheme(), new(rayv1.RayCluster)
	manifest, err := os.ReadFile("testdata/raycluster.yaml")
	must(t, errors.Join(err, yaml.UnmarshalStrict(manifest, cluster), clientgoscheme.AddToScheme(scheme), rayv1.AddToScheme(scheme)))
	// As in KubeRay's main.go.
	ownJobs := labels.SelectorFromSet(labels.Set{utils.KubernetesCreatedByLabelKey: utils.ComponentName})
	options := ctrl.Options{Cache: cache.Options{ByObject: map[client.Object]cache.ByObject{&batchv1.Job{}: {Label: ownJobs}}}}

	return props.Scenario{
		World: sim.Config{Scheme: scheme, CRDs: crds, Manager: options, Operator: func(mgr ctrl.Manager) error {
			return ray.NewReconciler(context.Background(), mgr, ray.RayClusterReconcilerOptions{}).SetupWithManager(mgr, 1)
		}},
		Resource: cluster,
		Actions: []props.Action{
			props.Set("spec.workerGroupSpecs[0].replicas", 0, 1, 3, 5),
			props.Set("spec.workerGroupSpecs[0].numOfHosts", 1, 2),
			props.Set("spec.suspend", true, false, nil),
			props.Set("spec.gcsFaultToleranceOptions", rayv1.GcsFaultToleranceOptions{RedisAddress: "redis:6379"}), // adds a finalizer, and a Job at deletion
			props.Recreate(),
			props.Delete(),
		},
		Invariants: []props.Invariant{props.AtRest("pods", podsMatchSpec), props.AtRest("status", statusMatchesPods)},
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// count returns the number of pods of a node type. The built-in checks ask that they be ready.
func count(w *sim.World, nodeType rayv1.RayNodeType, opts ...client.ListOption) (int32, error) {
	var pods corev1.PodList
	err := w.Client().List(w.Context(), &pods, append(opts, client.MatchingLabels{"ray.io/node-type": string(nodeType)})...)
	return int32(len(pods.Items)), err
}

func podsMatchSpec(w *sim.World, c *rayv1.RayCluster) error {
	group := c.Spec.WorkerGroupSpecs[0]
	wantHeads, wantWorkers := int32(1), min(*group.Replicas, *group.MaxReplicas)*group.NumOfHosts
	if ptr.Deref(c.Spec.Suspend, false) {
		wantHeads, wantWorkers = 0, 0
	}
	heads, headErr := count(w, rayv1.HeadNode)
	workers, workerErr := count(w, rayv1.WorkerNode)
	switch err := errors.Join(headErr, workerErr); {
	case err != nil:
		return err
	case c.Spec.Suspend == nil && meta.IsStatusConditionTrue(c.Status.Conditions, string(rayv1.RayClusterSuspended)):
		return errors.New("the cluster is still suspended, though spec.suspend is gone")
	case heads != wantHeads:
		return fmt.Errorf("there are %d heads, want %d", heads, wantHeads)
	case workers != wantWorkers:
		return fmt.Errorf("there are %d workers, want %d", workers, wantWorkers)
	}
	return nil
}

func statusMatchesPods(w *sim.World, c *rayv1.RayCluster) error {
	running := client.MatchingFields{"status.phase": string(corev1.PodRunning)}
	heads, headErr := count(w, rayv1.HeadNode, running)
	workers, workerErr := count(w, rayv1.WorkerNode, running)
	switch err, headReady := errors.Join(headErr, workerErr), meta.IsStatusConditionTrue(c.Status.Conditions, string(rayv1.HeadPodReady)); {
	case err != nil:
		return err
	case headReady != (heads > 0), c.Status.ReadyWorkerReplicas != workers:
		return fmt.Errorf("with %d heads and %d workers, HeadPodReady is %t and readyWorkerReplicas is %d", heads, workers, headReady, c.Status.ReadyWorkerReplicas)
	}
	return nil
}
