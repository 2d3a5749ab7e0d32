package admission

import (
	"context"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/clients"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// A Write is one that came over HTTP, and so through no client that could be wrapped.
type Write struct {
	Object      client.Object
	Subresource string
	// Operations are those that it may turn out to be.
	Operations []admissionv1.Operation
	// Do makes the write with a client. It is not called for a subresource.
	Do func(context.Context, client.Client) error
}

// An Admitter is what the API's HTTP side needs of the webhooks.
type Admitter struct {
	// Admit does a write if a webhook matches it. If it returns false, the write is left to the caller.
	Admit func(context.Context, Write) (matched bool, err error)
	// Convert is [Webhooks.Convert], or nil for a caller that cannot park.
	Convert func(k *store.Kind, version string, objects ...*unstructured.Unstructured) ([]*unstructured.Unstructured, error)
}

// Admitter returns one that reaches the store through gate. before is that of [Webhooks.Client].
func (w *Webhooks) Admitter(gate clients.Gate, before func()) Admitter {
	hooked := sync.OnceValue(func() *admitting {
		return w.wrap(clients.API{Store: w.store, Gate: gate}.Client(), gate, before)
	})
	return Admitter{Convert: w.Convert, Admit: func(ctx context.Context, write Write) (bool, error) {
		if !w.Active() {
			return false, nil
		}
		for _, operation := range write.Operations {
			switch r, err := hooked().begin(ctx, operation, write.Object, write.Subresource); {
			case err != nil:
				return true, err
			case r != nil && write.Subresource != "":
				return true, r.unsupported()
			case r != nil:
				return true, write.Do(ctx, hooked())
			}
		}
		return false, nil
	}}
}
