package props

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

// planFormat is the version of the saved form. Every release must go on reading the older ones.
const planFormat = 1

// formatKey has the version, and tells a plan from other files.
const formatKey = "driftsimPlan"

// planSuffix ends the name of a saved plan.
const planSuffix = ".plan.yaml"

// A Plan is everything that decides a run, given its [Scenario].
type Plan struct {
	Seed uint64
	// It starts from one of these two.
	Cluster  *model.Cluster
	Resource *unstructured.Unstructured
	Steps    []Step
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
	Format int      `json:"driftsimPlan" yaml:"driftsimPlan"`
	Seed   uint64   `json:"seed"         yaml:"seed"`
	Steps  []string `json:"steps"        yaml:"steps"`
}

// ErrNotPlan is [ParsePlan]'s answer to a file that is something else.
var ErrNotPlan = errors.New("not a saved plan: it has no driftsimPlan key")

// String returns the saved form, which is YAML.
func (p Plan) String() string {
	head := savedHead{Format: planFormat, Seed: p.Seed, Steps: make([]string, len(p.Steps))}
	for i, step := range p.Steps {
		head.Steps[i] = step.String()
	}
	// In two parts, to have the steps first and the cluster under its JSON names. Neither can fail.
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(head)
	cluster, _ := document.Print(savedStart{bare(p.Cluster), p.Resource})
	return text.String() + cluster
}

// subject returns a new copy of what the plan starts from, in a namespace.
func (p Plan) subject() (obj client.Object) {
	if obj = bare(p.Cluster); p.Cluster == nil {
		obj = bareResource(p.Resource)
	}
	obj.SetNamespace(cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault))
	return obj
}

// kind returns that of the subject, as reports name it.
func (p Plan) kind() string {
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

// ParsePlan reads the saved form.
func ParsePlan(data []byte) (Plan, error) {
	var object map[string]any
	var documents int
	err := document.Each(data, func(_ int, next map[string]any) error {
		if _, isPlan := next[formatKey]; isPlan {
			object = next
		}
		if documents++; documents > 1 && object != nil {
			return errors.New("a saved plan must be alone in its file")
		}
		return nil
	})
	switch format, _ := object[formatKey].(int); {
	case err != nil:
		return Plan{}, err
	case object == nil:
		return Plan{}, ErrNotPlan
	case format > planFormat:
		return Plan{}, fmt.Errorf("%s: this release reads format %d, not %d; use a newer driftsim", formatKey, planFormat, format)
	case format < 1:
		return Plan{}, fmt.Errorf("%s: want the number of a format, such as %d", formatKey, planFormat)
	}
	var saved savedPlan
	if err := document.Decode(object, &saved); err != nil {
		return Plan{}, err
	}
	plan := Plan{Seed: saved.Seed, Cluster: saved.Cluster, Resource: saved.Resource}
	for i, line := range saved.Steps {
		step, err := ParseStep(line)
		if err != nil {
			return Plan{}, fmt.Errorf("steps[%d]: %w", i, err)
		}
		plan.Steps = append(plan.Steps, step)
	}
	return plan, plan.validate()
}

// Save writes the plan into dir under a name made from its content, so that it
// never replaces another plan, and returns the path.
func (p Plan) Save(dir string) (string, error) {
	if err := p.validate(); err != nil { // which also keeps the name from being a path
		return "", err
	}
	path := p.pathIn(dir)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	if err := atomicwriter.WriteFile(path, []byte(p.String()), 0o644); err != nil {
		return "", err
	}
	return path, nil
}

func (p Plan) pathIn(dir string) string {
	return filepath.Join(dir, fmt.Sprintf("%.63s-%s%s", p.subject().GetName(), p.hash(), planSuffix))
}

func (p Plan) hash() string {
	sum := sha256.Sum256([]byte(p.String()))
	return hex.EncodeToString(sum[:5])
}
