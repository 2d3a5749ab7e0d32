package admission

import (
	"context"
	"encoding/json"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/clients"
	"github.com/driftsim/driftsim/sim/internal/store"
)

func (c *admitting) Apply(ctx context.Context, config runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
	if !c.webhooks.Active() {
		return c.WithWatch.Apply(ctx, config, opts...)
	}
	obj, o := new(unstructured.Unstructured), new(client.ApplyOptions).ApplyOptions(opts)
	data, err := json.Marshal(config)
	if err != nil || obj.UnmarshalJSON(data) != nil {
		return c.WithWatch.Apply(ctx, config, opts...) // which says what is wrong with it
	}
	if err := c.apply(ctx, obj, client.RawPatch(types.ApplyPatchType, data), &client.PatchOptions{DryRun: o.DryRun, Force: o.Force, FieldManager: o.FieldManager}); err != nil {
		return err
	}
	if data, err = obj.MarshalJSON(); err != nil {
		return err
	}
	return json.Unmarshal(data, config)
}

// apply is a creation or an update, whichever it turns out to be. Like patch, it
// starts again if someone wrote while the hooks ran.
func (c *admitting) apply(ctx context.Context, obj client.Object, patch client.Patch, opts *client.PatchOptions) error {
	k, err := c.webhooks.store.Of(obj)
	if err != nil {
		return err
	}
	var refusal error
	for seen := "none"; ; {
		operation, version := admissionv1.Update, ""
		old, err := c.stored(ctx, newRequest(operation, k, obj))
		if apierrors.IsNotFound(err) {
			operation, old = admissionv1.Create, nil
		} else if version = old.GetResourceVersion(); err != nil {
			return err
		}
		if version == seen {
			return refusal // a fault's doing, or another manager's
		}
		seen, refusal = version, c.through(ctx, operation, obj, func() error { return c.WithWatch.Patch(ctx, obj, patch, opts) }, func(r *request) error {
			r.old = old
			return c.admitApply(ctx, r, obj, patch, opts)
		})
		if !apierrors.IsConflict(refusal) && !apierrors.IsAlreadyExists(refusal) {
			return refusal
		}
	}
}

// admitApply follows the API server: the hooks see the merged object, and nobody owns what they add.
func (c *admitting) admitApply(ctx context.Context, r *request, obj client.Object, patch client.Patch, opts *client.PatchOptions) error {
	data, err := patch.Data(obj)
	if err != nil {
		return err
	}
	r.dryRun = len(opts.DryRun) > 0
	s, call := c.webhooks.store, clients.Call{Verb: "patch", Kind: r.kind.Kind, Name: r.key.Name}
	o := store.Options{Manager: opts.FieldManager, Force: ptr.Deref(opts.Force, false)}
	if err := c.read(ctx, call, func() error {
		merged, err := s.Merge(r.kind, r.key, data, o)
		if err != nil {
			return err
		}
		return r.submit(merged, "")
	}); err != nil {
		return err
	}
	write := func(gate clients.Gate, obj client.Object, dryRun bool) error {
		return gate(ctx, call, func() error {
			merged, err := r.kind.CopyIn(obj)
			if o.DryRun = dryRun; err == nil {
				merged, err = s.PutMerged(r.kind, merged, r.old == nil, o)
			}
			if err == nil {
				r.kind.CopyOut(merged, obj)
			}
			return err
		})
	}
	if err := r.admit(func(obj client.Object) error { return write(c.read, obj, true) }); err != nil {
		return err
	}
	if err := write(c.gate, r.object, r.dryRun); err != nil {
		return err
	}
	return r.answer(obj)
}

func isApply(patch client.Patch) bool { return patch.Type() == types.ApplyYAMLPatchType }
