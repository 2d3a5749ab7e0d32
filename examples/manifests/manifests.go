// Package manifests embeds the KubeBlocks manifests that the examples start from.
package manifests

import (
	"bytes"
	"embed"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/model/kubeblocks"
)

//go:embed *.yaml
var files embed.FS

// Cluster returns the Cluster in one of the files. It panics if there is none.
func Cluster(name string) *model.Cluster {
	var m kubeblocks.Manifests
	data, err := files.ReadFile(name)
	if err == nil {
		err = m.Read(bytes.NewReader(data))
	}
	if err != nil {
		panic(err)
	}
	return m.Clusters[0]
}
