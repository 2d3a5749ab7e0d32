package store

import (
	"encoding/json"
	"fmt"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// workloadScale is the scale subresource of the built-in kinds, as a CRD would declare it.
var workloadScale = &apiextensionsv1.CustomResourceSubresourceScale{
	SpecReplicasPath: ".spec.replicas", StatusReplicasPath: ".status.replicas", LabelSelectorPath: new(".spec.selector"),
}

func steps(path string) []string { return strings.Split(strings.TrimPrefix(path, "."), ".") }

// Scale reads the scale subresource.
func (s *Store) Scale(k *Kind, key client.ObjectKey) (*autoscalingv1.Scale, error) {
	obj, err := s.scalable(k, key)
	if err != nil {
		return nil, err
	}
	scale, found := k.scaleOf(obj)
	if !found {
		return nil, apierrors.NewInternalError(fmt.Errorf("the spec replicas field %q does not exist", k.scale.SpecReplicasPath))
	}
	return scale, nil
}

// UpdateScale sets the replicas of the object at key. A scale with no resource version does so unconditionally.
func (s *Store) UpdateScale(k *Kind, key client.ObjectKey, scale *autoscalingv1.Scale, opts Options) (*autoscalingv1.Scale, error) {
	old, err := s.scalable(k, key)
	if err != nil {
		return nil, err
	}
	if scale.UID != "" && scale.UID != old.GetUID() {
		return nil, otherUID(k, key.Name, scale.UID, old.GetUID())
	}
	if errs := nonNegative(specPath.Child("replicas"), &scale.Spec.Replicas); len(errs) > 0 && !k.Custom() {
		return nil, apierrors.NewInvalid(schema.GroupKind{Group: autoscalingv1.GroupName, Kind: "Scale"}, key.Name, errs)
	}
	doc := k.asDocument(old)
	doc.SetUID(scale.UID)
	if scale.ResourceVersion != "" {
		doc.SetResourceVersion(scale.ResourceVersion)
	}
	if err := unstructured.SetNestedField(doc.Object, int64(scale.Spec.Replicas), steps(k.scale.SpecReplicasPath)...); err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	obj, err := k.CopyIn(doc)
	if err != nil {
		return nil, err
	}
	opts.Subresource = "scale"
	if obj, err = s.update(k, obj, opts); err != nil {
		return nil, err
	}
	scale, _ = k.scaleOf(obj)
	return scale, nil
}

// PatchScale patches the scale subresource, and then acts as UpdateScale.
func (s *Store) PatchScale(k *Kind, key client.ObjectKey, typ types.PatchType, patch []byte, opts Options) (*autoscalingv1.Scale, error) {
	if typ == types.ApplyYAMLPatchType {
		return nil, Unsupported("server-side apply to the scale subresource")
	}
	obj, err := s.scalable(k, key)
	if err != nil {
		return nil, err
	}
	before, _ := k.scaleOf(obj)
	patched, err := k.applyPatch(before, typ, patch)
	if err != nil {
		return nil, err
	}
	var after autoscalingv1.Scale
	if err := json.Unmarshal(patched, &after); err != nil {
		return nil, unprocessable(err)
	}
	return s.UpdateScale(k, key, &after, opts)
}

// validateScale refuses a custom resource with fewer than no replicas.
func (k *Kind) validateScale(doc *document) (errs field.ErrorList) {
	if !k.HasScale() {
		return nil
	}
	for _, path := range []string{k.scale.SpecReplicasPath, k.scale.StatusReplicasPath} {
		if n, _, _ := unstructured.NestedInt64(doc.Object, steps(path)...); n < 0 {
			errs = append(errs, field.Invalid(field.NewPath(path), n, "should be a non-negative integer"))
		}
	}
	return errs
}

func (s *Store) scalable(k *Kind, key client.ObjectKey) (client.Object, error) {
	if !k.HasScale() {
		return nil, apierrors.NewNotFound(k.Resource, key.Name)
	}
	return s.Get(k, key)
}

// scaleOf also reports whether obj says how many replicas it wants.
func (k *Kind) scaleOf(obj client.Object) (*autoscalingv1.Scale, bool) {
	content := k.asDocument(obj).Object
	wanted, found, _ := unstructured.NestedInt64(content, steps(k.scale.SpecReplicasPath)...)
	present, _, _ := unstructured.NestedInt64(content, steps(k.scale.StatusReplicasPath)...)
	scale := &autoscalingv1.Scale{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID(),
			ResourceVersion: obj.GetResourceVersion(), CreationTimestamp: obj.GetCreationTimestamp(),
		},
		Spec:   autoscalingv1.ScaleSpec{Replicas: int32(wanted)},
		Status: autoscalingv1.ScaleStatus{Replicas: int32(present)},
	}
	if path := k.scale.LabelSelectorPath; path != nil {
		switch selector, _, _ := unstructured.NestedFieldNoCopy(content, steps(*path)...); selector := selector.(type) {
		case string:
			scale.Status.Selector = selector
		case map[string]any:
			var parsed metav1.LabelSelector
			if runtime.DefaultUnstructuredConverter.FromUnstructured(selector, &parsed) == nil {
				scale.Status.Selector = metav1.FormatLabelSelector(&parsed)
			}
		}
	}
	return scale, found
}
