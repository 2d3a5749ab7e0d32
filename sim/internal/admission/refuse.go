package admission

import (
	"context"

	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// Webhooks are not called for the writes in this file, which fail by name if one matches.

func (r *request) unsupported() error {
	return store.Unsupported("webhook " + r.hooks[0].Name + " for the " + r.subresource + " subresource")
}

// Guard makes a fake clientset refuse the writes that a webhook matches. It
// holds its lock while it reacts, and so cannot wait for one.
func (w *Webhooks) Guard(clientset *fake.Clientset) *fake.Clientset {
	operations := map[string]admissionv1.Operation{
		"create": admissionv1.Create, "update": admissionv1.Update, "patch": admissionv1.Update, "delete": admissionv1.Delete, "delete-collection": admissionv1.Delete,
	}
	clientset.PrependReactor("*", "*", func(action clienttesting.Action) (handled bool, _ runtime.Object, refusal error) {
		operation, writes := operations[action.GetVerb()]
		if !writes || !w.Active() || action.GetResource().Group == registration.GroupName {
			return false, nil, nil
		}
		w.loop.Do("admission", func() {
			if k, err := w.store.ForResource(action.GetResource()); err == nil {
				r := &request{operation: operation, kind: k, key: k.Key(action.GetNamespace(), ""), subresource: action.GetSubresource()}
				if hooks := w.match(r); len(hooks) > 0 {
					refusal = store.Unsupported("webhook " + hooks[0].Name + " for World.Clientset; write with World.Client")
				}
			}
		})
		return refusal != nil, nil, refusal
	})
	return clientset
}

func (c *admitting) Status() client.SubResourceWriter { return c.SubResource("status") }

func (c *admitting) SubResource(name string) client.SubResourceClient {
	if !c.webhooks.Active() {
		return c.WithWatch.SubResource(name)
	}
	return subresource{c.WithWatch.SubResource(name), c, name}
}

type subresource struct {
	client.SubResourceClient
	client *admitting
	name   string
}

func (s subresource) write(ctx context.Context, operation admissionv1.Operation, obj client.Object, direct func() error) error {
	switch r, err := s.client.begin(ctx, operation, obj, s.name); {
	case err != nil:
		return err
	case r != nil:
		return r.unsupported()
	}
	return direct()
}

func (s subresource) Create(ctx context.Context, obj, body client.Object, opts ...client.SubResourceCreateOption) error {
	return s.write(ctx, admissionv1.Create, obj, func() error { return s.SubResourceClient.Create(ctx, obj, body, opts...) })
}

func (s subresource) Update(ctx context.Context, obj client.Object, opts ...client.SubResourceUpdateOption) error {
	return s.write(ctx, admissionv1.Update, obj, func() error { return s.SubResourceClient.Update(ctx, obj, opts...) })
}

func (s subresource) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.SubResourcePatchOption) error {
	return s.write(ctx, admissionv1.Update, obj, func() error { return s.SubResourceClient.Patch(ctx, obj, patch, opts...) })
}
