package store

import (
	"encoding/json"
	"net/http"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Patch applies a merge, strategic merge, JSON or apply patch, and then acts as Update.
func (s *Store) Patch(k *Kind, key client.ObjectKey, typ types.PatchType, patch []byte, opts Options) (client.Object, error) {
	if typ == types.ApplyYAMLPatchType {
		return s.apply(k, key, patch, opts)
	}
	if typ == types.StrategicMergePatchType && k.Custom() {
		return nil, unknownFormat()
	}
	old, err := s.Get(k, key)
	if err != nil {
		return nil, err
	}
	obj, err := k.patched(k.working(old), typ, patch, opts.Strict)
	if err != nil {
		return nil, err
	}
	if err := k.Locate(obj, key); err != nil {
		return nil, err
	}
	if obj.GetResourceVersion() == "" {
		obj.SetResourceVersion(old.GetResourceVersion())
	}
	return s.Update(k, obj, opts)
}

// patched returns a patched copy of old. Most patches set labels or finalizers,
// and those spare the rest of the object its costly trip through JSON.
func (k *Kind) patched(old client.Object, typ types.PatchType, patch []byte, strict bool) (client.Object, error) {
	if typ == types.MergePatchType && !strict && onlyMetadata(patch) && objectMeta(old) != nil {
		return k.withPatchedMetadata(old, patch)
	}
	patched, err := k.applyPatch(old, typ, patch)
	if err != nil {
		return nil, err
	}
	obj, err := k.Decode(patched, strict)
	if apierrors.IsBadRequest(err) {
		return nil, unprocessable(err)
	}
	return obj, err
}

func (k *Kind) withPatchedMetadata(old client.Object, patch []byte) (client.Object, error) {
	patched, err := k.applyPatch(&metav1.PartialObjectMetadata{ObjectMeta: *objectMeta(old)}, types.MergePatchType, patch)
	if err != nil {
		return nil, err
	}
	var after metav1.PartialObjectMetadata
	if err := utiljson.Unmarshal(patched, &after); err != nil {
		return nil, unprocessable(err)
	}
	obj := old.DeepCopyObject().(client.Object)
	*objectMeta(obj) = after.ObjectMeta
	return obj, nil
}

func onlyMetadata(patch []byte) bool {
	var fields map[string]json.RawMessage
	return json.Unmarshal(patch, &fields) == nil && len(fields) == 1 && fields["metadata"] != nil
}

// objectMeta returns the metadata that obj embeds, or nil.
func objectMeta(obj client.Object) (embedded *metav1.ObjectMeta) {
	if accessor, ok := obj.(metav1.ObjectMetaAccessor); ok {
		embedded, _ = accessor.GetObjectMeta().(*metav1.ObjectMeta)
	}
	return embedded
}

// applyPatch returns the JSON of old, patched.
func (k *Kind) applyPatch(old client.Object, typ types.PatchType, patch []byte) (patched []byte, err error) {
	original, err := json.Marshal(old)
	if err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	switch {
	case typ == types.MergePatchType:
		patched, err = jsonpatch.MergePatch(original, patch)
	case typ == types.StrategicMergePatchType && !k.Custom():
		patched, err = strategicpatch.StrategicMergePatch(original, patch, old)
	case typ == types.JSONPatchType:
		var operations jsonpatch.Patch
		if operations, err = jsonpatch.DecodePatch(patch); err != nil {
			break
		}
		if patched, err = operations.Apply(original); err != nil {
			// A real server does not say which operation failed.
			return nil, apierrors.NewGenericServerResponse(http.StatusUnprocessableEntity, "", schema.GroupResource{}, "", err.Error(), 0, false)
		}
	default:
		return nil, unknownFormat()
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return patched, nil
}

func unknownFormat() error {
	return statusError(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType,
		"the body of the request was in an unknown format - accepted media types include: application/json-patch+json, application/merge-patch+json, application/apply-patch+yaml")
}

func unprocessable(err error) error {
	return statusError(http.StatusUnprocessableEntity, metav1.StatusReasonInvalid, err.Error())
}

func statusError(code int32, reason metav1.StatusReason, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message}}
}
