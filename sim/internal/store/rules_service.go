package store

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (s *Store) admitService(service, old *corev1.Service) field.ErrorList {
	spec := &service.Spec
	fill(&spec.Type, corev1.ServiceTypeClusterIP)
	fill(&spec.SessionAffinity, corev1.ServiceAffinityNone)
	for i := range spec.Ports {
		fill(&spec.Ports[i].Protocol, corev1.ProtocolTCP)
		fill(&spec.Ports[i].TargetPort, intstr.FromInt32(spec.Ports[i].Port))
	}
	if spec.Type == corev1.ServiceTypeExternalName {
		return nil
	}
	fillPointer(&spec.InternalTrafficPolicy, corev1.ServiceInternalTrafficPolicyCluster)
	fillPointer(&spec.IPFamilyPolicy, corev1.IPFamilyPolicySingleStack)
	spec.IPFamilies = []corev1.IPFamily{corev1.IPv4Protocol}
	if old != nil {
		fill(&spec.ClusterIP, old.Spec.ClusterIP)
	}
	if spec.ClusterIP == "" {
		// From the loopback range, so that a stray real dial stays on the machine.
		s.serviceIPs++
		spec.ClusterIP = netip.AddrFrom4([4]byte{127, 96, byte(s.serviceIPs >> 8), byte(s.serviceIPs)}).String()
	}
	spec.ClusterIPs = []string{spec.ClusterIP}
	switch {
	case old != nil && old.Spec.ClusterIP != "" && spec.ClusterIP != old.Spec.ClusterIP:
		return field.ErrorList{field.Invalid(specPath.Child("clusterIPs").Index(0), spec.ClusterIPs, "may not change once set")}
	case len(spec.Ports) == 0 && spec.ClusterIP != corev1.ClusterIPNone:
		return field.ErrorList{field.Required(specPath.Child("ports"), "")}
	}
	return nil
}
