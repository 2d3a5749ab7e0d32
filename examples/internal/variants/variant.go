// Package variants is one small operator in many variants, some buggy and some
// correct, on which to measure verdicts.
//
// The operator runs a Grid, a made-up clustered server whose containers run no
// code. Each variant replaces a part or two of the plain operator. Only
// scenario.go knows of driftsim.
package variants

import "slices"

// A Variant is the plain operator with one change.
type Variant struct {
	// Name is unique among all variants. Story tells in one sentence what is different.
	Name, Story string

	// change is called at each start, so what it declares is lost in a crash.
	change func(*operator)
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
