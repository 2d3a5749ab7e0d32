//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/examples/ownoperator"
	cachev1 "github.com/driftsim/driftsim/examples/ownoperator/api/v1"
)

const crds, resource = "../ownoperator/config/crd", "testdata/cache.yaml"

// TestMain lets the test binary be the operator of examples/ownoperator.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "operator" {
		os.Exit(m.Run())
	}
	fmt.Fprintln(os.Stderr, operate(os.Args[2]))
	os.Exit(1)
}

func operate(habit string) error {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), cachev1.AddToScheme(scheme)); err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	if err := (&ownoperator.CacheReconciler{Client: quirky{mgr.GetClient(), habit}, Scheme: scheme}).SetupWithManager(mgr); err != nil {
		return err
	}
	return mgr.Start(context.Background())
}

// A quirky client gives the operator a bad habit.
type quirky struct {
	client.Client
	habit string
}

func (q quirky) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	err := q.Client.Get(ctx, key, obj, opts...)
	switch cache, _ := obj.(*cachev1.Cache); {
	case cache == nil || err != nil:
	case q.habit == "dies" && cache.Spec.Replicas == 0:
		fmt.Fprintln(os.Stderr, "cannot divide by zero replicas")
		os.Exit(9)
	case q.habit == "tidies" && cache.DeletionTimestamp != nil:
		time.Sleep(4 * time.Second) // longer than an operator gets with no -patience
		cache.Finalizers = nil
		return q.Update(ctx, cache)
	}
	return err
}

func run(t *testing.T, habit string, args []string, code int, want ...string) {
	t.Helper()
	var out strings.Builder
	args = slices.Concat([]string{"-crds", crds}, args, []string{"--", os.Args[0], "operator", habit})
	if got := cli.Run("external", usage, external, args, &out, &out); got != code {
		t.Fatalf("exit code %d, want %d:\n%s", got, code, &out)
	}
	for _, part := range want {
		if !strings.Contains(out.String(), part) {
			t.Fatalf("%q is missing from:\n%s", part, &out)
		}
	}
}

func TestASoundOperatorPasses(t *testing.T) {
	t.Parallel()
	run(t, "sound", []string{"-resource", resource, "-set", "spec.replicas=2,3", "-without", "faults", "-runs", "1", "-steps", "2", "-patience", "1m"},
		cli.Held, "not deterministic", "step set", "check convergence")
	run(t, "sound", []string{"-replay", "testdata/faults.plan.yaml", "-patience", "1m"},
		cli.Held, "crash after this write", "end of downtime", "web-2  1/1 Running", "Cache web: Ready", "not deterministic")
}

func TestAnExitIsShrunkConfirmedSavedAndReplayed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const last = "the operator exited: exit status 9"
	run(t, "dies", []string{"-resource", resource, "-set", "spec.replicas=0", "-without", "faults", "-steps", "2", "-out", dir},
		cli.Found, last, "cannot divide by zero replicas", "  1. set spec.replicas 0\n\n", " of 3 replays", "-replay "+dir)
	plans, _ := filepath.Glob(filepath.Join(dir, "*.plan.yaml"))
	run(t, "dies", []string{"-replay", plans[0]}, cli.Found, last)
}

func TestAVerdictThatRestsOnTimers(t *testing.T) {
	t.Parallel()
	replay := []string{"-replay", "testdata/finalizer.plan.yaml"}
	run(t, "sound", replay, cli.Inconclusive, "Inconclusive: convergence looks broken", "never ends")
	run(t, "sound", append(replay, "-patience", "100ms"), cli.Found, "convergence broke")
	run(t, "tidies", append(replay, "-patience", "1m"), cli.Held, "Cache web: deleted")
}

func TestBadInput(t *testing.T) {
	for want, args := range map[string][]string{
		"give -crds":                       nil,
		"write PATH=VALUE":                 {"-resource", resource, "-set", "spec.replicas"},
		"must be above zero":               {"-resource", resource, "-runs", "0"},
		"no document is of a kind":         {"-resource", "../manifests/starrocks.yaml"},
		"nowhere.yaml":                     {"-resource", "nowhere.yaml"},
		"not a saved plan":                 {"-replay", resource},
		`there is no step "x"`:             {"-resource", resource, "-without", "x"},
		"a Command cannot reach the datab": {"-replay", "../plans/stale-backend.plan.yaml"},
	} {
		run(t, "sound", args, cli.BadInput, want)
	}
}
