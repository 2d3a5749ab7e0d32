// Package kuberay tests the RayCluster controller of KubeRay v1.5.0, unmodified.
// It is a module of its own, so that driftsim does not depend on KubeRay.
//
// go test runs a few plans. This runs a thousand, and says what they did:
//
//	go test -C examples/kuberay -v -runs 1000
package kuberay
