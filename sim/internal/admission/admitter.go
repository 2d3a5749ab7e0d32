package admission

import (
	"context"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/clients"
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

// An Admitter does a write if a webhook matches it. If it returns false, the write is left to the caller.
type Admitter func(context.Context, Write) (matched bool, err error)

// Admitter returns one that reaches the store through gate. before is that of [Webhooks.Client].
func (w *Webhooks) Admitter(gate clients.Gate, before func()) Admitter {
	hooked := sync.OnceValue(func() *admitting {
		return w.wrap(clients.API{Store: w.store, Gate: gate}.Client(), gate, before)
	})
	return func(ctx context.Context, write Write) (bool, error) {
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
	}
}
