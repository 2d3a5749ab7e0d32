package admission

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
)

// A Server is the webhook server of one process of an operator. It has no socket.
type Server struct {
	process  context.Context
	panicked func(error)
	mux      http.ServeMux
	remote   Remote // if the handlers are in another process

	mu    sync.Mutex
	paths []string // sorted, and never changed in place
}

// NewServer returns a server that answers until process ends, and tells panicked of a handler's panic.
func NewServer(process context.Context, panicked func(error)) *Server {
	return &Server{process: process, panicked: panicked}
}

// A Remote sends a request to the process that a webhook's configuration names. It may park.
type Remote func(registration.WebhookClientConfig, *http.Request) (*http.Response, error)

// NewRemote is [NewServer] for handlers that only their configurations tell of.
func NewRemote(process context.Context, remote Remote, panicked func(error)) *Server {
	return &Server{process: process, remote: remote, panicked: panicked}
}

func (s *Server) Register(path string, handler http.Handler) {
	s.mux.Handle(path, handler)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paths = slices.Sorted(slices.Values(append(slices.Clip(s.paths), path)))
}

func (s *Server) registered() []string {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.paths
}

func (s *Server) WebhookMux() *http.ServeMux      { return &s.mux }
func (s *Server) NeedLeaderElection() bool        { return false }
func (s *Server) StartedChecker() healthz.Checker { return healthz.Ping }

func (s *Server) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

// exchange sends a review to a handler and returns its answer. An error is a failure to call it.
func (s *Server) exchange(h hook, review any) ([]byte, error) {
	address := h.url() + "?timeout=" + h.timeout().String()
	failed := func(cause error) error { return fmt.Errorf("failed to call webhook: Post %q: %w", address, cause) }
	if s.process.Err() != nil {
		return nil, failed(fmt.Errorf("no endpoints available for service %q", h.service().Name))
	}
	body, err := json.Marshal(review)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(s.process, h.timeout())
	defer cancel()
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	post.Header.Set("Content-Type", "application/json")
	reply, err := s.roundTrip(h, post)
	if err == nil {
		body, err = io.ReadAll(reply.Body)
		err = errors.Join(err, reply.Body.Close())
	}
	switch {
	case s.process.Err() != nil:
		return nil, failed(io.EOF)
	case err != nil || ctx.Err() != nil:
		return nil, failed(cmp.Or(ctx.Err(), err))
	case reply.StatusCode == http.StatusNotFound:
		return nil, errors.New("failed to call webhook: the server could not find the requested resource")
	}
	return body, nil
}

func (s *Server) post(h hook, request *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
	answer, err := s.exchange(h, admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"},
		Request:  request,
	})
	if err != nil {
		return nil, err
	}
	var review admissionv1.AdmissionReview
	if json.Unmarshal(answer, &review) != nil || review.Response == nil {
		return nil, errors.New("received invalid webhook response: webhook response was absent")
	}
	// controller-runtime recovers a panic, and this refusal is all that tells of it.
	if result := review.Response.Result; result != nil && strings.HasPrefix(result.Message, "panic: ") && strings.HasSuffix(result.Message, "[recovered]") {
		s.panicked(fmt.Errorf("webhook %s: %s", h.path(), result.Message))
	}
	return review.Response, nil
}

// roundTrip runs a handler of this process on the caller's goroutine. It survives a panic, as net/http does.
func (s *Server) roundTrip(h hook, post *http.Request) (_ *http.Response, err error) {
	if s.remote != nil {
		return s.remote(h.ClientConfig, post)
	}
	defer func() {
		if value := recover(); value != nil {
			s.panicked(fmt.Errorf("webhook %s: panic: %v", h.path(), value))
			err = io.EOF
		}
	}()
	reply := httptest.NewRecorder()
	s.mux.ServeHTTP(reply, post)
	return reply.Result(), nil
}
