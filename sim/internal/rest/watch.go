package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// Informers draw a timeout of at least this from the global generator.
	// Honouring it would make runs differ, so such a watch lasts.
	informerTimeout = 5 * time.Minute
	// largestBacklog is how far a reader may fall behind before its watch is closed, as the API server closes a slow one.
	largestBacklog = 64 << 20
)

// errListInstead is the answer of a server without WatchList. An informer hands
// streamed initial events to its handlers in map order, but a list in its own.
var errListInstead = apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: "ListOptions"}, "", field.ErrorList{
	field.Forbidden(field.NewPath("sendInitialEvents"), "driftsim has informers list instead, so that their order repeats"),
})

// A stream is the body of a watch. It has no goroutine: the store fills it,
// and the client's reader empties it.
type stream struct {
	ctx   context.Context
	life  context.Context
	stop  context.CancelFunc
	grown chan struct{}

	mu      sync.Mutex
	backlog bytes.Buffer
}

func (r *request) watch() (response, error) {
	opts, filter, err := r.listOptions()
	if err != nil {
		return response{}, err
	}
	timeout := time.Duration(ptr.Deref(opts.TimeoutSeconds, 0)) * time.Second
	byInformer := timeout >= informerTimeout
	if r.inMemory && byInformer && opts.SendInitialEvents != nil {
		return response{}, errListInstead
	}
	// Made on this side of the gate, since the other may be inside a bubble that this is not.
	s := &stream{life: r.life, grown: make(chan struct{}, 1)}
	if timeout > 0 && !byInformer {
		s.ctx, s.stop = context.WithTimeout(r.http.Context(), timeout)
	} else {
		s.ctx, s.stop = context.WithCancel(r.http.Context())
	}
	s.ctx.Done() // and so is this channel
	answer, err := r.call("watch", func() (response, error) {
		return response{http.StatusOK, r.media() + ";stream=watch", s}, r.Store.Watch(r.kind, filter, opts, func(typ watch.EventType, obj client.Object) bool {
			return s.add(func(w io.Writer) error { return r.writeEvent(w, typ, obj) })
		})
	})
	if err != nil {
		s.stop()
	}
	return answer, err
}

func (r *request) writeEvent(w io.Writer, typ watch.EventType, stored client.Object) error {
	raw, err := r.encoded(stored)
	if err != nil {
		return err
	}
	event := metav1.WatchEvent{Type: string(typ), Object: runtime.RawExtension{Raw: raw}}
	if r.form != asProtobuf {
		return json.NewEncoder(w).Encode(&event)
	}
	frame, err := event.Marshal()
	if err == nil {
		_, err = protobuf.LengthDelimitedFramer.NewFrameWriter(w).Write(frame)
	}
	return err
}

// add appends an event, and reports whether the watch goes on.
func (s *stream) add(write func(io.Writer) error) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil || s.backlog.Len() > largestBacklog || write(&s.backlog) != nil {
		s.stop()
		return false
	}
	select {
	case s.grown <- struct{}{}:
	default:
	}
	return true
}

func (s *stream) Read(p []byte) (int, error) {
	for {
		s.mu.Lock()
		n, _ := s.backlog.Read(p)
		s.mu.Unlock()
		switch {
		case n > 0 || len(p) == 0:
			return n, nil
		case s.ctx.Err() != nil:
			return 0, io.EOF
		}
		select {
		case <-s.grown:
		case <-s.ctx.Done():
		case <-s.life.Done():
			s.stop()
		}
	}
}

// Close does not pass the gate, because client-go calls it holding a mutex.
func (s *stream) Close() error {
	s.stop()
	return nil
}
