package host

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/tools/reference"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// A Manager is a real manager that is never started. Embedding it keeps up with
// an interface that grows from release to release, and not starting it avoids
// its event broadcaster, which costs milliseconds to stop.
type Manager struct {
	manager.Manager
	Operator *Operator
}

// Add takes over a controller's queue, and starts r with the operator.
func (m *Manager) Add(r manager.Runnable) error {
	o := m.Operator
	if err := o.adopt(r); err != nil {
		return err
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
func (m *Manager) Elected() <-chan struct{} { return m.Operator.elected }

// GetAPIReader reads the store, with no cache between.
func (m *Manager) GetAPIReader() client.Reader { return m.Operator.direct }

// GetWebhookServer fails the set-up, since the webhooks would never be called.
func (m *Manager) GetWebhookServer() webhook.Server {
	m.Operator.mu.Lock()
	defer m.Operator.mu.Unlock()
	m.Operator.refused = store.Unsupported("admission webhooks")
	return m.Manager.GetWebhookServer()
}

// GetEventRecorderFor returns a recorder that writes straight to the store.
func (m *Manager) GetEventRecorderFor(name string) record.EventRecorder {
	return recorder{m.Operator, name}
}

// GetEventRecorder is GetEventRecorderFor for the newer events API. Its events are core Events too.
func (m *Manager) GetEventRecorder(name string) events.EventRecorder {
	return eventsRecorder{recorder{m.Operator, name}}
}

type recorder struct {
	operator *Operator
	source   string
}

func (r recorder) Event(obj runtime.Object, eventType, reason, message string) {
	o := r.operator
	about, err := reference.GetReference(o.Store.Scheme, obj)
	if err != nil {
		return // client-go's recorder drops these too
	}
	o.Loop.Post(Actor+" event "+about.Name+" "+reason, func() {
		o.Cluster.Event(corev1.Event{InvolvedObject: *about, Type: eventType, Reason: reason, Message: message, Source: corev1.EventSource{Component: r.source}})
	})
}

func (r recorder) Eventf(obj runtime.Object, eventType, reason, format string, args ...any) {
	r.Event(obj, eventType, reason, fmt.Sprintf(format, args...))
}

func (r recorder) AnnotatedEventf(obj runtime.Object, _ map[string]string, eventType, reason, format string, args ...any) {
	r.Eventf(obj, eventType, reason, format, args...)
}

type eventsRecorder struct{ core recorder }

func (r eventsRecorder) Eventf(regarding, _ runtime.Object, eventType, reason, _, format string, args ...any) {
	r.core.Eventf(regarding, eventType, reason, format, args...)
}

// A cachedClient reads through the cache, as the client of a real manager does.
type cachedClient struct {
	client.Client
	cache    *cache
	options  *client.CacheOptions
	uncached map[*store.Kind]bool
}

func (o *Operator) newClient(_ *rest.Config, opts client.Options) (client.Client, error) {
	c := &cachedClient{Client: o.direct, cache: o.cache, options: opts.Cache, uncached: map[*store.Kind]bool{}}
	for _, obj := range opts.Cache.DisableFor {
		k, err := o.Store.Of(obj)
		if err != nil {
			return nil, err
		}
		c.uncached[k] = true
	}
	return c, nil
}

func (c *cachedClient) reader(obj runtime.Object) client.Reader {
	_, unstructured := obj.(runtime.Unstructured)
	if k, err := c.cache.operator.Store.Of(obj); err != nil || c.uncached[k] || unstructured && !c.options.Unstructured {
		return c.Client
	}
	return c.cache
}

func (c *cachedClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	return c.reader(obj).Get(ctx, key, obj, opts...)
}

func (c *cachedClient) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	return c.reader(list).List(ctx, list, opts...)
}
