package admission

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
)

// A Server is the webhook server of one process of an operator. It has no socket.
type Server struct {
	process  context.Context
	panicked func(error)
	mux      http.ServeMux

	mu    sync.Mutex
	paths []string // sorted, and never changed in place
}

// NewServer returns a server that answers until process ends, and tells panicked of a handler's panic.
func NewServer(process context.Context, panicked func(error)) *Server {
	return &Server{process: process, panicked: panicked}
}

func (s *Server) Register(path string, handler http.Handler) {
	s.mux.Handle(path, handler)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paths = slices.Sorted(slices.Values(append(slices.Clip(s.paths), path)))
}

func (s *Server) registered() []string {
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

// post sends a review to a handler, on the caller's goroutine. An error is a failure to call it.
func (s *Server) post(h hook, request *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
	failed := func(cause error) error {
		return fmt.Errorf("failed to call webhook: Post %q: %w", h.url()+"?timeout="+h.timeout().String(), cause)
	}
	if s.process.Err() != nil {
		return nil, failed(fmt.Errorf("no endpoints available for service %q", h.service().Name))
	}
	body, err := json.Marshal(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"},
		Request:  request,
	})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(s.process, h.timeout())
	defer cancel()
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	post.Header.Set("Content-Type", "application/json")
	reply := httptest.NewRecorder()
	switch returned := s.serve(h, reply, post); {
	case !returned || s.process.Err() != nil:
		return nil, failed(errors.New("EOF"))
	case ctx.Err() != nil:
		return nil, failed(ctx.Err())
	case reply.Code == http.StatusNotFound:
		return nil, errors.New("failed to call webhook: the server could not find the requested resource")
	}
	var review admissionv1.AdmissionReview
	if json.Unmarshal(reply.Body.Bytes(), &review) != nil || review.Response == nil {
		return nil, errors.New("received invalid webhook response: webhook response was absent")
	}
	// controller-runtime recovers a panic, and this refusal is all that tells of it.
	if result := review.Response.Result; result != nil && strings.HasPrefix(result.Message, "panic: ") && strings.HasSuffix(result.Message, "[recovered]") {
		s.panicked(fmt.Errorf("webhook %s: %s", h.path(), result.Message))
	}
	return review.Response, nil
}

// serve survives a panic, as net/http does.
func (s *Server) serve(h hook, reply http.ResponseWriter, post *http.Request) (returned bool) {
	defer func() {
		if value := recover(); value != nil {
			s.panicked(fmt.Errorf("webhook %s: panic: %v", h.path(), value))
		}
	}()
	s.mux.ServeHTTP(reply, post)
	return true
}
