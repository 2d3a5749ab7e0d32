package admission

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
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
	if len(h.MatchConditions) > 0 {
		return store.Unsupported("the matchConditions of webhook " + h.Name)
	}
	response, err := r.server.post(h, r.review())
	switch {
	case err != nil && ptr.Deref(h.FailurePolicy, registration.Fail) == registration.Ignore:
		return nil
	case err != nil:
		return apierrors.NewInternalError(fmt.Errorf("failed calling webhook %q: %w", h.Name, err))
	case !response.Allowed:
		return denial(h, ptr.Deref(response.Result, metav1.Status{}))
	case !h.mutating || len(response.Patch) == 0 || r.object == nil:
		return nil
	}
	if err := r.apply(response.Patch); err != nil {
		return apierrors.NewInternalError(err)
	}
	return nil
}

func (r *request) review() *admissionv1.AdmissionRequest {
	kind := metav1.GroupVersionKind(r.kind.GroupVersionKind)
	resource := metav1.GroupVersionResource(r.kind.Resource.WithVersion(r.kind.Version))
	review := &admissionv1.AdmissionRequest{
		UID: "00000000-0000-4000-8000-000000000000", Operation: r.operation, DryRun: &r.dryRun,
		Kind: kind, RequestKind: &kind, Resource: resource, RequestResource: &resource,
		Namespace: r.key.Namespace, Name: cmp.Or(r.object, r.old).GetName(),
	}
	if r.object != nil {
		review.Object.Object = r.object
	}
	if r.old != nil {
		review.OldObject.Object = r.old
	}
	return review
}

func (r *request) apply(patch []byte) error {
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		return err
	}
	r.object, err = edited(r.object, operations.Apply)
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
