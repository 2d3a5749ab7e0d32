package clients

import (
	"context"
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
	filter, err := parseFilter(namespace, opts)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	w := &watcher{api: a}
	err = a.call(ctx, "watch", "", of, func(k *store.Kind) error {
		if err := filter.Check(k); err != nil {
			return err
		}
		var existing []client.Object
		if since, _ := strconv.ParseUint(opts.ResourceVersion, 10, 64); since == 0 {
			existing = filter.Pick(k, a.Store.Table(k))
		} else if since < k.LastWrite() {
			// The store keeps no history. Informers answer this by listing again.
			return apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", since, k.LastWrite()))
		}
		w.events = make(chan watch.Event, len(existing)+watchBuffer)
		for _, obj := range existing {
			w.send(watch.Added, k.CopyLike(obj, of))
		}
		a.Store.Subscribe(func(c store.Change) {
			if c.Kind != k || w.closed {
				return
			}
			switch was, is := filter.Matches(c.Old), filter.Matches(c.New); {
			case was && is:
				w.send(watch.Modified, k.CopyLike(c.New, of))
			case is:
				w.send(watch.Added, k.CopyLike(c.New, of))
			case was:
				w.send(watch.Deleted, k.CopyLike(c.Old, of))
			}
		})
		return nil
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
