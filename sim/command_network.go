package sim

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/gap"
	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/kubelet"
	"github.com/driftsim/driftsim/sim/internal/listener"
	"github.com/driftsim/driftsim/sim/internal/process"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// A sealedNetwork leads one process's sockets to the world. Pods and Services have
// addresses on loopback, so a listener on a port gets the connections to all of them.
type sealedNetwork struct {
	*process.Network
	server  *Server
	standIn *host.Operator
	pods    *http.Server
	names   net.PacketConn
	ports   map[int32]bool // nil until the process has taken those that it wants for itself
}

// startSealed is called outside the bubble.
func (c *command) startSealed(standIn *host.Operator, env []string) (*process.Process, error) {
	resolvConf := filepath.Join(c.home, "resolv.conf")
	if err := os.WriteFile(resolvConf, []byte(kubelet.ResolvConf(standIn.Namespace)), 0o600); err != nil {
		return nil, err
	}
	n := &sealedNetwork{server: c.server, standIn: standIn}
	proxy := &httputil.ReverseProxy{Transport: n, ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = "http", r.In.Context().Value(http.LocalAddrContextKey).(net.Addr).String()
	}}
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) } // which drops the connection
	// A client that waits to be greeted, as MySQL's does, must show before the world is taken to be at rest.
	n.pods = &http.Server{Handler: proxy, ReadHeaderTimeout: restQuiets / 2 * c.server.quiet}
	listener.OnOtherProtocol(n.pods, func(port string) { n.note(standIn.Gaps.Refused, gap.NotHTTP(port)) })
	c.network = n
	return process.StartSealed(c.Args, env, c.Output, resolvConf, n.prepare)
}

func (n *sealedNetwork) prepare(network *process.Network) (err error) {
	n.Network = network
	if n.names, err = n.ListenPacket(kubelet.DNSAddress + ":53"); err != nil {
		return err
	}
	go listener.ServeDNS(n.names, n.lookup)
	return n.server.listener.AlsoOn(n.Listen)
}

// close is called outside the bubble.
func (n *sealedNetwork) close() {
	if _ = n.pods.Close(); n.names != nil { // their process has gone
		_ = n.names.Close()
	}
}

// openAll opens the ports that pods and Services have.
func (n *sealedNetwork) openAll() {
	n.ports = map[int32]bool{}
	for _, pod := range store.All[*corev1.Pod](n.standIn.Store, "") {
		n.open(pod)
	}
	for _, service := range store.All[*corev1.Service](n.standIn.Store, "") {
		n.open(service)
	}
}

func (n *sealedNetwork) open(obj client.Object) {
	var ports []int32
	switch obj := obj.(type) {
	case *corev1.Pod:
		for _, container := range obj.Spec.Containers {
			for _, port := range container.Ports {
				ports = append(ports, port.ContainerPort)
			}
		}
	case *corev1.Service:
		for _, port := range obj.Spec.Ports {
			ports = append(ports, port.Port, port.TargetPort.IntVal)
		}
	}
	for _, port := range ports {
		if n.ports == nil || n.ports[port] || port == 0 {
			continue
		}
		n.ports[port] = true
		var err error
		n.server.world.outside(func() {
			var socket net.Listener
			if socket, err = n.Listen(fmt.Sprint(":", port)); err == nil {
				go n.pods.Serve(socket) //nolint:errcheck // It ends with close.
			}
		})
		if err != nil {
			n.standIn.Gaps.StoodIn(fmt.Sprintf("port %d of pods, since the command listens on it itself", port))
		}
	}
}

// RoundTrip is called outside the bubble.
func (n *sealedNetwork) RoundTrip(original *http.Request) (response *http.Response, err error) {
	request, err := buffered(original)
	if err != nil {
		return nil, err
	}
	err = n.server.inside(original.Context(), func() (err error) {
		n.server.answered.Add(1)
		response, err = transportOf(n.standIn).RoundTrip(request.WithContext(n.standIn.Context())) //nolint:bodyclose // The proxy does.
		return n.standIn.Gaps.Note(err)
	})
	return response, err
}

// lookup is called outside the bubble. A resolver adds the cluster's domain to a short name.
func (n *sealedNetwork) lookup(name string) (addresses []string) {
	if name = strings.TrimSuffix(name, "."); !strings.HasSuffix(name, ".svc.cluster.local") {
		if kubelet.Outside(name, n.standIn.Namespace) {
			n.note(n.standIn.Gaps.StoodIn, gap.Outside(name))
		}
		return nil
	}
	_ = n.server.inside(n.server.life, func() error { // fails if the world has ended
		n.standIn.Loop.Do(host.Actor, func() { addresses, _ = n.standIn.Kubelet.Lookup("", name) })
		return nil
	})
	return addresses
}

func (n *sealedNetwork) note(log func(string), what string) {
	_ = n.server.inside(n.server.life, func() error { // fails if the world has ended
		log(what)
		return nil
	})
}
