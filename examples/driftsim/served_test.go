//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/examples/ownoperator"
	cachev1 "github.com/driftsim/driftsim/examples/ownoperator/api/v1"
)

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
	case q.habit == "keeps its image":
		if set := new(appsv1.StatefulSet); q.Client.Get(ctx, key, set) == nil {
			cache.Spec.Image = set.Spec.Template.Spec.Containers[0].Image
		}
	case q.habit == "tidies" && cache.DeletionTimestamp != nil:
		time.Sleep(4 * time.Second) // longer than an operator gets with no -patience
		cache.Finalizers = nil
		return q.Update(ctx, cache)
	}
	return err
}

// serving returns the arguments for an operator with a habit. Where a command cannot be sealed, this one harms nothing.
func serving(habit string, args ...string) []string {
	if goruntime.GOOS != "linux" {
		args = slices.Insert(args, 1, "-unsealed")
	}
	return append(args, "--", os.Args[0], "operator", habit)
}

func TestASoundCommandPasses(t *testing.T) {
	t.Parallel()
	dir := checkoutWith(t, "edits: {spec.replicas: [2]}\nwithout: [faults]")
	driftsim(t, serving("sound", "check", "-runs", "1", "-patience", "1m", dir), cli.Held, "not deterministic", "check convergence", "fresh 1")
	driftsim(t, serving("sound", "replay", "-patience", "1m", "testdata/faults.plan.yaml", dir),
		cli.Held, "crash after this write", "end of downtime", "web-2  1/1 Running", "Cache web: Ready", "not deterministic")
}

func TestAnExitIsShrunkConfirmedSavedAndReplayed(t *testing.T) {
	t.Parallel()
	dir := checkoutWith(t, "edits: {spec.replicas: [0]}\nwithout: [faults, try]")
	const last = "the operator exited: exit status 9"
	driftsim(t, serving("dies", "check", "-first", "-runs", "5", "-steps", "2", "-quiet", "50ms", "-out", dir, dir),
		cli.Found, last, "cannot divide by zero replicas", "  1. set spec.replicas 0\n\n", " of 3 replays", "replay -quiet=50ms ", " operator dies")
	driftsim(t, serving("dies", "replay", must(filepath.Glob(filepath.Join(dir, "*.plan.yaml")))[0], dir), cli.Found, last)
}

func TestAVerdictThatRestsOnTimers(t *testing.T) {
	t.Parallel()
	const plan = "testdata/finalizer.plan.yaml"
	driftsim(t, serving("sound", "replay", plan, example), cli.Inconclusive, "Inconclusive: convergence looks broken", "never ends")
	driftsim(t, serving("sound", "replay", "-patience", "100ms", plan, example), cli.Found, "convergence broke")
	driftsim(t, serving("tidies", "replay", "-patience", "1m", plan, example), cli.Held, "Cache web: deleted")
}

func TestACommandIsComparedWithAFreshCreation(t *testing.T) {
	t.Parallel()
	const plan = "testdata/image.plan.yaml"
	driftsim(t, serving("keeps its image", "replay", "-quiet", "50ms", plan, example), cli.Inconclusive, "looks broken", "cache:2")
	driftsim(t, serving("keeps its image", "replay", "-quiet", "50ms", "-patience", "100ms", plan, example), cli.Found, "convergence/fresh")
}
