package kubelet

import (
	"cmp"
	"database/sql/driver"
	"net"
	"slices"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/sim/internal/store"
)

const clusterDomain = ".svc.cluster.local"

var errRefused = &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}

func (w *worker) dnsName() string {
	return w.pod.Spec.Hostname + "." + w.pod.Spec.Subdomain + "." + w.pod.Namespace
}

func (w *worker) fqdn() string {
	hostname := cmp.Or(w.pod.Spec.Hostname, w.pod.Name)
	if w.pod.Spec.Subdomain == "" {
		return hostname
	}
	return hostname + "." + w.pod.Spec.Subdomain + "." + w.pod.Namespace + clusterDomain
}

// connect gives the pod an address that no earlier pod had.
func (w *worker) connect() {
	w.lastIP = w.lastIP.Next()
	w.ip = w.lastIP.String()
	w.addresses[w.ip], w.addresses[w.dnsName()] = w, w
}

func (w *worker) disconnect() {
	delete(w.addresses, w.ip)
	if w.addresses[w.dnsName()] == w {
		delete(w.addresses, w.dnsName())
	}
}

// An Endpoint is a process that a dial has reached.
type Endpoint struct {
	Process engines.Process
	Pod     string
	Port    int

	run *run
}

// Check returns nil if the connection would still carry a statement.
func (e Endpoint) Check() error {
	switch {
	case e.run.container.worker.silent():
		return engines.ErrNoAnswer
	case !e.run.alive():
		return driver.ErrBadConn
	}
	return nil
}

func (r *run) Side() string { return r.container.worker.side() }

func (w *worker) side() string {
	switch {
	case w.suffers(NoPeers):
		return "pod " + w.pod.Name
	case w.unheard():
		return "node " + w.pod.Spec.NodeName
	}
	return ""
}

func (r *run) Dial(host string, port int) (engines.Process, error) {
	from := r.container.worker
	w, port, err := from.resolve(from.pod.Namespace, host, port)
	switch {
	case err != nil:
		return nil, err
	case w.side() != from.side():
		return nil, engines.ErrNoAnswer
	}
	endpoint, err := w.accept(port)
	return endpoint.Process, err
}

// Dial connects as a client in the namespace would.
func (k *Kubelet) Dial(namespace, host string, port int) (Endpoint, error) {
	w, port, err := k.resolve(namespace, host, port)
	switch {
	case err != nil:
		return Endpoint{}, err
	case w.unheard():
		return Endpoint{}, engines.ErrNoAnswer
	}
	return w.accept(port)
}

// Lookup returns the addresses of a name, as a client in the namespace would get them.
func (k *Kubelet) Lookup(namespace, host string) (addresses []string, err error) {
	switch w, service := k.find(namespace, host); {
	case w != nil:
		return []string{w.ip}, nil
	case service != nil && service.Spec.ClusterIP != corev1.ClusterIPNone:
		return []string{service.Spec.ClusterIP}, nil
	case service != nil:
		for _, w := range k.behind(service) {
			addresses = append(addresses, w.ip)
		}
	}
	if addresses == nil {
		return nil, noSuchHost(host)
	}
	return addresses, nil
}

// resolve returns the pod and the port that an address leads to.
func (k *Kubelet) resolve(namespace, host string, port int) (*worker, int, error) {
	switch w, service := k.find(namespace, host); {
	case w != nil:
		return w, port, nil
	case service != nil:
		return k.balance(service, host, port)
	}
	return nil, 0, noSuchHost(host)
}

// find returns the pod or the Service that has a name or an address, if one has.
func (k *Kubelet) find(namespace, host string) (*worker, *corev1.Service) {
	name := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(host, "."), ".cluster.local"), ".svc")
	for _, candidate := range [...]string{name, name + "." + namespace} {
		if w := k.addresses[candidate]; w != nil && (candidate == w.ip || w.published()) {
			return w, nil
		}
		if name, namespace, ok := strings.Cut(candidate, "."); ok {
			if service := store.Find[*corev1.Service](k.Store, namespace, name); service != nil {
				return nil, service
			}
		}
	}
	for _, service := range store.All[*corev1.Service](k.Store, "") {
		if service.Spec.ClusterIP == host {
			return nil, service
		}
	}
	return nil, nil
}

func noSuchHost(host string) error {
	return &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
}

// published reports whether the pod has a DNS record, which it gets as an
// endpoint of the headless Service that its subdomain names.
func (w *worker) published() bool {
	service := store.Find[*corev1.Service](w.Store, w.pod.Namespace, w.pod.Spec.Subdomain)
	return service != nil && service.Spec.ClusterIP == corev1.ClusterIPNone && serves(service, w.pod) && !w.suffers(NoDNS)
}

func serves(service *corev1.Service, pod *corev1.Pod) bool {
	ready := pod.DeletionTimestamp == nil && store.Holds(&pod.Status, corev1.PodReady)
	return len(service.Spec.Selector) > 0 && (ready || service.Spec.PublishNotReadyAddresses) &&
		labels.ValidatedSetSelector(service.Spec.Selector).Matches(labels.Set(pod.Labels))
}

func (k *Kubelet) behind(service *corev1.Service) (behind []*worker) {
	for _, pod := range store.All[*corev1.Pod](k.Store, service.Namespace) {
		if w := k.workers[pod.UID]; w != nil && w.ip != "" && serves(service, pod) {
			behind = append(behind, w)
		}
	}
	return behind
}

// balance picks an endpoint at random, as kube-proxy does.
func (k *Kubelet) balance(service *corev1.Service, host string, port int) (*worker, int, error) {
	behind, headless := k.behind(service), service.Spec.ClusterIP == corev1.ClusterIPNone
	mapped := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return int(p.Port) == port })
	switch {
	case headless && len(behind) == 0:
		return nil, 0, noSuchHost(host)
	case len(behind) == 0 || !headless && mapped < 0:
		return nil, 0, errRefused
	}
	w := behind[k.proxy.IntN(len(behind))]
	if !headless {
		port = portNumber(service.Spec.Ports[mapped].TargetPort, w.pod.Spec.Containers...)
	}
	return w, port, nil
}

// accept prefers a modelled process, since a plain one claims every port.
func (w *worker) accept(port int) (Endpoint, error) {
	if w.down() {
		return Endpoint{}, engines.ErrNoAnswer
	}
	var found *run
	modelled := false
	for _, c := range w.containers {
		if c.run == nil {
			continue
		}
		_, plain := c.run.process.(plainProcess)
		if !plain && !modelled {
			found, modelled = nil, true
		}
		if found == nil && plain != modelled && c.run.process.Listens(port) {
			found = c.run
		}
	}
	if found == nil {
		return Endpoint{}, errRefused
	}
	if w.suffers(NoAnswer) {
		return Endpoint{}, engines.ErrNoAnswer
	}
	return Endpoint{Process: found.process, Pod: w.pod.Name, Port: port, run: found}, nil
}

// Outside reports whether a name that a client in the namespace uses is not the cluster's.
func Outside(name, namespace string) bool {
	name = strings.TrimSuffix(name, ".")
	return strings.Contains(name, ".") && !strings.HasPrefix(name, "127.") &&
		!slices.ContainsFunc([]string{".svc", ".cluster.local", "." + namespace}, func(end string) bool { return strings.HasSuffix(name, end) })
}
