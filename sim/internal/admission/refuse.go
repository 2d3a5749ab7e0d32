package admission

import (
	"context"
	"encoding/json"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// Webhooks are not called for the writes in this file, which fail by name if one matches.

func (c *admitting) Apply(ctx context.Context, config runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
	direct := func() error { return c.WithWatch.Apply(ctx, config, opts...) }
	if !c.webhooks.active() {
		return direct()
	}
	obj := new(unstructured.Unstructured)
	if data, err := json.Marshal(config); err != nil || obj.UnmarshalJSON(data) != nil {
		return direct() // which says what is wrong with it
	}
	return c.unless(ctx, "server-side apply", obj, "", direct, admissionv1.Create, admissionv1.Update)
}

// unless does a write that webhooks cannot be called for, unless one matches it.
func (c *admitting) unless(ctx context.Context, what string, obj client.Object, subresource string, direct func() error, operations ...admissionv1.Operation) error {
	for _, operation := range operations {
		r, err := c.begin(ctx, operation, obj, subresource)
		if err != nil {
			return err
		}
		if r != nil {
			return store.Unsupported("webhook " + r.hooks[0].Name + " for " + what)
		}
	}
	return direct()
}

func (c *admitting) Status() client.SubResourceWriter { return c.SubResource("status") }

func (c *admitting) SubResource(name string) client.SubResourceClient {
	if !c.webhooks.active() {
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
	return s.client.unless(ctx, "the "+s.name+" subresource", obj, s.name, direct, operation)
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
