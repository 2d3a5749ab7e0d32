package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"sigs.k8s.io/yaml"
)

const examples = `
# flags: [--zap-log-level=debug]      # after those of the container
# env: {ENABLE_WEBHOOKS: "false"}
# files: {/templates: templates}      # what the image would hold, and where that is here
# objects:                            # what the sample needs
#   - {apiVersion: v1, kind: Secret, metadata: {name: root}, stringData: {password: secret}}
# serverVersion: "1.35"
# certManager: true
# engines: [mysql]                    # the models that pods must turn out to run
# edits: {spec.replicas: [1, 3, 5]}   # in place of those that the CRD suggests
# without: [lose-disk]                # kinds of step
# known: [convergence/leak]           # rules, or text of findings, to pass over
`

// Init writes what was guessed to a new file of settings, and returns its path.
func (p *Project) Init() (string, error) {
	text := []byte("# Settings for driftsim check. Each may be left out. Paths are relative to this file.\n")
	for _, c := range p.choices {
		line, err := yaml.Marshal(map[string]string{c.key: c.value})
		if c.key == "manifests" {
			line, err = yaml.Marshal(Settings{Manifests: p.Manifests})
		}
		if err != nil {
			return "", err
		}
		if len(c.others) > 0 {
			text = fmt.Appendf(text, "# This is %s.\n", c.source())
		}
		text = append(text, line...)
	}
	path := p.path(File)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s exists; edit it, or remove it first", path)
	} else if err != nil {
		return "", err
	}
	_, err = file.Write(append(text, examples...))
	return path, errors.Join(err, file.Close())
}
