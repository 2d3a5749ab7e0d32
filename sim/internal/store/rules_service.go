package store

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

func hasAddress(spec *corev1.ServiceSpec) bool { return spec.Type != corev1.ServiceTypeExternalName }

func hasNodePorts(spec *corev1.ServiceSpec) bool {
	return spec.Type == corev1.ServiceTypeNodePort || spec.Type == corev1.ServiceTypeLoadBalancer
}

func defaultService(spec *corev1.ServiceSpec) {
	fill(&spec.Type, corev1.ServiceTypeClusterIP)
	if fill(&spec.SessionAffinity, corev1.ServiceAffinityNone); spec.SessionAffinity == corev1.ServiceAffinityNone {
		spec.SessionAffinityConfig = nil
	} else {
		fillPointer(&spec.SessionAffinityConfig, corev1.SessionAffinityConfig{ClientIP: &corev1.ClientIPConfig{TimeoutSeconds: new(corev1.DefaultClientIPServiceAffinitySeconds)}})
	}
	for i := range spec.Ports {
		fill(&spec.Ports[i].Protocol, corev1.ProtocolTCP)
		fill(&spec.Ports[i].TargetPort, intstr.FromInt32(spec.Ports[i].Port))
	}
	if hasAddress(spec) {
		fillPointer(&spec.InternalTrafficPolicy, corev1.ServiceInternalTrafficPolicyCluster)
	}
	if hasNodePorts(spec) {
		fill(&spec.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster)
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer {
		fillPointer(&spec.AllocateLoadBalancerNodePorts, true)
	}
}

// admitService allocates addresses and node ports, as a cluster with IPv4 alone does.
func (s *Store) admitService(service, old *corev1.Service) field.ErrorList {
	spec := &service.Spec
	spec.Ports = slices.Clone(spec.Ports)
	if old != nil {
		carryOver(spec, &old.Spec)
	}
	if hasAddress(spec) {
		s.allocateAddress(spec)
	} else {
		spec.InternalTrafficPolicy = nil
	}
	if spec.ClusterIPs = nil; spec.ClusterIP != "" {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
	for i := range spec.Ports {
		if spec.Ports[i].NodePort == 0 && hasNodePorts(spec) && ptr.Deref(spec.AllocateLoadBalancerNodePorts, true) {
			spec.Ports[i].NodePort = 30000 + s.nodePorts%2768
			s.nodePorts++
		}
	}
	errs := append(validateServicePorts(spec), validateServiceType(spec)...)
	if old != nil && hasAddress(spec) && hasAddress(&old.Spec) && spec.ClusterIP != old.Spec.ClusterIP {
		errs = append(errs, field.Invalid(specPath.Child("clusterIPs").Index(0), spec.ClusterIPs, "may not change once set"))
	}
	return errs
}

func (s *Store) allocateAddress(spec *corev1.ServiceSpec) {
	// Nothing ties a headless Service without a selector to the cluster's family.
	if spec.ClusterIP == corev1.ClusterIPNone && len(spec.Selector) == 0 {
		fillPointer(&spec.IPFamilyPolicy, corev1.IPFamilyPolicyRequireDualStack)
	}
	fillPointer(&spec.IPFamilyPolicy, corev1.IPFamilyPolicySingleStack)
	if spec.IPFamilies = []corev1.IPFamily{corev1.IPv4Protocol}; *spec.IPFamilyPolicy == corev1.IPFamilyPolicyRequireDualStack {
		spec.IPFamilies = append(spec.IPFamilies, corev1.IPv6Protocol)
	}
	if spec.ClusterIP == "" {
		// From the loopback range, so that a stray real dial stays on the machine.
		s.serviceIPs++
		spec.ClusterIP = netip.AddrFrom4([4]byte{127, 96, byte(s.serviceIPs >> 8), byte(s.serviceIPs)}).String()
	}
}

// carryOver follows patchAllocatedValues and dropTypeDependentFields: an update
// keeps what was allocated without naming it, and loses what its new type has no use for.
func carryOver(spec, old *corev1.ServiceSpec) {
	if hasAddress(spec) {
		fill(&spec.ClusterIP, old.ClusterIP)
		fill(&spec.IPFamilyPolicy, old.IPFamilyPolicy)
	} else {
		drop(&spec.ClusterIP, old.ClusterIP)
		drop(&spec.IPFamilies, old.IPFamilies)
		drop(&spec.IPFamilyPolicy, old.IPFamilyPolicy)
	}
	if spec.Type != corev1.ServiceTypeLoadBalancer {
		drop(&spec.AllocateLoadBalancerNodePorts, old.AllocateLoadBalancerNodePorts)
	}
	if !hasNodePorts(spec) {
		drop(&spec.ExternalTrafficPolicy, old.ExternalTrafficPolicy)
	}
	for i := range spec.Ports {
		for _, was := range old.Ports {
			if port := &spec.Ports[i]; !hasNodePorts(spec) {
				drop(&port.NodePort, was.NodePort)
			} else if port.Name == was.Name {
				fill(&port.NodePort, was.NodePort)
			}
		}
	}
}

// drop clears a field that the update left as it was.
func drop[T any](field *T, was T) {
	if Equal(*field, was) {
		*field = *new(T)
	}
}

func validateServicePorts(spec *corev1.ServiceSpec) (errs field.ErrorList) {
	if len(spec.Ports) == 0 && hasAddress(spec) && spec.ClusterIP != corev1.ClusterIPNone {
		return field.ErrorList{field.Required(specPath.Child("ports"), "")}
	}
	names := sets.New[string]()
	for i, port := range spec.Ports {
		path := specPath.Child("ports").Index(i)
		if errs = append(errs, complain(path.Child("port"), int(port.Port), validation.IsValidPortNum)...); port.Name != "" || len(spec.Ports) > 1 {
			errs = append(errs, validateName(path.Child("name"), port.Name, validation.IsDNS1123Label, names)...)
		}
		if port.TargetPort.Type == intstr.Int {
			errs = append(errs, complain(path.Child("targetPort"), port.TargetPort.IntValue(), validation.IsValidPortNum)...)
		}
	}
	return errs
}

func validateServiceType(spec *corev1.ServiceSpec) (errs field.ErrorList) {
	if hasNodePorts(spec) && spec.ClusterIP == corev1.ClusterIPNone {
		errs = append(errs, field.Invalid(specPath.Child("clusterIPs").Index(0), spec.ClusterIP, "may not be set to 'None' for "+string(spec.Type)+" services"))
	}
	if len(spec.IPFamilies) > 1 && (spec.ClusterIP != corev1.ClusterIPNone || len(spec.Selector) > 0) {
		errs = append(errs, field.Invalid(specPath.Child("ipFamilyPolicy"), spec.IPFamilyPolicy, "this cluster is not configured for dual-stack services"),
			field.Invalid(specPath.Child("ipFamilies").Index(1), spec.IPFamilies[1], "not configured on this cluster"))
	}
	if !hasAddress(spec) && spec.ClusterIP != "" {
		errs = append(errs, field.Forbidden(specPath.Child("clusterIPs"), "may not be set for ExternalName services"))
	}
	if !hasAddress(spec) && spec.ExternalName == "" {
		errs = append(errs, field.Required(specPath.Child("externalName"), ""))
	}
	return errs
}
