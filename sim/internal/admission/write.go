package admission

import (
	"context"
	"reflect"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// admit takes r.object through the API server's stages: defaults, mutating
// hooks, its own validation, validating hooks. rehearse is the write as a dry run.
func (r *request) admit(rehearse func(client.Object) error) error {
	// A hook may yet mend an invalid object, which it then sees without defaults.
	if defaulted := r.object.DeepCopy(); rehearse(defaulted) == nil {
		defaulted.Object["metadata"] = r.object.Object["metadata"] // the server fills that in later
		r.object = defaulted
	}
	if err := r.mutate(); err != nil {
		return err
	}
	mutated := r.object.DeepCopy()
	// A name that is taken shows only in storage, after the validating hooks.
	if err := rehearse(r.object); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	mutated.SetName(r.object.GetName()) // which may have been generated
	err := r.validate()
	r.object = mutated
	return err
}

// submit sets r.object to a copy of the client's.
func (r *request) submit(obj client.Object, validation string) error {
	owned, err := r.kind.Receive(obj, validation == metav1.FieldValidationStrict)
	if err == nil {
		r.object = r.kind.CopyLike(owned, new(unstructured.Unstructured)).(*unstructured.Unstructured)
	}
	return err
}

// answer overwrites the client's object with r.object.
func (r *request) answer(obj client.Object) error {
	reflect.ValueOf(obj).Elem().SetZero()
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(r.object.Object, obj)
	if !store.Untyped(obj) {
		obj.GetObjectKind().SetGroupVersionKind(r.kind.New().GetObjectKind().GroupVersionKind())
	}
	return err
}

func (c *admitting) stored(ctx context.Context, r *request) (*unstructured.Unstructured, error) {
	obj := new(unstructured.Unstructured)
	obj.SetGroupVersionKind(r.kind.GroupVersionKind)
	return obj, c.inside().Get(ctx, r.key, obj)
}

func (c *admitting) create(ctx context.Context, r *request, obj client.Object, opts *client.CreateOptions) error {
	r.dryRun = len(opts.DryRun) > 0
	if err := r.submit(obj, opts.FieldValidation); err != nil {
		return err
	}
	if err := r.admit(func(obj client.Object) error { return c.inside().Create(ctx, obj, opts, client.DryRunAll) }); err != nil {
		return err
	}
	if err := c.WithWatch.Create(ctx, r.object, opts); err != nil {
		return err
	}
	return r.answer(obj)
}

func (c *admitting) update(ctx context.Context, r *request, obj client.Object, opts *client.UpdateOptions) (err error) {
	if r.old, err = c.stored(ctx, r); err != nil {
		return err
	}
	if err := r.submit(obj, opts.FieldValidation); err != nil {
		return err
	}
	return c.replace(ctx, r, obj, opts)
}

// replace admits and stores r.object in place of r.old.
func (c *admitting) replace(ctx context.Context, r *request, obj client.Object, opts *client.UpdateOptions) error {
	r.dryRun = len(opts.DryRun) > 0
	if err := r.admit(func(obj client.Object) error { return c.inside().Update(ctx, obj, opts, client.DryRunAll) }); err != nil {
		return err
	}
	if err := c.WithWatch.Update(ctx, r.object, opts); err != nil {
		return err
	}
	return r.answer(obj)
}

// patch stores the patch's result as an update. Like the API server's
// GuaranteedUpdate, it starts again if someone wrote while the hooks ran.
func (c *admitting) patch(ctx context.Context, r *request, obj client.Object, patch client.Patch, opts *client.PatchOptions) error {
	data, err := patch.Data(obj)
	if err != nil {
		return err
	}
	if r.old, err = c.stored(ctx, r); err != nil {
		return err
	}
	for {
		r.object = r.old.DeepCopy()
		err := c.inside().Patch(ctx, r.object, client.RawPatch(patch.Type(), data), opts, client.DryRunAll)
		if apierrors.IsInvalid(err) && patch.Type() == types.MergePatchType { // a hook may yet mend it
			r.object, err = edited(r.old, func(old []byte) ([]byte, error) { return jsonpatch.MergePatch(old, data) })
		}
		if err != nil {
			return err
		}
		r.object.SetResourceVersion(r.old.GetResourceVersion())
		refusal := c.replace(ctx, r, obj, &client.UpdateOptions{DryRun: opts.DryRun, FieldManager: opts.FieldManager})
		if !apierrors.IsConflict(refusal) {
			return refusal
		}
		seen := r.old.GetResourceVersion()
		if r.old, err = c.stored(ctx, r); err != nil {
			return err
		}
		if r.old.GetResourceVersion() == seen {
			return refusal // a fault's doing
		}
	}
}

func (c *admitting) mayDelete(ctx context.Context, r *request, opts *client.DeleteOptions) (err error) {
	r.dryRun = len(opts.DryRun) > 0
	if r.old, err = c.stored(ctx, r); err != nil {
		return err
	}
	if err := r.mutate(); err != nil {
		return err
	}
	return r.validate()
}
