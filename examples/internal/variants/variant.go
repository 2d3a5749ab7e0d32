// Package variants is one small operator in many variants, some buggy and some
// correct, on which to measure verdicts.
//
// The operator runs a Grid, a made-up clustered server whose containers run no
// code. Each variant replaces a part or two of the plain operator. Only
// the tests know of driftsim.
package variants

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
)

// A Variant is the plain operator with one change.
type Variant struct {
	// Name is unique among all variants. Story tells in one sentence what is different.
	Name, Story string

	// change is called at each start, so what it declares is lost in a crash.
	change func(*operator)
}

// Named returns the variant of that name.
func Named(name string) (Variant, error) {
	for _, v := range slices.Concat(Correct, Buggy, []Variant{sharedChannel}) {
		if v.Name == name {
			return v, nil
		}
	}
	return Variant{}, fmt.Errorf("there is no variant %q", name)
}

// SetUp adds the operator to a manager that has its [Scheme].
func (v Variant) SetUp(mgr ctrl.Manager) error {
	o := newOperator(mgr)
	v.change(o)
	return o.start(mgr)
}

// Scheme returns a new one with Grids and the built-in kinds.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	addToScheme(scheme)
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	return scheme
}

// Buggy holds variants with one bug each, which shows in the Kubernetes API.
var Buggy = slices.Concat(editBugs, faultBugs, statusBugs, rolloutBugs, leakBugs)

// Correct holds variants with no bug. The first is "plain".
var Correct = slices.Concat([]Variant{plain}, loopStyles, writeStyles, workloadStyles, childStyles, statusStyles)

var plain = Variant{
	Name:   "plain",
	Story:  "It runs a StatefulSet with its Service, ConfigMap, Secrets and budget, and reports a Ready condition.",
	change: func(*operator) {},
}

var turn = make(chan struct{}, 1)

// sharedChannel is correct too, but cannot be linked: worlds in one process would share its channel.
var sharedChannel = Variant{
	Name:  "shared-channel",
	Story: "Each pass takes its turn through a package-level channel.",
	change: func(o *operator) {
		o.pass = func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
			turn <- struct{}{}
			defer func() { <-turn }()
			return o.reconcile(ctx, req)
		}
	},
}
