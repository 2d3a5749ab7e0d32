package props

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim"
)

// An Action is something that users do. Each is a step in generated plans.
type Action struct {
	steps []Step // one is drawn
	do    func(*sim.World) error
	err   error
}

// Set returns the action of setting a field of the resource to one of the
// values, where nil removes it. A path is like spec.groups[0].replicas, or
// /metadata/labels/a~1b as a JSON pointer. The API may refuse a value; that is counted, and no finding.
// A path that the resource lacks, or a value of the wrong type, is an error.
func Set(path string, values ...any) (action Action) {
	if _, action.err = parsePath(path); len(values) == 0 {
		action.err = fmt.Errorf("%s: give at least one value", path)
	}
	for _, value := range values {
		data, err := json.Marshal(value)
		action.steps, action.err = append(action.steps, Step{verb: "set", path: path, text: oneWord(data)}), cmp.Or(action.err, err)
	}
	return action
}

// oneWord keeps JSON from splitting a line. A space can only be inside a string.
func oneWord(data []byte) string { return strings.ReplaceAll(string(data), " ", `\u0020`) }

// Delete returns the action of deleting the resource. It comes only at the end of a plan.
func Delete() Action { return Action{steps: []Step{{verb: "delete-resource"}}} }

// Recreate returns the action of deleting the resource and, once it is gone, creating it as it first was.
func Recreate() Action { return Action{steps: []Step{{verb: "recreate"}}} }

// Do returns an action of the user's own, which plans know by its name. It may wait. Its error ends the search.
func Do(name string, do func(*sim.World) error) Action {
	step, err := ParseStep("do " + name)
	if err != nil || step.text != name || do == nil {
		err = fmt.Errorf("%q: Do takes one word, and a function", name)
	}
	return Action{steps: []Step{step}, do: do, err: err}
}

func (r *runner) do(s Step) (bool, error) {
	for _, action := range r.scenario.Actions {
		if action.do != nil && action.steps[0].text == s.text {
			return true, action.do(r.world)
		}
	}
	return false, errors.New("props.Scenario.Actions has no Do of that name")
}

func (r *runner) set(s Step) (bool, error) {
	c, ctx := r.world.Client(), r.world.Context()
	kind, err := c.GroupVersionKindFor(r.subject)
	if err != nil || r.terminating() {
		return false, err
	}
	obj := new(unstructured.Unstructured)
	obj.SetGroupVersionKind(kind)
	if err := c.Get(ctx, client.ObjectKeyFromObject(r.subject), obj); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	path, _ := parsePath(s.path) // both have been parsed before
	value, _ := parseValue(s.text)
	if _, err := setField(obj.Object, path, value); err != nil {
		return false, err
	}
	before := obj.GetResourceVersion()
	switch err := c.Update(ctx, obj, client.FieldValidation(metav1.FieldValidationStrict)); {
	case apierrors.IsBadRequest(err) && !strings.HasPrefix(err.Error(), "admission webhook"), apierrors.HasStatusCause(err, metav1.CauseTypeTypeInvalid):
		return false, fmt.Errorf("no such field, or not of that type; check it against the CRD: %w", err)
	case err != nil:
		return false, r.refused(err)
	// Defaults and webhooks may change a value, and a Go type drops a zero.
	case !hasField(obj.Object, path) && value != nil && !reflect.ValueOf(value).IsZero():
		return false, fmt.Errorf("the API dropped %s; only the operator or the server can set it", s.path)
	}
	r.hearOf(obj)
	return obj.GetResourceVersion() != before, nil
}

// refused counts an error by which validation or a webhook turned a change down, and returns any other.
func (r *runner) refused(err error) error {
	if status := apierrors.APIStatus(nil); !errors.As(err, &status) {
		return err
	}
	r.note("refused: %v", err)
	r.count("refused by the API")
	return nil
}

// hearOf lets the judge catch up with a write of the plan's.
func (r *runner) hearOf(obj client.Object) {
	r.world.Await(time.Second, func() bool { return r.gone || r.subject.GetGeneration() >= obj.GetGeneration() })
}

func (r *runner) deleteResource(Step) (bool, error) {
	if r.terminating() {
		return false, nil
	}
	if err := r.world.Client().Delete(r.world.Context(), r.result.Plan.subject()); err != nil {
		return false, r.refused(err)
	}
	r.world.Await(time.Second, r.terminating)
	return true, nil
}

func (r *runner) recreate(s Step) (bool, error) {
	if _, err := r.deleteResource(s); err != nil || !r.terminating() || !r.world.Await(hookLimit, func() bool { return r.gone }) {
		return false, err
	}
	subject := r.result.Plan.subject()
	if err := r.world.Client().Create(r.world.Context(), subject); err != nil {
		return true, r.refused(err)
	}
	r.subject, r.gone = subject, false
	return true, nil
}
