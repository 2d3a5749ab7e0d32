package clients

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// watchBuffer is how far a reader may fall behind before its watch is closed,
// as the API server closes a slow one.
const watchBuffer = 1000

// A watcher has no goroutine, so one that is never stopped leaks nothing.
// Like the stock fake's, it ends with Stop and not with its context.
type watcher struct {
	api    API
	events chan watch.Event
	closed bool
}

func (a API) watch(ctx context.Context, of runtime.Object, namespace string, opts metav1.ListOptions) (watch.Interface, error) {
	filter, err := store.ParseFilter(namespace, opts)
	if err != nil {
		return nil, err
	}
	w := &watcher{api: a}
	err = a.call(ctx, "watch", "", of, func(k *store.Kind) error {
		w.events = make(chan watch.Event, len(a.Store.Table(k).In(""))+watchBuffer)
		return a.Store.Watch(k, filter, opts, func(typ watch.EventType, obj client.Object) bool {
			if !w.closed {
				w.send(typ, k.CopyLike(obj, of))
			}
			return !w.closed
		})
	})
	if err != nil {
		return nil, err
	}
	return w, nil
}

func (w *watcher) send(typ watch.EventType, obj client.Object) {
	select {
	case w.events <- watch.Event{Type: typ, Object: obj}:
	default:
		w.close()
	}
}

func (w *watcher) close() {
	if !w.closed {
		w.closed = true
		close(w.events)
	}
}

func (w *watcher) ResultChan() <-chan watch.Event { return w.events }

func (w *watcher) Stop() {
	// An error means that the world has ended, and the watch with it.
	_ = w.api.Gate(context.Background(), Call{Verb: "unwatch"}, func() error {
		w.close()
		return nil
	})
}
