package host

import (
	"context"
	"errors"

	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// A Manager is a real manager that is never started. Embedding it keeps up with
// an interface that grows from release to release, and not starting it avoids
// its event broadcaster, which costs milliseconds to stop.
type Manager struct {
	manager.Manager
	operator *Operator
}

// Add takes over a controller's queue, and starts r with the operator.
func (m *Manager) Add(r manager.Runnable) error {
	o := m.operator
	if err := o.adopt(r); err != nil {
		return o.Gaps.Note(err)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.runnables = append(o.runnables, r); o.started {
		o.launch()
	}
	return nil
}

// Start is the world's to call.
func (m *Manager) Start(context.Context) error {
	return errors.New("sim.Config.Operator must only set up the manager: the world starts it")
}

// Elected is closed once the operator has started: it is always the leader.
func (m *Manager) Elected() <-chan struct{} { return m.operator.elected }

// GetAPIReader reads the store, with no cache between.
func (m *Manager) GetAPIReader() client.Reader { return m.operator.notingGaps(m.operator.direct) }

// GetWebhookServer returns a server that is called in process.
func (m *Manager) GetWebhookServer() webhook.Server { return m.operator.server }

// GetEventRecorderFor returns a recorder that writes straight to the store.
func (m *Manager) GetEventRecorderFor(name string) record.EventRecorder {
	return recorder{m.operator, name}
}

// Hosted returns the operator that the manager belongs to.
func (m *Manager) Hosted() *Operator { return m.operator }

// A recordingManager adds GetEventRecorder, whose result is whatever interface
// the stock method returns: releases of controller-runtime name it differently.
type recordingManager[R any] struct{ *Manager }

func recording[R any](m *Manager, _ func(name string) R) recordingManager[R] {
	return recordingManager[R]{m}
}

// GetEventRecorder is GetEventRecorderFor for the newer events API. Its events are core Events too.
func (m recordingManager[R]) GetEventRecorder(name string) R {
	return any(eventsRecorder{recorder{m.operator, name}}).(R)
}
