// Package project reads an operator's checkout: its driftsim.yaml if it has one,
// and for the rest the layout that kubebuilder and operator-sdk make.
package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/driftsim/driftsim/model/document"
)

// File is the name of the settings in a checkout.
const File = "driftsim.yaml"

// Settings are those of docs/check.md. Paths are relative to the checkout.
type Settings struct {
	Main       string   `json:"main,omitempty"`
	Manifests  []string `json:"manifests,omitempty"`
	Deployment string   `json:"deployment,omitempty"`
	Container  string   `json:"container,omitempty"`
	Sample     string   `json:"sample,omitempty"`

	Flags         []string          `json:"flags,omitempty"`
	Env           map[string]string `json:"env,omitempty"`
	Files         map[string]string `json:"files,omitempty"`
	Objects       []map[string]any  `json:"objects,omitempty"`
	ServerVersion string            `json:"serverVersion,omitempty"`
	CertManager   *bool             `json:"certManager,omitempty"`
	Engines       *[]string         `json:"engines,omitempty"`

	Edits   map[string][]any `json:"edits,omitempty"`
	Without []string         `json:"without,omitempty"`
	Known   []string         `json:"known,omitempty"`
}

func readSettings(dir string) (s Settings, err error) {
	path := filepath.Join(dir, File)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(filepath.Join(dir, "driftsim.yml")); err == nil {
			return s, fmt.Errorf("rename driftsim.yml to %s", File)
		}
		_, err = os.ReadDir(dir)
		return s, err
	} else if err != nil {
		return s, err
	}
	read := false
	err = document.Each(data, func(_ int, fields map[string]any) error {
		if read {
			return errors.New("settings are one document; objects go under the key objects")
		}
		read = true
		return document.Decode(fields, &s)
	})
	if err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}
