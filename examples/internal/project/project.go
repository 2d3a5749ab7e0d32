package project

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// A Project is a checkout with every setting decided.
type Project struct {
	Settings
	dir     string
	choices []choice
	notes   []string

	crds []*apiextensionsv1.CustomResourceDefinition
	// installed are the other objects: those that the settings list, then the manifests', then those beside the sample.
	installed, listed []*unstructured.Unstructured
	deployment        *appsv1.Deployment // nil if there is none
	resource          *unstructured.Unstructured
}

// A choice is the value of one key, and what else it might be if that is a guess.
type choice struct {
	key, value string
	guessed    bool
	others     []string
}

// Open reads a checkout. One whose operator is served needs no main package.
func Open(dir string, served bool) (p *Project, err error) {
	p = &Project{dir: dir}
	if p.Settings, err = readSettings(dir); err != nil {
		return nil, err
	}
	steps := []func() error{p.findMain, p.findManifests, p.findDeployment, p.findSample}
	if served {
		steps = []func() error{p.findManifests, p.findSample}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *Project) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.dir, name)
}

func (p *Project) has(name string) bool {
	_, err := os.Stat(p.path(name))
	return err == nil
}

// choose gives a setting that is empty the first of some candidates.
func (p *Project) choose(key string, setting *string, candidates []string) {
	c := choice{key: key, value: *setting}
	if c.value == "" {
		c = choice{key, candidates[0], true, candidates[1:]}
	}
	*setting, p.choices = c.value, append(p.choices, c)
}

func (p *Project) findMain() (err error) {
	var mains []string
	if p.Main == "" {
		if mains, err = p.mainPackages(); err != nil {
			return err
		}
	}
	p.choose("main", &p.Main, mains)
	return nil
}

// mainPackages returns the likeliest first.
func (p *Project) mainPackages() (mains []string, err error) {
	root, err := filepath.Abs(p.dir)
	if err != nil {
		return nil, err
	}
	list := exec.Command("go", "list", "-e", "-find", "-f", `{{if eq .Name "main"}}{{.Dir}}{{end}}`, "./...")
	var complaint strings.Builder
	list.Dir, list.Stderr = root, &complaint
	output, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("look for a main package in %s: go list: %w: %s", root, err, strings.TrimSpace(complaint.String()))
	}
	for line := range strings.Lines(string(output)) {
		if dir, err := filepath.Rel(root, strings.TrimSpace(line)); err == nil {
			mains = append(mains, filepath.ToSlash(dir))
		}
	}
	if len(mains) == 0 {
		return nil, fmt.Errorf("%s has no main package; name its folder in %s, under main, or for another language use check -- COMMAND", root, File)
	}
	rank := func(dir string) int {
		return first(dir == "cmd", dir == ".", mentions(dir, "manager"), mentions(dir, "operator"), mentions(dir, "controller"))
	}
	slices.SortStableFunc(mains, func(a, b string) int { return cmp.Or(rank(a)-rank(b), len(a)-len(b)) })
	return mains, nil
}

// first ranks by the first of some marks that holds.
func first(marks ...bool) int { return slices.Index(append(marks, true), true) }

func mentions(name, word string) bool { return strings.Contains(strings.ToLower(name), word) }

func (p *Project) findDeployment() error {
	var names []string
	byName := map[string]*unstructured.Unstructured{}
	for _, obj := range p.installed {
		if obj.GetKind() == "Deployment" {
			names, byName[obj.GetName()] = append(names, obj.GetName()), obj
		}
	}
	if p.Deployment != "" && byName[p.Deployment] == nil {
		return fmt.Errorf("%s: deployment: the manifests have no %q, only %q", File, p.Deployment, names)
	}
	if len(names) == 0 {
		p.notes = append(p.notes, "The manifests have no Deployment, so the operator gets only the flags and env of "+File+", and every right.")
		return nil
	}
	p.choose("deployment", &p.Deployment, likeliest(names))
	p.deployment = new(appsv1.Deployment)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(byName[p.Deployment].Object, p.deployment); err != nil {
		return fmt.Errorf("the Deployment %s: %w", p.Deployment, err)
	}
	p.deployment.Namespace = cmp.Or(p.deployment.Namespace, metav1.NamespaceDefault)
	names = nil
	for _, c := range p.deployment.Spec.Template.Spec.Containers {
		names = append(names, c.Name)
	}
	if len(names) == 0 || p.Container != "" && !slices.Contains(names, p.Container) {
		return fmt.Errorf("%s: container: the Deployment %s has no %q, only %q", File, p.Deployment, p.Container, names)
	}
	p.choose("container", &p.Container, likeliest(names))
	return nil
}

// likeliest sorts the names of Deployments or containers by how much they sound like an operator's.
func likeliest(names []string) []string {
	rank := func(name string) int {
		return first(mentions(name, "manager"), mentions(name, "operator"), mentions(name, "controller"), !mentions(name, "proxy"))
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Or(rank(a)-rank(b), len(a)-len(b)) })
	return names
}

// watchedNamespace follows operator-sdk, whose operators watch the first that a variable names.
func (p *Project) watchedNamespace() (namespace string) {
	const variable = "WATCH_NAMESPACE"
	if p.deployment != nil {
		containers := p.deployment.Spec.Template.Spec.Containers
		for _, v := range containers[slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == p.Container })].Env {
			if v.Name != variable {
				continue
			}
			if namespace = v.Value; v.ValueFrom != nil && v.ValueFrom.FieldRef != nil && v.ValueFrom.FieldRef.FieldPath == "metadata.namespace" {
				namespace = p.deployment.Namespace
			}
		}
	}
	if given, ok := p.Env[variable]; ok {
		namespace = given
	}
	namespace, _, _ = strings.Cut(namespace, ",")
	return namespace
}

// Describe says what was found, and what of that is a guess.
func (p *Project) Describe(out io.Writer) {
	for _, c := range p.choices {
		fmt.Fprintf(out, "%-11s %s  (%s)\n", c.key+":", c.value, c.source())
	}
	for _, note := range p.notes {
		fmt.Fprintln(out, note)
	}
}

func (c choice) source() string {
	const most = 4
	switch {
	case !c.guessed:
		return "from " + File
	case len(c.others) == 0:
		return "found"
	case len(c.others) > most:
		return fmt.Sprintf("a guess; or %s, or %d more", strings.Join(c.others[:most], ", "), len(c.others)-most)
	}
	return "a guess; or " + strings.Join(c.others, ", ")
}
