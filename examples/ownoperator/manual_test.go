package ownoperator_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	cachev1 "github.com/driftsim/driftsim/examples/ownoperator/api/v1"
	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

// This file holds the manual's snippets, so that they compile. The README's is run by .ci/consumer.

var _ = props.Scenario{
	Actions: []props.Action{
		props.Set("spec.groups[0].replicas", 0, 1, 3), // one of these values
		props.Set("spec.paused", true, nil),           // nil removes the field
		props.Recreate(),
		props.Delete(),
		props.Do("backup", func(w *sim.World) error { return w.Client().Create(w.Context(), newBackup()) }),
	},
	Without: []string{"lose-disk"}, // kinds of step to leave out

	Invariants: []props.Invariant{props.AtRest("ready", func(w *sim.World, c *cachev1.Cache) error {
		if pods := len(w.Snapshot().Pods); c.Status.Phase != cachev1.Ready || pods != int(c.Spec.Replicas) {
			return fmt.Errorf("it is %s, with %d of %d pods", c.Status.Phase, pods, c.Spec.Replicas)
		}
		return nil
	})},

	Known: []string{"pods: the cluster is still suspended"},
}

var _ = func(t *testing.T, crds []*apiextensionsv1.CustomResourceDefinition, sample *cachev1.Cache) {
	program, err := sim.Build(t.Context(), "../../cmd", nil)
	if err != nil {
		t.Fatal(err)
	}
	program.Args = []string{"--leader-elect"}
	props.Check(t, props.Scenario{World: sim.Config{Program: program, CRDs: crds}, Resource: sample})
}

func newBackup() *batchv1.Job { return &batchv1.Job{} }

func TestManualHasOnlySnippetsThatCompile(t *testing.T) {
	read := func(pattern string) (texts []string) {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts = append(texts, string(data))
		}
		return texts
	}
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	compiled := squeeze(strings.Join(read("*_test.go"), "\n"))
	snippets := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(strings.Join(read("../../docs/*.md"), "\n"), -1)
	if len(snippets) == 0 {
		t.Error("the manual was not found")
	}
	for _, snippet := range snippets {
		if !strings.Contains(compiled, squeeze(snippet[1])) {
			t.Errorf("put this in a test of this package:\n%s", snippet[1])
		}
	}
}
