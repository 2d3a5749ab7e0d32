package store

import (
	"encoding/json"
	"fmt"
	"net/http"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Patch applies a merge, strategic merge or JSON patch, and then acts as Update.
func (s *Store) Patch(k *Kind, key client.ObjectKey, typ types.PatchType, patch []byte, opts Options) (client.Object, error) {
	if typ == types.ApplyYAMLPatchType || typ == types.ApplyCBORPatchType {
		return nil, Unsupported("server-side apply")
	}
	old, err := s.Get(k, key)
	if err != nil {
		return nil, err
	}
	obj, err := k.patched(old, typ, patch)
	if err != nil {
		return nil, err
	}
	if obj.GetName() != old.GetName() || obj.GetNamespace() != old.GetNamespace() {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", obj.GetName(), key.Name))
	}
	if obj.GetResourceVersion() == "" {
		obj.SetResourceVersion(old.GetResourceVersion())
	}
	return s.Update(k, obj, opts)
}

// patched returns a patched copy of old. Most patches set labels or finalizers,
// and those spare the rest of the object its costly trip through JSON.
func (k *Kind) patched(old client.Object, typ types.PatchType, patch []byte) (client.Object, error) {
	if typ != types.MergePatchType || !onlyMetadata(patch) || objectMeta(old) == nil {
		obj := k.New()
		return obj, k.patchInto(obj, old, typ, patch)
	}
	var after metav1.PartialObjectMetadata
	err := k.patchInto(&after, &metav1.PartialObjectMetadata{ObjectMeta: *objectMeta(old)}, typ, patch)
	obj := old.DeepCopyObject().(client.Object)
	*objectMeta(obj) = after.ObjectMeta
	return obj, err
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

func (k *Kind) patchInto(empty, old client.Object, typ types.PatchType, patch []byte) error {
	original, err := json.Marshal(old)
	if err != nil {
		return apierrors.NewInternalError(err)
	}
	patched, err := k.applyPatch(original, typ, patch)
	if err != nil {
		return err
	}
	if err := utiljson.Unmarshal(patched, empty); err != nil {
		return statusError(http.StatusUnprocessableEntity, metav1.StatusReasonInvalid, err.Error())
	}
	return nil
}

func (k *Kind) applyPatch(original []byte, typ types.PatchType, patch []byte) (patched []byte, err error) {
	switch {
	case typ == types.MergePatchType:
		patched, err = jsonpatch.MergePatch(original, patch)
	case typ == types.StrategicMergePatchType && !k.custom:
		patched, err = strategicpatch.StrategicMergePatch(original, patch, k.New())
	case typ == types.JSONPatchType:
		var operations jsonpatch.Patch
		if operations, err = jsonpatch.DecodePatch(patch); err != nil {
			break
		}
		if patched, err = operations.Apply(original); err != nil {
			return nil, statusError(http.StatusUnprocessableEntity, metav1.StatusReasonInvalid, err.Error())
		}
	default:
		return nil, statusError(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType,
			"the body of the request was in an unknown format - accepted media types include: application/json-patch+json, application/merge-patch+json, application/apply-patch+yaml")
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return patched, nil
}

func statusError(code int32, reason metav1.StatusReason, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message}}
}
