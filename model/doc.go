// Package model holds the nouns that the rest of driftsim shares: the [Cluster]
// and [OpsRequest] resources, and the [Snapshot] that sets Kubernetes' view of a
// database beside the database's own.
//
// Package kubeblocks, below this one, reads KubeBlocks manifests into these types.
//
// +groupName=driftsim.dev
// +versionName=v1alpha1
package model

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.20.0 object paths=.
