package plan

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	apiresource "k8s.io/apimachinery/pkg/api/resource"
	strictjson "sigs.k8s.io/json"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/model/document"
)

// The params that only steps for a Cluster have.
var (
	CPU     = word("CPU", func(s *Step) *string { return &s.CPU }, check(parseQuantity))
	Memory  = word("MEMORY", func(s *Step) *string { return &s.Memory }, check(parseQuantity))
	Setting = word("NAME=VALUE", text, checkSetting)
	Edits   = word("FIELD=VALUE,...", text, check(ParseEdits))

	policy      = word("POLICY", text, func(word string) error { return among(model.TerminationPolicy(word), Policies...) })
	requestSpec = word("JSON", text, func(word string) error {
		spec, err := ParseRequest(word)
		return cmp.Or(err, spec.Validate())
	})
)

// Policies are those that a deletion may have.
var Policies = []model.TerminationPolicy{model.DoNotTerminate, model.Halt, model.Delete, model.WipeOut}

// Parameter is the one parameter of a database that an edit can set, and that plans draw.
const Parameter = "max_connections"

// ParseRequest reads the JSON of a request step.
func ParseRequest(text string) (spec model.OpsRequestSpec, err error) {
	var object map[string]any
	duplicates, err := strictjson.UnmarshalStrict([]byte(text), &object)
	if err := errors.Join(append(duplicates, err)...); err != nil {
		return spec, err
	}
	err = document.Decode(object, &spec)
	return spec, err
}

func checkSetting(word string) error {
	name, value, found := strings.Cut(word, "=")
	if !found {
		return errors.New("not a setting")
	}
	spec := model.OpsRequestSpec{Type: model.Reconfiguring, Components: []model.ComponentOps{{Parameters: map[string]string{name: value}}}}
	return spec.Validate()
}

// A FieldEdit is one part of an edit step. Count or Amount has its Value, if that is one.
type FieldEdit struct {
	Field, Value string
	Count        int
	Amount       apiresource.Quantity
}

// ParseEdits reads the list of an edit step.
func ParseEdits(list string) (edits []FieldEdit, err error) {
	for part := range strings.SplitSeq(list, ",") {
		var edit FieldEdit
		edit.Field, edit.Value, _ = strings.Cut(part, "=")
		switch edit.Field {
		case "replicas", "grow", Parameter:
			edit.Count, err = parseCount(edit.Value)
		case "cpu", "memory":
			edit.Amount, err = parseQuantity(edit.Value)
		case "version":
			err = among(edit.Value, "next")
		default:
			err = errors.New("the fields are replicas, cpu, memory, grow, max_connections and version")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", edit.Field, err)
		}
		edits = append(edits, edit)
	}
	return edits, nil
}

func parseQuantity(word string) (apiresource.Quantity, error) {
	q, err := document.ParseQuantity(word)
	if err == nil && q.Sign() <= 0 {
		return q, errors.New("not greater than zero")
	}
	return q, err
}
