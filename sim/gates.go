package sim

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/admission"
	"github.com/driftsim/driftsim/sim/internal/clients"
	"github.com/driftsim/driftsim/sim/internal/kube"
	"github.com/driftsim/driftsim/sim/internal/loop"
)

// demanding starts the controllers that wait for the first read of their kind.
func (w *World) demanding(gate clients.Gate) clients.Gate {
	return func(ctx context.Context, call clients.Call, serve func() error) error {
		if controller, ok := kube.OnDemand(call.Kind); ok && reads(call) {
			w.loop.Do(controller, func() { w.cluster.Demand(call.Kind) })
		}
		return gate(ctx, call, serve)
	}
}

func reads(call clients.Call) bool {
	return call.Verb == "get" || call.Verb == "list" || call.Verb == "watch"
}

// admitting puts the operator's webhooks before the callback's writes. Whatever
// is due runs first, or a webhook's cache would never hold the callback's last write.
func (w *World) admitting(c client.WithWatch) client.WithWatch {
	return w.operator.world.Webhooks.Client(c, w.api.Gate, func() { w.Advance(0) })
}

// admitter is admitting for writes over HTTP, which any goroutine may make. Its next call tells it if the world has ended.
func (w *World) admitter(gate clients.Gate) admission.Admitter {
	return w.operator.world.Webhooks.Admitter(gate, func() { _, _ = w.loop.Wait(loop.Wait{}) })
}
