package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/driftsim/driftsim/examples/internal/campaign"
	"github.com/driftsim/driftsim/examples/internal/controlplane"
)

// A real Job controller makes the pods, in a namespace that admits only restricted
// ones. A process stands for each container, with fewer runs.
func TestLiveJob(t *testing.T) {
	plane := controlplane.Start(t)
	plane.StartControllers(t)
	var job batchv1.Job
	manifest, err := os.ReadFile("job.yaml")
	c, err2 := client.New(plane.Config, client.Options{})
	space := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "hunt", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}}}
	if err := errors.Join(err, err2, yaml.UnmarshalStrict(manifest, &job)); err != nil {
		t.Fatal(err)
	}
	job.Namespace = space.Name
	if err := errors.Join(c.Create(t.Context(), space), c.Create(t.Context(), &job)); err != nil {
		t.Fatal(err)
	}
	var pods corev1.PodList
	if err := wait.PollUntilContextTimeout(t.Context(), 200*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		err := c.List(ctx, &pods, client.MatchingLabels{"job-name": job.Name})
		return len(pods.Items) == int(*job.Spec.Completions), err
	}); err != nil {
		t.Fatal(len(pods.Items), "pods:", err)
	}

	small := []string{"-runs=12", "-steps=2", "-out=" + t.TempDir()}
	var logs []byte
	for _, pod := range pods.Items {
		container := pod.Spec.Containers[0]
		command := process(t, slices.Concat(container.Args, small)...)
		for _, env := range container.Env { // the downward API, which the controller has set up
			_, label, _ := strings.Cut(env.ValueFrom.FieldRef.FieldPath, "metadata.labels['")
			command.Env = append(command.Env, env.Name+"="+pod.Labels[strings.TrimSuffix(label, "']")])
		}
		log, err := command.CombinedOutput()
		if logs = append(logs, log...); err != nil {
			t.Fatalf("%s: %v: %s", pod.Name, err, log)
		}
	}
	merge := process(t, "-merge", "-json", "-")
	merge.Stdin = bytes.NewReader(logs)
	merged, _ := merge.CombinedOutput()
	whole, _ := process(t, append(small, "-json")...).Output()
	if diff := cmp.Diff(decode(t, whole), decode(t, merged), cmpopts.IgnoreFields(campaign.JSON{}, "WallSeconds")); diff != "" {
		t.Error(diff)
	}
}
