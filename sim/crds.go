package sim

import (
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/driftsim/driftsim/sim/internal/crd"
)

// LoadCRDs reads CRDs for [Config] from files, and from the YAML and JSON files
// directly in folders. It passes over documents of other kinds.
//
// A file is parsed, and each schema compiled, once in a process. Callers
// therefore share the results, and must copy one before they change it.
func LoadCRDs(paths ...string) (crds []*apiextensionsv1.CustomResourceDefinition, err error) {
	for _, path := range paths {
		found, err := crd.Load(path)
		if err != nil {
			return nil, fmt.Errorf("load CRDs: %w", err)
		}
		crds = append(crds, found...)
	}
	return crds, nil
}
