package clients

import (
	"cmp"
	"context"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

func (a API) getSubresource(ctx context.Context, _ client.Client, sub string, obj, into client.Object, _ ...client.SubResourceGetOption) error {
	key := client.ObjectKeyFromObject(obj)
	switch sub {
	case "status":
		return a.get(ctx, key, into, new(client.GetOptions))
	case "scale":
		return a.scale(ctx, "get", obj, into, func(k *store.Kind) (*autoscalingv1.Scale, error) { return a.Store.Scale(k, key) })
	}
	return store.Unsupported("reading the " + sub + " subresource")
}

func (a API) createSubresource(ctx context.Context, _ client.Client, sub string, obj, body client.Object, _ ...client.SubResourceCreateOption) error {
	if eviction, ok := body.(*policyv1.Eviction); ok && sub == "eviction" {
		return a.evict(ctx, client.ObjectKeyFromObject(obj), eviction)
	}
	return store.Unsupported("the " + sub + " subresource")
}

func (a API) updateSubresource(ctx context.Context, _ client.Client, sub string, obj client.Object, opts ...client.SubResourceUpdateOption) error {
	o := new(client.SubResourceUpdateOptions).ApplyOptions(opts)
	body, write := cmp.Or(o.SubResourceBody, obj), options(sub, o.DryRun, o.FieldManager, o.FieldValidation)
	if sub == "scale" {
		return a.updateScale(ctx, obj, body, write)
	}
	return a.write(ctx, "update", a.Store.Update, body, write)
}

func (a API) patchSubresource(ctx context.Context, _ client.Client, sub string, obj client.Object, patch client.Patch, opts ...client.SubResourcePatchOption) error {
	o := new(client.SubResourcePatchOptions).ApplyOptions(opts)
	body, write := cmp.Or(o.SubResourceBody, obj), patchOptions(sub, o.AsPatchOptions())
	if sub == "scale" {
		return a.patchScale(ctx, obj, body, patch, write)
	}
	return a.patch(ctx, body, patch, write)
}

func (a API) applySubresource(ctx context.Context, _ client.Client, sub string, configuration runtime.ApplyConfiguration, opts ...client.SubResourceApplyOption) error {
	var o client.SubResourceApplyOptions
	for _, opt := range opts {
		opt.ApplyToSubResourceApply(&o)
	}
	if sub != "status" {
		return store.Unsupported("server-side apply to the " + sub + " subresource")
	}
	return a.apply(ctx, cmp.Or(o.SubResourceBody, configuration), patchOptions(sub, o.AsPatchOptions()))
}

// scale is a call to the scale subresource of obj, whose answer overwrites body.
func (a API) scale(ctx context.Context, verb string, obj, body client.Object, serve func(*store.Kind) (*autoscalingv1.Scale, error)) error {
	return a.call(ctx, verb, obj.GetName(), obj, func(k *store.Kind) error {
		scale, err := serve(k)
		if err != nil {
			return err
		}
		if typed, ok := body.(*autoscalingv1.Scale); ok {
			*typed = *scale
			return nil
		}
		scale.SetGroupVersionKind(autoscalingv1.SchemeGroupVersion.WithKind("Scale"))
		return recast(scale, body)
	})
}

func (a API) updateScale(ctx context.Context, obj, body client.Object, opts store.Options) error {
	var scale autoscalingv1.Scale
	if err := recast(body, &scale); err != nil {
		return err
	}
	return a.scale(ctx, "update", obj, body, func(k *store.Kind) (*autoscalingv1.Scale, error) {
		return a.Store.UpdateScale(k, client.ObjectKeyFromObject(obj), &scale, opts)
	})
}

func (a API) patchScale(ctx context.Context, obj, body client.Object, patch client.Patch, opts store.Options) error {
	data, err := patch.Data(body)
	if err != nil {
		return err
	}
	return a.scale(ctx, "patch", obj, body, func(k *store.Kind) (*autoscalingv1.Scale, error) {
		return a.Store.PatchScale(k, client.ObjectKeyFromObject(obj), patch.Type(), data, opts)
	})
}

func (a API) evict(ctx context.Context, pod client.ObjectKey, eviction *policyv1.Eviction) error {
	return a.Gate(ctx, Call{"evict", "Pod", pod.Name}, func() error {
		return a.Store.Evict(pod, ptr.Deref(eviction.DeleteOptions, metav1.DeleteOptions{}))
	})
}
