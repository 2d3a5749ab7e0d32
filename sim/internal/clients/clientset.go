package clients

import (
	"cmp"
	"context"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// Clientset returns client-go's fake clientset with the store behind its
// reactors. The fake holds its lock while they run, so the gate must not park.
func (a API) Clientset() *fake.Clientset {
	clientset := fake.NewSimpleClientset() //nolint:staticcheck // Its successor builds a field manager that would go unused.
	clientset.ReactionChain, clientset.WatchReactionChain = nil, nil
	clientset.AddReactor("*", "*", a.react)
	clientset.AddWatchReactor("*", func(action clienttesting.Action) (bool, watch.Interface, error) {
		w, err := tracker{API: a}.Watch(action.GetResource(), action.GetNamespace(), action.(clienttesting.WatchActionImpl).ListOptions)
		return true, w, err
	})
	return clientset
}

// react serves what client-go's own reaction gets wrong, and leaves it the rest.
func (a API) react(action clienttesting.Action) (handled bool, result runtime.Object, err error) {
	ctx, t := context.Background(), tracker{a, action.GetSubresource()}
	if resource := action.GetResource().Resource; resource == "version" || resource == "group" || resource == "resource" {
		return false, nil, nil // discovery, which the fake answers from its own fields
	}
	if create, ok := action.(clienttesting.CreateActionImpl); ok && t.subresource == "eviction" {
		if eviction, ok := create.Object.(*policyv1.Eviction); ok {
			return true, eviction, a.evict(ctx, client.ObjectKey{Namespace: create.Namespace, Name: eviction.Name}, eviction)
		}
	}
	if t.subresource == "scale" {
		result, err = t.reactToScale(ctx, action)
		return true, result, err
	}
	if t.subresource != "" && t.subresource != "status" {
		return true, nil, store.Unsupported("the " + t.subresource + " subresource")
	}
	var obj client.Object
	switch action := action.(type) {
	case clienttesting.CreateActionImpl:
		obj = inNamespace(action.Object, action.Namespace)
		err = a.write(ctx, "create", a.Store.Create, obj, options("", action.CreateOptions.DryRun, action.CreateOptions.FieldManager, action.CreateOptions.FieldValidation))
	case clienttesting.UpdateActionImpl:
		obj = inNamespace(action.Object, action.Namespace)
		err = a.write(ctx, "update", a.Store.Update, obj, options(t.subresource, action.UpdateOptions.DryRun, action.UpdateOptions.FieldManager, action.UpdateOptions.FieldValidation))
	case clienttesting.PatchActionImpl:
		if obj, err = t.named(action.Resource, action.Namespace, action.Name); err == nil {
			err = a.patch(ctx, obj, client.RawPatch(action.PatchType, action.Patch), patchOptions(t.subresource, &action.PatchOptions))
		}
	case clienttesting.DeleteCollectionActionImpl:
		if obj, err = t.named(action.Resource, "", ""); err == nil {
			picked := action.ListRestrictions
			err = a.deleteAll(ctx, obj, store.Filter{Namespace: action.Namespace, Labels: picked.Labels, Fields: picked.Fields}, action.DeleteOptions)
		}
	default:
		return clienttesting.ObjectReaction(t)(action)
	}
	if err != nil {
		return true, nil, err
	}
	return true, obj, nil
}

func (t tracker) reactToScale(ctx context.Context, action clienttesting.Action) (runtime.Object, error) {
	obj, err := t.named(action.GetResource(), action.GetNamespace(), "")
	if err != nil {
		return nil, err
	}
	scale := new(autoscalingv1.Scale)
	switch action := action.(type) {
	case clienttesting.GetActionImpl:
		obj.SetName(action.Name)
		return scale, t.getSubresource(ctx, nil, "scale", obj, scale)
	case clienttesting.UpdateActionImpl:
		body := inNamespace(action.Object, action.Namespace)
		obj.SetName(body.GetName())
		return body, t.updateScale(ctx, obj, body, options("", action.UpdateOptions.DryRun, action.UpdateOptions.FieldManager, action.UpdateOptions.FieldValidation))
	}
	return nil, store.Unsupported("patching the scale subresource through the fake clientset; use World.Client or World.RESTConfig")
}

// inNamespace returns a copy of obj, in the namespace of the request if it names none.
func inNamespace(obj runtime.Object, namespace string) client.Object {
	clone := obj.DeepCopyObject().(client.Object)
	clone.SetNamespace(cmp.Or(clone.GetNamespace(), namespace))
	return clone
}

// first returns the one optional argument of a tracker's method.
func first[T metav1.CreateOptions | metav1.UpdateOptions | metav1.PatchOptions | metav1.DeleteOptions | metav1.ListOptions](opts []T) (opt T) {
	if len(opts) > 0 {
		opt = opts[0]
	}
	return opt
}
