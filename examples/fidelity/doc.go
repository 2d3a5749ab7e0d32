// Package fidelity compares the simulator with Kubernetes' real programs. It has only tests.
//
// On their own they compare it with the answers in testdata, which were recorded
// from those programs. .ci/live runs the programs too. See docs/fidelity.md.
package fidelity
