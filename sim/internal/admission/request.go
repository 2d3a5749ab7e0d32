package admission

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// A request is one write on its way through the hooks that match it.
type request struct {
	operation   admissionv1.Operation
	kind        *store.Kind
	key         client.ObjectKey
	labels      map[string]string
	subresource string
	dryRun      bool

	webhooks *Webhooks
	// These are for the expressions of policies, and for hooks that want another version.
	user          string
	namespace     *corev1.Namespace
	otherVersions []string

	server      *Server
	hooks       []hook
	old, object *unstructured.Unstructured // nil for a creation, and for a deletion
}

func newRequest(operation admissionv1.Operation, k *store.Kind, obj client.Object) *request {
	return &request{operation: operation, kind: k, key: k.Key(obj.GetNamespace(), obj.GetName()), labels: obj.GetLabels()}
}

// mutate calls the mutating hooks in turn. Those that ask for it are called once more if a later one changed the object.
func (r *request) mutate() error {
	var called, again []hook
	for _, h := range r.hooks {
		if !h.mutating {
			continue
		}
		before := r.object
		if err := r.call(h); err != nil {
			return err
		}
		if !store.Equal(before, r.object) {
			again = called
		}
		if ptr.Deref(h.ReinvocationPolicy, "") == registration.IfNeededReinvocationPolicy {
			called = append(called, h)
		}
	}
	for _, h := range again {
		if err := r.call(h); err != nil {
			return err
		}
	}
	return nil
}

// validate calls every validating hook, and returns the first refusal.
func (r *request) validate() (err error) {
	for _, h := range r.hooks {
		if !h.mutating {
			err = cmp.Or(err, r.call(h))
		}
	}
	return err
}

func (r *request) call(h hook) error {
	selected := func(obj *unstructured.Unstructured) bool {
		return obj != nil && selects(h.ObjectSelector, obj.GetLabels())
	}
	if !slices.ContainsFunc([]*unstructured.Unstructured{r.old, r.object}, selected) {
		return nil
	}
	refusal, failure := r.ask(h)
	switch {
	case errors.Is(failure, store.ErrUnsupported):
		return failure
	case failure == nil || ptr.Deref(h.FailurePolicy, registration.Fail) == registration.Ignore:
		return refusal
	case h.policy != nil:
		return h.policy.denial(r, failure.Error(), nil)
	}
	return apierrors.NewInternalError(fmt.Errorf("failed calling webhook %q: %w", h.Name, failure))
}

// ask returns the hook's refusal, or else the failure to get its answer.
func (r *request) ask(h hook) (refusal, failure error) {
	if h.policy != nil {
		return h.policy.check(r, h)
	}
	if met, err := r.meets(h, nil, nil); !met {
		return nil, err
	}
	review, err := r.review(h)
	if err != nil {
		return err, nil
	}
	switch response, err := r.server.post(h, review); {
	case err != nil:
		return nil, err
	case !response.Allowed:
		return denial(h, ptr.Deref(response.Result, metav1.Status{})), nil
	case h.mutating && len(response.Patch) > 0 && r.object != nil:
		if err := r.apply(review.Object.Object.(*unstructured.Unstructured), response.Patch); err != nil {
			return apierrors.NewInternalError(err), nil
		}
	}
	return nil, nil
}

const reviewUID = "00000000-0000-4000-8000-000000000000"

func (r *request) review(h hook) (review *admissionv1.AdmissionRequest, err error) {
	kind := metav1.GroupVersionKind{Group: r.kind.Group, Version: h.version, Kind: r.kind.Kind}
	resource := metav1.GroupVersionResource(r.kind.Resource.WithVersion(h.version))
	review = &admissionv1.AdmissionRequest{
		UID: reviewUID, Operation: r.operation, DryRun: &r.dryRun,
		Kind: kind, RequestKind: &kind, Resource: resource, RequestResource: &resource,
		Namespace: r.key.Namespace, Name: cmp.Or(r.object, r.old).GetName(),
	}
	if r.object != nil {
		review.Object.Object, err = r.at(h.version, r.object)
	}
	if r.old != nil && err == nil {
		review.OldObject.Object, err = r.at(h.version, r.old)
	}
	return review, err
}

func (r *request) at(version string, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if obj.GroupVersionKind().Version == version {
		return obj, nil
	}
	converted, err := r.webhooks.Convert(r.kind, version, obj)
	return converted[0], err
}

// apply patches the object as the hook has seen it.
func (r *request) apply(seen *unstructured.Unstructured, patch []byte) error {
	operations, err := jsonpatch.DecodePatch(patch)
	if err == nil {
		seen, err = edited(seen, operations.Apply)
	}
	if err == nil {
		r.object, err = r.at(r.kind.Version, seen)
	}
	return err
}

// edited returns a copy of obj whose JSON has been through edit.
func edited(obj *unstructured.Unstructured, edit func([]byte) ([]byte, error)) (*unstructured.Unstructured, error) {
	data, err := obj.MarshalJSON()
	if err != nil {
		return nil, err
	}
	if data, err = edit(data); err != nil {
		return nil, err
	}
	result := new(unstructured.Unstructured)
	return result, result.UnmarshalJSON(data)
}

// denial follows the API server's ToStatusErr.
func denial(h hook, status metav1.Status) error {
	explanation := " without explanation"
	if text := cmp.Or(status.Message, string(status.Reason)); text != "" {
		explanation = ": " + text
	}
	status.Status, status.Code = metav1.StatusFailure, max(status.Code, http.StatusBadRequest)
	status.Message = fmt.Sprintf("admission webhook %q denied the request%s", h.Name, explanation)
	return &apierrors.StatusError{ErrStatus: status}
}
