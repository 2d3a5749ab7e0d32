package sim

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/sim/internal/gap"
	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/kubelet"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// VerbHTTP is the trace's verb for an HTTP request that reached a pod.
const VerbHTTP = "http"

// dialTimeout is that of http.DefaultTransport.
const dialTimeout = 30 * time.Second

// Transport returns an operator's way to send HTTP requests to simulated pods,
// by the same names as [Connector]. A model's process answers if it is an
// [engines.HTTPServer]. A container that no model recognises answers 200 with an
// empty body. There is no TLS: https differs only in its default port.
func Transport(mgr manager.Manager) http.RoundTripper { return transportOf(hosted(mgr)) }

func transportOf(o *host.Operator) transport {
	return transport{o.Loop, o.Kubelet, o.Namespace, o.Gaps, o.Call}
}

// Transport returns the callback's own [Transport]. Time may pass during a request.
func (w *World) Transport() http.RoundTripper {
	return transport{w.loop, w.kubelet, metav1.NamespaceDefault, nil, w.park}
}

type transport struct {
	loop      *loop.Loop
	network   *kubelet.Kubelet
	namespace string
	gaps      *gap.Log
	call      func(ctx context.Context, key string, write bool, serve func(reply func(error))) error
}

func (t transport) RoundTrip(original *http.Request) (*http.Response, error) {
	request, err := buffered(original)
	if err != nil {
		return nil, err
	}
	port, err := portOf(request)
	if err != nil {
		return nil, err
	}
	var status int
	var body string
	write := request.Method != http.MethodGet && request.Method != http.MethodHead
	err = t.call(request.Context(), request.Method+" "+request.URL.String(), write, func(reply func(error)) {
		endpoint, err := t.network.Dial(t.namespace, request.URL.Hostname(), port)
		switch {
		case errors.Is(err, engines.ErrNoAnswer):
			t.loop.Actor("network").Poll(dialTimeout, func() { reply(&net.OpError{Op: "dial", Net: "tcp", Err: os.ErrDeadlineExceeded}) })
		case err != nil:
			reply(err)
		default:
			// The query is left out of the trace, since it may hold a password.
			t.loop.Record(loop.Entry{Verb: VerbHTTP, Subject: endpoint.Pod, Detail: request.Method + " " + request.URL.Path})
			if status, body, err = t.respond(endpoint, request); !errors.Is(err, engines.ErrNoAnswer) {
				reply(err)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return response(original, status, body), nil
}

// buffered copies a request, body and all, since a model must not block on a read.
func buffered(original *http.Request) (*http.Request, error) {
	request := original.Clone(original.Context())
	request.Method, request.Body = cmp.Or(request.Method, http.MethodGet), http.NoBody
	if original.Body == nil {
		return request, nil
	}
	body, err := io.ReadAll(original.Body)
	request.Body = io.NopCloser(bytes.NewReader(body))
	return request, errors.Join(err, original.Body.Close())
}

func portOf(request *http.Request) (int, error) {
	standard, ok := map[string]string{"http": "80", "https": "443"}[request.URL.Scheme]
	if !ok {
		return 0, fmt.Errorf("unsupported protocol scheme %q", request.URL.Scheme)
	}
	return strconv.Atoi(cmp.Or(request.URL.Port(), standard))
}

func (t transport) respond(endpoint kubelet.Endpoint, request *http.Request) (status int, body string, err error) {
	if server, ok := endpoint.Process.(engines.HTTPServer); ok {
		if status, body, err = server.Respond(endpoint.Port, request); errors.Is(err, errors.ErrUnsupported) {
			what := strings.TrimSuffix(err.Error(), errors.ErrUnsupported.Error())
			err = gap.Refusal(strings.TrimSuffix(what, ": "), fmt.Errorf("%s%w", what, store.ErrUnsupported))
		}
		return status, body, err
	}
	if endpoint.Modelled() {
		return 0, "", store.Unsupported("HTTP to a pod whose model is not an engines.HTTPServer")
	}
	t.gaps.StoodIn(gap.Unrecognised("HTTP to"))
	return http.StatusOK, "", nil
}

func response(request *http.Request, status int, body string) *http.Response {
	r := &http.Response{
		Request: request, Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		StatusCode: status, Status: strconv.Itoa(status) + " " + http.StatusText(status),
		Header: http.Header{}, ContentLength: int64(len(body)), Body: io.NopCloser(strings.NewReader(body)),
	}
	if json.Valid([]byte(body)) {
		r.Header.Set("Content-Type", "application/json")
	}
	if request.Method == http.MethodHead {
		r.Body = http.NoBody
	}
	return r
}
