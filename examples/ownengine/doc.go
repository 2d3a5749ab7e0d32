// Package ownengine teaches driftsim a new database: a quorum store, like etcd
// in outline. store.go is its whole model, and operator.go a small operator for it.
package ownengine
