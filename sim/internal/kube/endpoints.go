package kube

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

const endpointsController = "endpoint-controller"

//nolint:staticcheck // Deprecated, and still what many operators read.
type (
	endpoints = corev1.Endpoints
	subset    = corev1.EndpointSubset
)

// followServices syncs every Service now, and again soon after a change to it,
// to a pod that it selects, or to an object that written says was made for it.
func followServices(c *Cluster, controller string, written func(client.Object) (service string), sync func(client.ObjectKey, *corev1.Service)) {
	actor := c.Loop.Actor(controller)
	todo := newWorklist(actor, func(key client.ObjectKey) { sync(key, store.Find[*corev1.Service](c.Store, key.Namespace, key.Name)) })
	for _, service := range store.All[*corev1.Service](c.Store, "") {
		todo.work(client.ObjectKeyFromObject(service))
	}
	c.Store.Subscribe(func(change store.Change) {
		wake := func(service string) {
			todo.add(client.ObjectKey{Namespace: change.Object().GetNamespace(), Name: service}, 20*time.Millisecond)
		}
		switch obj := change.Object().(type) {
		case *corev1.Service:
			wake(obj.Name)
		case *corev1.Pod:
			for _, service := range store.All[*corev1.Service](c.Store, obj.Namespace) {
				if selects(service, obj) || change.Old != nil && selects(service, change.Old) {
					wake(service.Name)
				}
			}
		default:
			if service := written(obj); service != "" {
				wake(service)
			}
		}
	})
}

// managed is false for a Service whose endpoints are its user's to write.
func managed(service *corev1.Service) bool {
	return len(service.Spec.Selector) > 0 && service.Spec.Type != corev1.ServiceTypeExternalName
}

func selects(service *corev1.Service, pod client.Object) bool {
	return managed(service) && labels.ValidatedSetSelector(service.Spec.Selector).Matches(labels.Set(pod.GetLabels()))
}

// A backendGroup is the pods of a Service on which its ports have the same numbers.
type backendGroup struct {
	ports []corev1.EndpointPort
	pods  []*corev1.Pod
}

// backends follows upstream's ShouldPodBeInEndpoints: a pod counts from when it has an address until it has finished.
func backends(s *store.Store, service *corev1.Service) (groups []backendGroup) {
	for _, pod := range store.All[*corev1.Pod](s, service.Namespace) {
		if !selects(service, pod) || pod.Status.PodIP == "" || store.Finished(pod) {
			continue
		}
		ports := portsOn(service, pod)
		i := slices.IndexFunc(groups, func(g backendGroup) bool { return store.Equal(g.ports, ports) })
		if i < 0 {
			i, groups = len(groups), append(groups, backendGroup{ports: ports})
		}
		groups[i].pods = append(groups[i].pods, pod)
	}
	return groups
}

// portsOn follows FindPort, and leaves out a named port that the pod lacks.
func portsOn(service *corev1.Service, pod *corev1.Pod) (ports []corev1.EndpointPort) {
	for _, port := range service.Spec.Ports {
		number := port.TargetPort.IntVal
		for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
			for _, own := range container.Ports {
				if number == 0 && port.TargetPort == intstr.FromString(own.Name) && cmp.Or(own.Protocol, corev1.ProtocolTCP) == port.Protocol {
					number = own.ContainerPort
				}
			}
		}
		if number != 0 {
			ports = append(ports, corev1.EndpointPort{Name: port.Name, Port: number, Protocol: port.Protocol, AppProtocol: port.AppProtocol})
		}
	}
	return ports
}

// hostnameIn follows ShouldSetHostname.
func hostnameIn(service *corev1.Service, pod *corev1.Pod) string {
	if pod.Spec.Subdomain != service.Name {
		return ""
	}
	return pod.Spec.Hostname
}

func referenceTo(pod *corev1.Pod) *corev1.ObjectReference {
	return &corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
}

// labelsFrom returns a Service's labels with the controller's own, and marks a headless one.
func labelsFrom(service *corev1.Service, own map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, service.Labels)
	maps.Copy(all, own)
	if service.Spec.ClusterIP == corev1.ClusterIPNone {
		all[corev1.IsHeadlessService] = ""
	}
	return all
}

func startEndpoints(c *Cluster) {
	const managedBy = "endpoints.kubernetes.io/managed-by"
	written := func(obj client.Object) string {
		if _, ok := obj.(*endpoints); ok {
			return obj.GetName()
		}
		return ""
	}
	hadService := map[client.ObjectKey]bool{}
	followServices(c, endpointsController, written, func(key client.ObjectKey, service *corev1.Service) {
		current := store.Find[*endpoints](c.Store, key.Namespace, key.Name)
		// They have no owner: the controller deletes them with their Service, whoever wrote them.
		if service == nil && current != nil && hadService[key] {
			store.Remove(c.Store, current, metav1.DeleteOptions{})
		}
		if hadService[key] = service != nil; service == nil || !managed(service) {
			return
		}
		fill := func(e *endpoints) {
			e.Labels, e.Subsets = labelsFrom(service, map[string]string{managedBy: endpointsController}), subsets(c.Store, service)
		}
		if current != nil {
			store.Edit(c.Store, current, fill)
			return
		}
		created := &endpoints{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
		fill(created)
		_ = store.TryAdd(c.Store, created) // refused while the namespace is being deleted
	})
}

// subsets leaves out a terminating pod, unless the Service publishes unready addresses: then every pod counts as ready.
func subsets(s *store.Store, service *corev1.Service) (all []subset) {
	for _, group := range backends(s, service) {
		one := subset{Ports: group.ports}
		for _, pod := range group.pods {
			address := corev1.EndpointAddress{IP: pod.Status.PodIP, Hostname: hostnameIn(service, pod), NodeName: new(pod.Spec.NodeName), TargetRef: referenceTo(pod)}
			if service.Spec.PublishNotReadyAddresses || healthy(pod) {
				one.Addresses = append(one.Addresses, address)
			} else if pod.DeletionTimestamp == nil {
				one.NotReadyAddresses = append(one.NotReadyAddresses, address)
			}
		}
		if len(one.Addresses)+len(one.NotReadyAddresses) > 0 && (len(one.Ports) > 0 || len(service.Spec.Ports) == 0) {
			all = append(all, one)
		}
	}
	return all
}
