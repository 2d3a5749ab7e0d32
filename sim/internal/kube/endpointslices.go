package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

const (
	sliceController = "endpointslice-controller"
	sliceManager    = "endpointslice-controller.k8s.io"
)

func startEndpointSlices(c *Cluster) {
	followServices(c, sliceController, serviceOfSlice, func(_ client.ObjectKey, service *corev1.Service) {
		if service != nil && service.DeletionTimestamp == nil { // otherwise the garbage collector takes them
			syncSlices(c.Store, service)
		}
	})
}

func serviceOfSlice(obj client.Object) string {
	if _, ok := obj.(*discoveryv1.EndpointSlice); !ok || obj.GetLabels()[discoveryv1.LabelManagedBy] != sliceManager {
		return ""
	}
	return obj.GetLabels()[discoveryv1.LabelServiceName]
}

// syncSlices keeps one slice for each set of port numbers, or an empty placeholder if no pod is selected.
func syncSlices(s *store.Store, service *corev1.Service) {
	spare := slices.DeleteFunc(store.All[*discoveryv1.EndpointSlice](s, service.Namespace), func(slice *discoveryv1.EndpointSlice) bool {
		return serviceOfSlice(slice) != service.Name || !metav1.IsControlledBy(slice, service) || slice.DeletionTimestamp != nil
	})
	groups := backends(s, service)
	if len(groups) == 0 && managed(service) {
		groups = []backendGroup{{}}
	}
	for _, group := range groups {
		want := newSlice(s, service, group)
		i := slices.IndexFunc(spare, func(slice *discoveryv1.EndpointSlice) bool { return store.Equal(slice.Ports, want.Ports) })
		if i < 0 && len(groups) == 1 && len(spare) > 0 {
			i = 0 // upstream too turns a deletion and a creation into an update
		}
		if i < 0 {
			_ = store.TryAdd(s, want) // refused while the namespace is being deleted
			continue
		}
		store.Edit(s, spare[i], func(slice *discoveryv1.EndpointSlice) {
			slice.Labels, slice.Ports, slice.Endpoints = want.Labels, want.Ports, want.Endpoints
		})
		spare = slices.Delete(spare, i, i+1)
	}
	for _, slice := range spare {
		store.Remove(s, slice, metav1.DeleteOptions{})
	}
}

func newSlice(s *store.Store, service *corev1.Service, group backendGroup) *discoveryv1.EndpointSlice {
	slice := &discoveryv1.EndpointSlice{AddressType: discoveryv1.AddressTypeIPv4, ObjectMeta: metav1.ObjectMeta{
		Namespace:       service.Namespace,
		GenerateName:    service.Name + "-",
		Labels:          labelsFrom(service, map[string]string{discoveryv1.LabelServiceName: service.Name, discoveryv1.LabelManagedBy: sliceManager}),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(service, corev1.SchemeGroupVersion.WithKind("Service"))},
	}}
	for _, port := range group.ports {
		slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{Name: &port.Name, Port: &port.Port, Protocol: &port.Protocol, AppProtocol: port.AppProtocol})
	}
	for _, pod := range group.pods {
		slice.Endpoints = append(slice.Endpoints, endpointOf(s, service, pod))
	}
	return slice
}

// endpointOf follows podToEndpoint: a terminating pod stays listed, and may still be serving.
func endpointOf(s *store.Store, service *corev1.Service, pod *corev1.Pod) discoveryv1.Endpoint {
	endpoint := discoveryv1.Endpoint{
		Addresses: []string{pod.Status.PodIP},
		NodeName:  new(pod.Spec.NodeName),
		TargetRef: referenceTo(pod),
		Conditions: discoveryv1.EndpointConditions{
			Ready:       new(service.Spec.PublishNotReadyAddresses || healthy(pod)),
			Serving:     new(store.Holds(&pod.Status, corev1.PodReady)),
			Terminating: new(pod.DeletionTimestamp != nil),
		},
	}
	if hostname := hostnameIn(service, pod); hostname != "" {
		endpoint.Hostname = &hostname
	}
	if node := store.Find[*corev1.Node](s, "", pod.Spec.NodeName); node != nil && node.Labels[corev1.LabelTopologyZone] != "" {
		endpoint.Zone = new(node.Labels[corev1.LabelTopologyZone])
	}
	return endpoint
}
