package store

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func admitPod(pod, old *corev1.Pod) field.ErrorList {
	if old != nil && Equal(&pod.Spec, &old.Spec) {
		return nil
	}
	defaultPod(&pod.Spec)
	if old != nil {
		return validatePodUpdate(pod, old)
	}
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending, QOSClass: qosClass(&pod.Spec)}
	return validatePod(&pod.Spec)
}

// defaultPod follows the core/v1 defaults, and the Priority and
// DefaultTolerationSeconds admission plugins.
func defaultPod(spec *corev1.PodSpec) {
	fill(&spec.RestartPolicy, corev1.RestartPolicyAlways)
	fill(&spec.DNSPolicy, corev1.DNSClusterFirst)
	fill(&spec.SchedulerName, corev1.DefaultSchedulerName)
	fillPointer(&spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	fillPointer(&spec.SecurityContext, corev1.PodSecurityContext{})
	fillPointer(&spec.EnableServiceLinks, true)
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
	for _, c := range containers(spec) {
		defaultContainer(c)
	}
}

func defaultContainer(c *corev1.Container) {
	if image := c.Image[strings.LastIndexByte(c.Image, '/')+1:]; !strings.Contains(image, ":") || strings.HasSuffix(image, ":latest") {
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
	for name, limit := range c.Resources.Limits {
		if _, ok := c.Resources.Requests[name]; !ok {
			if c.Resources.Requests == nil {
				c.Resources.Requests = corev1.ResourceList{}
			}
			c.Resources.Requests[name] = limit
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
		if probe.HTTPGet != nil {
			fill(&probe.HTTPGet.Path, "/")
			fill(&probe.HTTPGet.Scheme, corev1.URISchemeHTTP)
		}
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

func validatePod(spec *corev1.PodSpec) (errs field.ErrorList) {
	if len(spec.Containers) == 0 {
		errs = append(errs, field.Required(specPath.Child("containers"), ""))
	}
	all := containers(spec)
	for i, c := range all {
		path := specPath.Child("containers").Index(i - len(spec.InitContainers))
		if i < len(spec.InitContainers) {
			path = specPath.Child("initContainers").Index(i)
		}
		if c.Name == "" {
			errs = append(errs, field.Required(path.Child("name"), ""))
		} else if slices.ContainsFunc(all[:i], func(earlier *corev1.Container) bool { return earlier.Name == c.Name }) {
			errs = append(errs, field.Duplicate(path.Child("name"), c.Name))
		}
		if c.Image == "" {
			errs = append(errs, field.Required(path.Child("image"), ""))
		}
		for j, mount := range c.VolumeMounts {
			if !slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name }) {
				errs = append(errs, field.NotFound(path.Child("volumeMounts").Index(j).Child("name"), mount.Name))
			}
		}
		for _, name := range [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			request := c.Resources.Requests[name]
			if limit, ok := c.Resources.Limits[name]; ok && request.Cmp(limit) > 0 {
				errs = append(errs, field.Invalid(path.Child("resources", "requests"), request.String(),
					"must be less than or equal to "+string(name)+" limit of "+limit.String()))
			}
		}
	}
	return errs
}

// validatePodUpdate undoes the changes that are allowed, and sees whether any is left.
func validatePodUpdate(pod, old *corev1.Pod) field.ErrorList {
	rest := pod.Spec.DeepCopy()
	rest.ActiveDeadlineSeconds, rest.SchedulingGates = old.Spec.ActiveDeadlineSeconds, old.Spec.SchedulingGates
	if len(rest.Tolerations) >= len(old.Spec.Tolerations) {
		rest.Tolerations = old.Spec.Tolerations
	}
	if now, before := containers(rest), containers(&old.Spec); len(now) == len(before) {
		for i := range now {
			now[i].Image = before[i].Image
		}
	}
	if Equal(rest, &old.Spec) {
		return nil
	}
	return field.ErrorList{field.Forbidden(specPath, "pod updates may not change fields other than "+
		"`spec.containers[*].image`,`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,"+
		"`spec.tolerations` (only additions to existing tolerations),"+
		"`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)")}
}
