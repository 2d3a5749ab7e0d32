package store

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// admitPod includes the Priority and DefaultTolerationSeconds admission plugins.
func admitPod(pod, old *corev1.Pod) field.ErrorList {
	spec := &pod.Spec
	if old != nil && Equal(spec, &old.Spec) {
		return nil
	}
	fillPointer(&spec.Priority, 0)
	fillPointer(&spec.PreemptionPolicy, corev1.PreemptLowerPriority)
	for _, key := range [...]string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		if !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool {
			return (t.Key == key || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
		}) {
			spec.Tolerations = append(spec.Tolerations, corev1.Toleration{
				Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300)),
			})
		}
	}
	if old != nil {
		return append(validatePod(spec, specPath), validatePodUpdate(spec, &old.Spec)...)
	}
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending, QOSClass: qosClass(spec)}
	return validatePod(spec, specPath)
}

// defaultPod includes the defaults that templates do not get.
func defaultPod(pod *corev1.Pod) {
	defaultPodSpec(&pod.Spec)
	fillPointer(&pod.Spec.EnableServiceLinks, true)
	for _, c := range containers(&pod.Spec) {
		for name, limit := range c.Resources.Limits {
			if _, ok := c.Resources.Requests[name]; !ok {
				if c.Resources.Requests == nil {
					c.Resources.Requests = corev1.ResourceList{}
				}
				c.Resources.Requests[name] = limit
			}
		}
	}
	// Of a pod's address and its addresses, the first has the last word.
	if status := &pod.Status; status.PodIP != "" && (len(status.PodIPs) == 0 || status.PodIPs[0].IP != status.PodIP) {
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	} else if len(status.PodIPs) > 0 {
		status.PodIP = status.PodIPs[0].IP
	}
}

func defaultPodSpec(spec *corev1.PodSpec) {
	fill(&spec.RestartPolicy, corev1.RestartPolicyAlways)
	fill(&spec.DNSPolicy, corev1.DNSClusterFirst)
	fill(&spec.SchedulerName, corev1.DefaultSchedulerName)
	fillPointer(&spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	fillPointer(&spec.SecurityContext, corev1.PodSecurityContext{})
	fill(&spec.ServiceAccountName, spec.DeprecatedServiceAccount)
	spec.DeprecatedServiceAccount = spec.ServiceAccountName
	for _, c := range containers(spec) {
		defaultContainer(c)
	}
	for i := range spec.Volumes {
		defaultVolume(&spec.Volumes[i].VolumeSource)
	}
}

func defaultVolume(v *corev1.VolumeSource) {
	const mode = 0o644
	switch {
	case *v == corev1.VolumeSource{}:
		v.EmptyDir = new(corev1.EmptyDirVolumeSource)
	case v.Secret != nil:
		fillPointer(&v.Secret.DefaultMode, mode)
	case v.ConfigMap != nil:
		fillPointer(&v.ConfigMap.DefaultMode, mode)
	case v.Projected != nil:
		fillPointer(&v.Projected.DefaultMode, mode)
	case v.HostPath != nil:
		fillPointer(&v.HostPath.Type, corev1.HostPathUnset)
	case v.DownwardAPI != nil:
		fillPointer(&v.DownwardAPI.DefaultMode, mode)
		for _, item := range v.DownwardAPI.Items {
			if item.FieldRef != nil {
				fill(&item.FieldRef.APIVersion, "v1")
			}
		}
	}
}

func defaultContainer(c *corev1.Container) {
	if image := c.Image[strings.LastIndexByte(c.Image, '/')+1:]; image != "" && !strings.Contains(image, ":") || strings.HasSuffix(image, ":latest") {
		fill(&c.ImagePullPolicy, corev1.PullAlways)
	}
	fill(&c.ImagePullPolicy, corev1.PullIfNotPresent)
	fill(&c.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	fill(&c.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	for i := range c.Ports {
		fill(&c.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	for _, env := range c.Env {
		if env.ValueFrom != nil && env.ValueFrom.FieldRef != nil {
			fill(&env.ValueFrom.FieldRef.APIVersion, "v1")
		}
	}
	for _, probe := range [...]*corev1.Probe{c.StartupProbe, c.ReadinessProbe, c.LivenessProbe} {
		if probe == nil {
			continue
		}
		fill(&probe.TimeoutSeconds, 1)
		fill(&probe.PeriodSeconds, 10)
		fill(&probe.SuccessThreshold, 1)
		fill(&probe.FailureThreshold, 3)
		defaultGet(probe.HTTPGet)
	}
	if c.Lifecycle != nil {
		for _, hook := range [...]*corev1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
			if hook != nil {
				defaultGet(hook.HTTPGet)
			}
		}
	}
}

func defaultGet(get *corev1.HTTPGetAction) {
	if get != nil {
		fill(&get.Path, "/")
		fill(&get.Scheme, corev1.URISchemeHTTP)
	}
}

// containers returns the init containers and then the others.
func containers(spec *corev1.PodSpec) []*corev1.Container {
	all := make([]*corev1.Container, 0, len(spec.InitContainers)+len(spec.Containers))
	for _, list := range [...][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

func qosClass(spec *corev1.PodSpec) corev1.PodQOSClass {
	some, guaranteed := false, true
	for _, c := range containers(spec) {
		for _, name := range [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			request, limit := c.Resources.Requests[name], c.Resources.Limits[name]
			some = some || !request.IsZero() || !limit.IsZero()
			guaranteed = guaranteed && !limit.IsZero() && request.Cmp(limit) == 0
		}
	}
	switch {
	case !some:
		return corev1.PodQOSBestEffort
	case guaranteed:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
}
