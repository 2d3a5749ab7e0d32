package crd

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
)

type definitions = []*apiextensionsv1.CustomResourceDefinition

// parsed holds the definitions of each file that has been read, by the hash of its content.
var parsed sync.Map

// Load returns the CRDs in a file, or in the YAML and JSON files of a folder.
func Load(path string) (crds []*apiextensionsv1.CustomResourceDefinition, err error) {
	files, err := manifests(path)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		found, err := loadFile(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		crds = append(crds, found...)
	}
	if len(crds) == 0 {
		return nil, fmt.Errorf("%s holds no CustomResourceDefinition; name the folder that has them, such as config/crd/bases", path)
	}
	return crds, nil
}

func manifests(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(entry.Name())) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	return files, err
}

func loadFile(path string) (definitions, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	once, _ := parsed.LoadOrStore(sha256.Sum256(content), sync.OnceValues(func() (definitions, error) { return parse(content) }))
	return once.(func() (definitions, error))()
}

func parse(content []byte) (crds definitions, err error) {
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(content), 4096)
	for {
		var document json.RawMessage
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return crds, nil
		} else if err != nil {
			return nil, err
		}
		if crds, err = add(crds, document); err != nil {
			return nil, err
		}
	}
}

// add appends the CRDs of a document, which may be a list such as kubectl get prints.
func add(crds definitions, document json.RawMessage) (_ definitions, err error) {
	var header struct {
		metav1.TypeMeta
		Items []json.RawMessage `json:"items"`
	}
	if json.Unmarshal(document, &header) != nil {
		return crds, nil //nolint:nilerr // It is no manifest.
	}
	for _, item := range header.Items {
		if crds, err = add(crds, item); err != nil {
			return nil, err
		}
	}
	if header.Kind != "CustomResourceDefinition" {
		return crds, nil
	}
	if want := apiextensionsv1.SchemeGroupVersion.String(); header.APIVersion != want {
		return nil, fmt.Errorf("a CRD is of %s; generate it again as %s", header.APIVersion, want)
	}
	crd := new(apiextensionsv1.CustomResourceDefinition)
	if err := json.Unmarshal(document, crd); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage }) {
		return nil, fmt.Errorf("the CRD %s needs a version with storage: true", crd.Name)
	}
	return append(crds, crd), nil
}
