package project

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/driftsim/driftsim/sim"
)

type files = map[string]string

func crd(kind, more string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[2]ss.example.com}, spec: {group: example.com,
  names: {kind: %[1]s, plural: %[2]ss}, scope: Namespaced, versions: [{name: v1, served: true, storage: true}, {name: v0, served: true}], %[3]s}}`, kind, strings.ToLower(kind), more)
}

func sample(kind, version string) string {
	return fmt.Sprintf("apiVersion: example.com/%s\nkind: %s\nmetadata: {name: it}\nspec: {size: 3}\n", version, kind)
}

const manager = `apiVersion: apps/v1
kind: Deployment
metadata: {name: controller-manager}
spec: {template: {spec: {containers: [{name: kube-rbac-proxy}, {name: manager, env: [%s]}]}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: console}}
---
{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: metrics}}`

// open reads a checkout as kubebuilder lays it out, with some files changed. An empty one is left out.
func open(t *testing.T, changed files) (*Project, error) {
	all := files{
		"go.mod": "module example.com/it\ngo 1.22", "cmd/manager/main.go": "package main", "cmd/ctl/main.go": "package main", "api/types.go": "package api",
		"config/default/kustomization.yaml": "namespace: system\nnamePrefix: db-\nresources: [manager.yaml]",
		"config/default/manager.yaml":       fmt.Sprintf(manager, ""),
		"config/crd/bases/all.yaml":         `{apiVersion: v1, kind: List, items: [` + crd("Store", "") + `, ` + crd("StoreBackup", "") + `]}`,
		"config/samples/a.yaml":             sample("StoreBackup", "v1"),
		"config/samples/store.yaml":         "{apiVersion: v1, kind: Secret, metadata: {name: root}}\n---\n# The store.\n" + sample("Store", "v0") + "---\n",
		"config/samples/values.yaml":        "size: {{ .Size }}",
	}
	maps.Copy(all, changed)
	dir := filepath.Join(t.TempDir(), "with a space")
	for name, text := range all {
		path := filepath.Join(dir, name)
		if text != "" && (os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil) {
			t.Fatal("cannot write", path)
		}
	}
	return Open(dir, false)
}

func describe(t *testing.T, changed files) string {
	t.Helper()
	p, err := open(t, changed)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	p.Describe(&text)
	return text.String()
}

func TestGuesses(t *testing.T) {
	const want = `main:       cmd/manager  (a guess; or cmd/ctl)
manifests:  config/default, config/crd/bases  (found)
deployment: db-controller-manager  (a guess; or db-console)
container:  manager  (a guess; or kube-rbac-proxy)
sample:     config/samples/store.yaml  (a guess; or config/samples/a.yaml)
Left out, for lack of their CRDs: ServiceMonitor.monitoring.coreos.com.
The manifests have CRDs: 2, webhooks: 0, roles: 0.
Plans start from Store it, in the namespace default.
`
	if got := describe(t, nil); got != want {
		t.Errorf("got\n%s", got)
	}
	own := fmt.Sprintf(manager, "{name: WATCH_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}")
	if got := describe(t, files{"config/default/manager.yaml": own}); !strings.Contains(got, "in the namespace system") {
		t.Errorf("of an operator that watches its own namespace:\n%s", got)
	}
}

func TestSettingsReachTheScenario(t *testing.T) {
	p, err := open(t, files{File: `flags: [-a]
env: {B: "1"}
objects: [{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: own}}]
serverVersion: "1.20"
engines: []
edits: {spec.size: [1, null]}
known: [convergence/leak]`})
	if err != nil {
		t.Fatal(err)
	}
	s, err := p.Served(sim.Command{Args: []string{"it"}})
	var kinds []string
	for _, obj := range s.World.Objects {
		kinds = append(kinds, obj.GetObjectKind().GroupVersionKind().Kind)
	}
	got := fmt.Sprint(err, s.World.Command.Args, s.World.Command.Env, kinds, s.World.CertManager, " ", s.World.ServerVersion, s.World.Engines, len(s.Actions), s.Known, s.Resource.GetObjectKind().GroupVersionKind())
	if want := "<nil> [it -a] [B=1] [Issuer Secret] true 1.20[] 3 [convergence/leak] example.com/v1, Kind=Store"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestObjectsOfSeveralSourcesAreMerged(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {from: %s}}"
	p, err := open(t, files{
		"config/default/kustomization.yaml": "", "config/default/manager.yaml": "", "config/samples/a.yaml": "", "config/samples/store.yaml": "",
		"deploy/all.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: db}}",
		"deploy/cr.yaml":  strings.Replace(sample("Store", "v1"), "name: it", "name: it, namespace: db", 1) + "---\n" + fmt.Sprintf(secret, "root", "sample"),
		File:              "objects:\n- " + fmt.Sprintf(secret, "root", "settings") + "\n- {apiVersion: example.com/v1, kind: Store, metadata: {name: primary}}",
	})
	if err != nil {
		t.Fatal(err)
	}
	s, err := p.Served(sim.Command{})
	var got []string
	for _, obj := range s.World.Objects {
		got = append(got, obj.GetNamespace()+"/"+obj.GetName())
	}
	if err != nil || fmt.Sprint(got) != "[db/root db/primary /db]" || !strings.Contains(fmt.Sprint(s.World.Objects[0]), "settings") {
		t.Errorf("got %v, %v", s.World.Objects, err)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"CRLF and a mark": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"UTF-16": func(text string) (saved string) {
			for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
				saved += string([]byte{byte(unit), byte(unit >> 8)})
			}
			return saved
		},
	} {
		got := describe(t, files{File: save("sample: mine.yaml\n"), "mine.yaml": save(sample("StoreBackup", "v1") + "---\n" + sample("Store", "v1"))})
		if !strings.Contains(got, "Plans start from Store it") {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestErrorsSayWhatToDo(t *testing.T) {
	for want, changed := range map[string]files{
		`unknown field "smaple"; the nearest is "sample"`:   {File: "smaple: a.yaml"},
		`unknown field "engine"; the nearest is "engines"`:  {File: "engine: [mysql]"},
		"serverVersion: got 1.2, want text, in quotes":      {File: "serverVersion: 1.20"},
		"flags: got \"-a\", want a list":                    {File: "flags: -a"},
		"settings are one document":                         {File: "main: .\n---\nkind: Secret"},
		"rename driftsim.yml":                               {"driftsim.yml": "main: ."},
		"objects[0]: it has no kind":                        {File: "objects: [{metadata: {name: a}}]"},
		`no "manager", only ["db-con`:                       {File: "deployment: manager"},
		`has no "main", only ["kube-rbac-proxy" "manager"]`: {File: "container: main"},
		"nowhere.yaml: no such file":                        {File: "sample: nowhere.yaml"},
		"values.yaml: document 1":                           {File: "sample: config/samples/values.yaml"},
		"has nothing of a kind that the manifests define":   {File: "sample: config/default/manager.yaml"},
		"under sample":                                      {"config/samples/a.yaml": "", "config/samples/store.yaml": ""},
		"no CustomResourceDefinition":                       {"config/crd/bases/all.yaml": ""},
		"kustomize ":                                        {"config/default/manager.yaml": ""},
		"has no main package":                               {"cmd/manager/main.go": "", "cmd/ctl/main.go": ""},
		"for another language use check -- COMMAND":         {"go.mod": ""},
		"which a webhook converts":                          {File: "sample: config/samples/store.yaml", "config/crd/bases/all.yaml": crd("Store", "conversion: {strategy: Webhook}")},
	} {
		if _, err := open(t, changed); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
