package reconcile

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A metadataPatch sets labels and annotations, or with nil removes them, unless the object has changed.
type metadataPatch struct {
	ResourceVersion string             `json:"resourceVersion"`
	Labels          map[string]*string `json:"labels,omitempty"`
	Annotations     map[string]*string `json:"annotations,omitempty"`
}

// entry sets one key, or removes it if the value is empty.
func entry(key, value string) map[string]*string {
	if value == "" {
		return map[string]*string{key: nil}
	}
	return map[string]*string{key: &value}
}

func (p *pass) patchMetadata(ctx context.Context, obj client.Object, patch metadataPatch) error {
	patch.ResourceVersion = obj.GetResourceVersion()
	data, _ := json.Marshal(map[string]metadataPatch{"metadata": patch}) // the type cannot fail
	if err := p.Client.Patch(ctx, obj, client.RawPatch(types.MergePatchType, data)); apierrors.IsNotFound(err) {
		return errStale
	} else if err != nil {
		return fmt.Errorf("edit %s: %w", obj.GetName(), err)
	}
	return nil
}

func (p *pass) patchPod(ctx context.Context, in *instance, patch metadataPatch) error {
	pod := in.pod.DeepCopy()
	err := p.patchMetadata(ctx, pod, patch)
	if err == nil {
		in.pod = pod
	}
	return err
}

// setMark changes one of the marks on an instance's data claim.
func (p *pass) setMark(ctx context.Context, in *instance, annotation, value string) error {
	claim := in.data().DeepCopy()
	err := p.patchMetadata(ctx, claim, metadataPatch{Annotations: entry(annotation, value)})
	if err == nil {
		in.setClaim(claim)
	}
	return err
}

func (p *pass) resize(ctx context.Context, in *instance, claim *corev1.PersistentVolumeClaim, size resource.Quantity) error {
	claim = claim.DeepCopy()
	claim.Spec.Resources.Requests[corev1.ResourceStorage] = size
	if err := p.Client.Update(ctx, claim); err != nil {
		return fmt.Errorf("grow claim %s: %w", claim.Name, err)
	}
	in.setClaim(claim)
	in.component.resized = true
	return nil
}
