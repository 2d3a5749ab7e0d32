package resource

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/run"
	"github.com/driftsim/driftsim/sim"
)

// Take does the step of an action, and waits for what follows.
func (t *Target) Take(r *run.Runner, step plan.Step) (fired bool, err error) {
	switch {
	case step.Verb == "do":
		fired, err = t.do(step.Text)
	case t.Lives == 0:
		return editManifest(r, step)
	case step.Verb == "set", step.Verb == "try":
		fired, err = t.set(r, step)
	case step.Verb == "recreate":
		fired, err = t.recreate(r)
	default:
		fired, err = t.delete(r)
	}
	if fired && err == nil {
		err = r.Follow(step)
	}
	return fired, err
}

func (t *Target) do(name string) (bool, error) {
	if t.settings.Do[name] == nil {
		return false, errors.New("props.Scenario.Actions has no Do of that name")
	}
	return true, t.settings.Do[name](t.World)
}

// editManifest changes a resource that is yet to be created.
func editManifest(r *run.Runner, step plan.Step) (bool, error) {
	if step.Path == "" {
		return false, nil
	}
	path, value := plan.Assigned(step)
	_, err := plan.SetField(r.Manifest.(*unstructured.Unstructured).Object, path, value)
	if step.Verb == "try" {
		return err == nil, nil
	}
	return err == nil, err
}

// A misfit is an edit that does not suit the resource: a mistake in an action, but only a bad guess in a try.
type misfit struct{ error }

func (t *Target) set(r *run.Runner, step plan.Step) (bool, error) {
	path, value := plan.Assigned(step)
	e := edit{path: path, value: value, guess: step.Verb == "try", at: t.Now()}
	e.doomed = strings.Contains(step.Text, sim.MissingImage) || strings.Contains(step.Text, plan.MissingNode)
	e.fromHealth = e.guess && t.ActiveFault() == "" && r.Trouble() == ""
	changed, err := t.assign(r, path, value, e.noteUndo)
	if e.guess && errors.As(err, new(misfit)) {
		return false, nil
	}
	if changed {
		t.edits = append(t.edits, e)
	}
	return changed, err
}

// assign gives a field a value, and reports whether that changed anything. look is shown the resource first.
func (t *Target) assign(r *run.Runner, path []string, value any, look func(content map[string]any)) (bool, error) {
	c, ctx := t.World.Client(), t.World.Context()
	kind, err := c.GroupVersionKindFor(r.Manifest)
	if err != nil || t.Shape.Terminating() {
		return false, err
	}
	obj := new(unstructured.Unstructured)
	obj.SetGroupVersionKind(kind)
	if err := c.Get(ctx, client.ObjectKeyFromObject(t.Resource), obj); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	look(obj.Object)
	if _, err := plan.SetField(obj.Object, path, value); err != nil {
		return false, misfit{err}
	}
	before := obj.GetResourceVersion()
	err = c.Update(ctx, obj, client.FieldValidation(metav1.FieldValidationStrict))
	switch {
	case apierrors.IsBadRequest(err) && !strings.HasPrefix(err.Error(), "admission webhook"), apierrors.HasStatusCause(err, metav1.CauseTypeTypeInvalid):
		return false, misfit{fmt.Errorf("no such field, or not of that type; check it against the CRD: %w", err)}
	case err != nil:
		return false, refused(r, err)
	// Defaults and webhooks may change a value, and a Go type drops a zero.
	case plan.Field(obj.Object, path) == nil && !isEmpty(value):
		return false, misfit{fmt.Errorf("the API dropped %s; only the operator or the server can set it", plan.FormatPath(path))}
	}
	// The state must hear of it before the next step.
	t.World.Await(time.Second, func() bool { return t.Gone || t.Resource.GetGeneration() >= obj.GetGeneration() })
	return obj.GetResourceVersion() != before, nil
}

func isEmpty(value any) bool {
	v := reflect.ValueOf(value)
	return value == nil || v.IsZero() || (v.Kind() == reflect.Map || v.Kind() == reflect.Slice) && v.Len() == 0
}

// refused counts an error by which validation or a webhook turned a change down, and returns any other.
func refused(r *run.Runner, err error) error {
	if status := apierrors.APIStatus(nil); !errors.As(err, &status) {
		return err
	}
	r.Note("refused: %v", err)
	r.Count("refused by the API")
	return nil
}

func (t *Target) delete(r *run.Runner) (bool, error) {
	if t.Terminating() {
		return false, nil
	}
	if err := r.Remove(r.Manifest); err != nil {
		return false, refused(r, err)
	}
	t.edits, t.recovering = nil, false
	t.World.Await(time.Second, t.Terminating)
	return true, nil
}

func (t *Target) recreate(r *run.Runner) (bool, error) {
	if _, err := t.delete(r); err != nil || !t.Terminating() {
		return false, err
	}
	if !t.World.Await(run.StallLimit, func() bool { return t.Gone }) {
		return false, nil
	}
	if err := r.Create(); err != nil {
		return true, refused(r, err)
	}
	return true, nil
}
