package main

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/examples/internal/flaws"
	"github.com/driftsim/driftsim/props"
)

// An announcer passes on the path of the kubeconfig once it is printed.
type announcer chan string

func (a announcer) Write(p []byte) (int, error) {
	if path := regexp.MustCompile(`--kubeconfig (\S+)`).FindSubmatch(p); path != nil {
		a <- string(path[1])
	}
	return len(p), nil
}

func TestServeHoldsTheWorldAtItsFinding(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	in, err := cli.Load([]string{"../plans/blocked-drain.plan.yaml"})
	must(err)
	flaw, err := flaws.Named("blocked-drain")
	must(err)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	out := make(announcer, 1)
	var result *props.Result
	go func() {
		defer close(out)
		result, err = cli.Hold(ctx, out, flaw.Scenario(in.Cluster), *in.Plan)
	}()

	kubeconfig, served := <-out
	if !served {
		t.Fatal(result, err)
	}
	config, loadErr := clientcmd.BuildConfigFromFlags("", kubeconfig)
	must(loadErr)
	// A run that went on to its end would have healed the drain.
	nodes, listErr := kubernetes.NewForConfigOrDie(config).CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	must(listErr)
	cordoned := slices.DeleteFunc(nodes.Items, func(n corev1.Node) bool { return !n.Spec.Unschedulable })
	stop()
	<-out
	must(err)
	if _, gone := os.Stat(kubeconfig); len(cordoned) != 1 || gone == nil || !strings.Contains(result.String(), "never ends") {
		t.Fatalf("%d nodes are cordoned, the kubeconfig says %v, and the result is:\n%v", len(cordoned), gone, result)
	}
}
