// Package rest speaks the Kubernetes API's HTTP protocol over a [clients.API].
// It only translates: what a request means is up to the store.
package rest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	restclient "k8s.io/client-go/rest"

	"github.com/driftsim/driftsim/sim/internal/admission"
	"github.com/driftsim/driftsim/sim/internal/clients"
	"github.com/driftsim/driftsim/sim/internal/gap"
	"github.com/driftsim/driftsim/sim/internal/store"
)

type server struct {
	clients.API
	admitter admission.Admitter
	life     context.Context
	inMemory bool
	gaps     *gap.Log // nil unless the client is the operator
	missed   func(*store.Kind) []store.Change

	encodings encodings
}

// Handler serves api. Its watches end with ctx.
func Handler(ctx context.Context, api clients.API, admitter admission.Admitter, gaps *gap.Log) http.Handler {
	return &server{API: api, admitter: admitter, life: ctx, gaps: gaps}
}

// Config returns the configuration of a client that reaches api in memory, on
// the caller's own goroutine and with no rate limit. Its watches end with ctx.
// The gate is given each request's context, and an error of its own reaches the caller intact.
func Config(ctx context.Context, api clients.API, admitter admission.Admitter, gaps *gap.Log) *restclient.Config {
	transport := &server{API: api, admitter: admitter, life: ctx, inMemory: true, gaps: gaps}
	return &restclient.Config{Host: "http://driftsim.invalid", Transport: transport, QPS: -1, Proxy: transport.noSockets}
}

// Transport is that of [Config]. If missed is not nil, a list that allows a stale answer lacks the writes that it returns.
func Transport(ctx context.Context, api clients.API, admitter admission.Admitter, gaps *gap.Log, missed func(*store.Kind) []store.Change) http.RoundTripper {
	return &server{API: api, admitter: admitter, life: ctx, inMemory: true, gaps: gaps, missed: missed}
}

// noSockets stops a client that drops the transport, as those of exec and port-forward do, before it dials.
func (s *server) noSockets(*http.Request) (*url.URL, error) {
	return nil, s.gaps.Note(store.Unsupported("connections outside the rest.Config's transport; for exec, use sim.Exec"))
}

// A response has the body of a finished answer, or that of a watch.
type response struct {
	code        int
	contentType string
	body        io.ReadCloser
}

func finished(code int, contentType string, body []byte) response {
	return response{code, contentType, io.NopCloser(bytes.NewReader(body))}
}

func (s *server) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close() //nolint:errcheck // It has been read.
	}
	answer, err := s.respond(r)
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		answer, err = status(refusal.ErrStatus)
	}
	if err != nil {
		return nil, s.gaps.Note(err)
	}
	return &http.Response{
		StatusCode: answer.code, Status: strconv.Itoa(answer.code) + " " + http.StatusText(answer.code),
		Header: http.Header{"Content-Type": {answer.contentType}}, Body: answer.body, ContentLength: -1, Request: r,
	}, nil
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := s.respond(r)
	if err != nil {
		Refuse(w, s.gaps.Note(err))
		return
	}
	answer.write(w)
}

// Refuse answers a request with err as an API status.
func Refuse(w http.ResponseWriter, err error) {
	failure := metav1.Status{Status: metav1.StatusFailure, Code: http.StatusInternalServerError, Message: err.Error()}
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		failure = refusal.ErrStatus
	} else if errors.Is(err, errors.ErrUnsupported) {
		failure.Code = http.StatusNotImplemented
	}
	answer, _ := status(failure) // which always encodes
	answer.write(w)
}

func status(s metav1.Status) (response, error) {
	s.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	return plain(int(s.Code), runtime.ContentTypeJSON, &s)
}

func (r response) write(w http.ResponseWriter) {
	defer r.body.Close() //nolint:errcheck // It is in memory.
	w.Header().Set("Content-Type", r.contentType)
	w.WriteHeader(r.code)
	// An error means that the client has gone. The empty write sends the headers of a silent watch.
	out := flushing{w}
	if _, err := out.Write(nil); err == nil {
		_, _ = io.Copy(out, r.body)
	}
}

type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	return n, errors.Join(err, http.NewResponseController(f.w).Flush())
}
