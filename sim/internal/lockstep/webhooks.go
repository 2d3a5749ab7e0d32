package lockstep

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"syscall"

	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// A route is what decides whether two calls of webhooks may share a connection.
type route struct {
	port     int
	caBundle string
}

// callWebhook is the API server's side of one. It parks.
func (p *Process) callWebhook(config registration.WebhookClientConfig, r *http.Request) (*http.Response, error) {
	var transport *http.Transport
	err := p.Loop.Call(r.Context(), host.Actor+"/webhook", r.URL.Path, func(reply func(error)) {
		port, err := strconv.Atoi(r.URL.Port())
		if config.Service != nil {
			port, err = p.portBehind(config.Service)
		}
		if err == nil {
			transport = p.transportTo(route{port, string(config.CABundle)})
		}
		reply(err)
	})
	if err != nil {
		return nil, err
	}
	return transport.RoundTrip(r)
}

// portBehind returns the child's port to which a Service leads.
func (p *Process) portBehind(ref *registration.ServiceReference) (int, error) {
	service := store.Find[*corev1.Service](p.Store, ref.Namespace, ref.Name)
	if service == nil {
		return 0, fmt.Errorf("service %q not found", ref.Name)
	}
	i := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port == ptr.Deref(ref.Port, 443) })
	if i < 0 {
		return 0, fmt.Errorf("no service port %d found for service %q", ptr.Deref(ref.Port, 443), ref.Name)
	}
	target, pod := service.Spec.Ports[i].TargetPort, p.runner.ownPod(p.Store)
	if pod == nil {
		return target.IntValue(), nil
	}
	if pod.Namespace != ref.Namespace || !labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)) {
		return 0, p.Gaps.Note(store.Unsupported("the webhooks behind Service " + ref.Name + ", which does not select the operator's pod"))
	}
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if port.Name == target.String() {
				return int(port.ContainerPort), nil
			}
		}
	}
	return target.IntValue(), nil
}

func (p *Process) transportTo(to route) *http.Transport {
	if p.routes[to] != nil {
		return p.routes[to]
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(to.caBundle))
	p.routes[to] = &http.Transport{DisableCompression: true, DialTLSContext: func(ctx context.Context, _, address string) (net.Conn, error) {
		plain, err := p.connect(ctx, to.port)
		if err != nil {
			return nil, err
		}
		name, _, _ := net.SplitHostPort(address)
		conn := tls.Client(plain, &tls.Config{RootCAs: roots, ServerName: name, CurvePreferences: []tls.CurveID{tls.X25519}})
		if err := conn.HandshakeContext(ctx); err != nil {
			if errors.Is(err, io.EOF) || errors.Is(err, io.ErrClosedPipe) { // which is how the program says that nothing listens
				err = syscall.ECONNREFUSED
			}
			return nil, errors.Join(fmt.Errorf("TLS to port %d of the operator: %w", to.port, err), plain.Close())
		}
		return conn, nil
	}}
	return p.routes[to]
}
