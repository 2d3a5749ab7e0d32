package rest

import (
	"context"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/admission"
)

// target returns an object that has only the request's kind and key.
func (r *request) target() *unstructured.Unstructured {
	obj := new(unstructured.Unstructured)
	obj.SetGroupVersionKind(r.kind.GroupVersionKind)
	obj.SetNamespace(r.key.Namespace)
	obj.SetName(r.key.Name)
	return obj
}

// admit does a write through a client that calls webhooks, if one matches it. It reports whether one did.
func (r *request) admit(obj client.Object, do func(context.Context, client.Client) error, operations ...admissionv1.Operation) (bool, error) {
	return r.admitter.Admit(r.http.Context(), admission.Write{Object: obj, Subresource: r.subresource, Operations: operations, Do: do})
}

// unhooked fails if a webhook matches a write to a subresource.
func (r *request) unhooked(operation admissionv1.Operation) error {
	_, err := r.admit(r.target(), nil, operation)
	return err
}

func (r *request) dryRun() []string { return r.http.URL.Query()["dryRun"] }

func (r *request) admitCreate(obj client.Object) (bool, error) {
	return r.admit(obj, func(ctx context.Context, c client.Client) error {
		return c.Create(ctx, obj, &client.CreateOptions{DryRun: r.dryRun(), FieldManager: r.writeOptions().Manager})
	}, admissionv1.Create)
}

func (r *request) admitUpdate(obj client.Object) (bool, error) {
	return r.admit(obj, func(ctx context.Context, c client.Client) error {
		return c.Update(ctx, obj, &client.UpdateOptions{DryRun: r.dryRun(), FieldManager: r.writeOptions().Manager})
	}, admissionv1.Update)
}

func (r *request) admitPatch(obj client.Object) (bool, error) {
	operations := []admissionv1.Operation{admissionv1.Update}
	if r.isApply() {
		operations = append(operations, admissionv1.Create)
	}
	return r.admit(obj, func(ctx context.Context, c client.Client) error {
		opts := r.writeOptions()
		return c.Patch(ctx, obj, client.RawPatch(types.PatchType(r.contentType()), r.body),
			&client.PatchOptions{DryRun: r.dryRun(), FieldManager: opts.Manager, Force: &opts.Force})
	}, operations...)
}

// admitted answers with an object that a client has written.
func (r *request) admitted(code int, obj client.Object, err error) (response, error) {
	if err != nil {
		return response{}, err
	}
	answer, err := r.object(r.kind.CopyIn(obj))
	answer.code = code
	return answer, err
}

// admitDelete deletes one object, or those picked if the request names none.
func (r *request) admitDelete(opts metav1.DeleteOptions, picked client.ListOptions) (bool, error) {
	o := client.DeleteOptions{GracePeriodSeconds: opts.GracePeriodSeconds, Preconditions: opts.Preconditions, PropagationPolicy: opts.PropagationPolicy, DryRun: opts.DryRun}
	obj := r.target()
	return r.admit(obj, func(ctx context.Context, c client.Client) error {
		if r.key.Name == "" {
			return c.DeleteAllOf(ctx, obj, &client.DeleteAllOfOptions{ListOptions: picked, DeleteOptions: o})
		}
		return c.Delete(ctx, obj, &o)
	}, admissionv1.Delete)
}
