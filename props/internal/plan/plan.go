// Package plan is the language of plans: it parses, prints, checks and simplifies them, and needs no world.
package plan

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"
	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/model/document"
)

// newestFormat is the version of the saved form. Every release must go on reading the older ones.
// Format 2 brought the client that never stops, and some steps.
const newestFormat = 2

// formatKey has the version, and tells a plan from other files.
const formatKey = "driftsimPlan"

// Suffix ends the name of a saved plan.
const Suffix = ".plan.yaml"

// A Plan is everything that decides a run, given its scenario.
type Plan struct {
	Seed uint64
	// It starts from one of these two.
	Cluster  *model.Cluster
	Resource *unstructured.Unstructured
	Steps    []Step
	// NoClient leaves out the client that writes throughout the run. Data is still loaded, and write steps still write.
	NoClient bool
}

type savedPlan struct {
	savedHead
	savedStart
}

type savedStart struct {
	Cluster  *model.Cluster             `json:"cluster,omitempty"`
	Resource *unstructured.Unstructured `json:"resource,omitempty"`
}

type savedHead struct {
	Format   int      `json:"driftsimPlan" yaml:"driftsimPlan"`
	Seed     uint64   `json:"seed"         yaml:"seed"`
	NoClient bool     `json:"noClient" yaml:"noClient,omitempty"`
	Steps    []string `json:"steps"        yaml:"steps"`
}

// ErrNotPlan is [Parse]'s answer to a file that is something else.
var ErrNotPlan = errors.New("not a saved plan: it has no driftsimPlan key")

// String returns the saved form, which is YAML, in the oldest format that can hold the plan.
func (p Plan) String() string {
	head := savedHead{Format: 1, Seed: p.Seed, Steps: make([]string, len(p.Steps))}
	for i, step := range p.Steps {
		head.Steps[i], head.Format = step.String(), max(head.Format, step.format())
	}
	if !p.NoClient || head.Format > 1 {
		head.Format, head.NoClient = newestFormat, p.NoClient
	}
	// In two parts, to have the steps first and the cluster under its JSON names. Neither can fail.
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(head)
	cluster, _ := document.Print(savedStart{bare(p.Cluster), p.Resource})
	return text.String() + cluster
}

// Subject returns a new copy of what the plan starts from, in a namespace.
func Subject(p Plan) client.Object {
	var obj client.Object = bare(p.Cluster)
	if p.Cluster == nil {
		obj = Bare(p.Resource)
	}
	obj.SetNamespace(cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault))
	return obj
}

// Noun returns the kind of the subject, as reports name it.
func Noun(p Plan) string {
	if p.Cluster != nil {
		return "cluster"
	}
	return p.Resource.GetKind()
}

// bare returns what a user would write of a cluster.
func bare(c *model.Cluster) *model.Cluster {
	if c == nil {
		return nil
	}
	meta := metav1.ObjectMeta{Namespace: c.Namespace, Name: c.Name, Labels: c.Labels, Annotations: c.Annotations}
	return (&model.Cluster{ObjectMeta: meta, Spec: c.Spec}).DeepCopy()
}

// Bare returns what a user would write of a resource.
func Bare(u *unstructured.Unstructured) *unstructured.Unstructured {
	u = u.DeepCopy()
	name, namespace, labels, annotations := u.GetName(), u.GetNamespace(), u.GetLabels(), u.GetAnnotations()
	delete(u.Object, "metadata")
	delete(u.Object, "status")
	u.SetName(name)
	u.SetNamespace(namespace)
	u.SetLabels(labels)
	u.SetAnnotations(annotations)
	return u
}

// Parse reads the saved form.
func Parse(data []byte) (Plan, error) {
	var object map[string]any
	var documents int
	err := document.Each(data, func(_ int, next map[string]any) error {
		if _, isPlan := next[formatKey]; isPlan {
			object = next
		}
		documents++
		if documents > 1 && object != nil {
			return errors.New("a saved plan must be alone in its file")
		}
		return nil
	})
	switch format, _ := object[formatKey].(int); {
	case err != nil:
		return Plan{}, err
	case object == nil:
		return Plan{}, ErrNotPlan
	case format > newestFormat:
		return Plan{}, fmt.Errorf("%s: this release reads formats up to %d, not %d; use a newer driftsim", formatKey, newestFormat, format)
	case format < 1:
		return Plan{}, fmt.Errorf("%s: want the number of a format, such as %d", formatKey, newestFormat)
	}
	var saved savedPlan
	if err := document.Decode(object, &saved); err != nil {
		return Plan{}, err
	}
	plan := Plan{Seed: saved.Seed, Cluster: saved.Cluster, Resource: saved.Resource, NoClient: saved.NoClient || saved.Format == 1}
	for i, line := range saved.Steps {
		step, err := ParseStep(line)
		if err != nil {
			return Plan{}, fmt.Errorf("steps[%d]: %w", i, err)
		}
		plan.Steps = append(plan.Steps, step)
	}
	return plan, Validate(plan)
}

// Save writes the plan into dir under a name made from its content, so that it
// never replaces another plan, and returns the path.
func (p Plan) Save(dir string) (string, error) {
	if err := Validate(p); err != nil { // which also keeps the name from being a path
		return "", err
	}
	path := PathIn(dir, p)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	if err := atomicwriter.WriteFile(path, []byte(p.String()), 0o644); err != nil {
		return "", err
	}
	return path, nil
}

// PathIn returns where [Plan.Save] puts a plan.
func PathIn(dir string, p Plan) string {
	return filepath.Join(dir, fmt.Sprintf("%.63s-%s%s", Subject(p).GetName(), Hash(p), Suffix))
}

// Hash tells plans apart.
func Hash(p Plan) string {
	sum := sha256.Sum256([]byte(p.String()))
	return hex.EncodeToString(sum[:5])
}
