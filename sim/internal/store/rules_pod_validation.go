package store

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// complain turns what one of apimachinery's checks says of a value into errors.
func complain[T any](path *field.Path, value T, check func(T) []string) (errs field.ErrorList) {
	for _, message := range check(value) {
		errs = append(errs, field.Invalid(path, value, message))
	}
	return errs
}

// validateName checks a name that must be given, be well formed, and not be taken. It then takes it.
func validateName(path *field.Path, name string, check func(string) []string, taken sets.Set[string]) field.ErrorList {
	if name == "" {
		return field.ErrorList{field.Required(path, "")}
	}
	errs := complain(path, name, check)
	if taken.Has(name) {
		return append(errs, field.Duplicate(path, name))
	}
	if len(errs) == 0 {
		taken.Insert(name)
	}
	return errs
}

// validatePod has those rules of ValidatePodSpec that operators are likely to break.
func validatePod(spec *corev1.PodSpec, path *field.Path) (errs field.ErrorList) {
	volumes, names := sets.New[string](), sets.New[string]()
	for i := range spec.Volumes {
		errs = append(errs, validateName(path.Child("volumes").Index(i).Child("name"), spec.Volumes[i].Name, validation.IsDNS1123Label, volumes)...)
	}
	if len(spec.Containers) == 0 {
		errs = append(errs, field.Required(path.Child("containers"), ""))
	}
	for i := range spec.Containers {
		errs = append(errs, validateContainer(&spec.Containers[i], path.Child("containers").Index(i), names, volumes)...)
	}
	for i := range spec.InitContainers {
		errs = append(errs, validateContainer(&spec.InitContainers[i], path.Child("initContainers").Index(i), names, volumes)...)
	}
	if spec.Hostname != "" {
		errs = append(errs, complain(path.Child("hostname"), spec.Hostname, validation.IsDNS1123Label)...)
	}
	return errs
}

func validateContainer(c *corev1.Container, path *field.Path, names, volumes sets.Set[string]) field.ErrorList {
	errs := append(validateName(path.Child("name"), c.Name, validation.IsDNS1123Label, names),
		oneOf(path.Child("imagePullPolicy"), c.ImagePullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)...)
	if c.Image == "" {
		errs = append(errs, field.Required(path.Child("image"), ""))
	}
	for i, env := range c.Env {
		if env.ValueFrom != nil && env.Value != "" {
			errs = append(errs, field.Invalid(path.Child("env").Index(i).Child("valueFrom"), "", "may not be specified when `value` is not empty"))
		}
	}
	ports := sets.New[string]()
	for i, port := range c.Ports {
		at := path.Child("ports").Index(i)
		if errs = append(errs, complain(at.Child("containerPort"), int(port.ContainerPort), validation.IsValidPortNum)...); port.Name != "" {
			errs = append(errs, validateName(at.Child("name"), port.Name, validation.IsValidPortName, ports)...)
		}
	}
	for i, mount := range c.VolumeMounts {
		if !volumes.Has(mount.Name) {
			errs = append(errs, field.NotFound(path.Child("volumeMounts").Index(i).Child("name"), mount.Name))
		}
	}
	for _, name := range [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		request := c.Resources.Requests[name]
		if limit, ok := c.Resources.Limits[name]; ok && request.Cmp(limit) > 0 {
			errs = append(errs, field.Invalid(path.Child("resources", "requests"), request.String(),
				"must be less than or equal to "+string(name)+" limit of "+limit.String()))
		}
	}
	return slices.Concat(errs, validateProbe(c.StartupProbe, path, "startupProbe"),
		validateProbe(c.ReadinessProbe, path, "readinessProbe"), validateProbe(c.LivenessProbe, path, "livenessProbe"))
}

func validateProbe(probe *corev1.Probe, container *field.Path, name string) (errs field.ErrorList) {
	if probe == nil {
		return nil
	}
	if probe.ProbeHandler == (corev1.ProbeHandler{}) {
		errs = append(errs, field.Required(container.Child(name), "must specify a handler type"))
	}
	if probe.SuccessThreshold != 1 && name != "readinessProbe" {
		errs = append(errs, field.Invalid(container.Child(name, "successThreshold"), probe.SuccessThreshold, "must be 1"))
	}
	return errs
}

// validatePodUpdate undoes the changes that are allowed, and sees whether any is left.
func validatePodUpdate(spec, old *corev1.PodSpec) (errs field.ErrorList) {
	const fixed = "pod updates may not add or remove containers"
	deadline := specPath.Child("activeDeadlineSeconds")
	switch now, before := spec.ActiveDeadlineSeconds, old.ActiveDeadlineSeconds; {
	case len(spec.Containers) != len(old.Containers):
		return field.ErrorList{field.Forbidden(specPath.Child("containers"), fixed)}
	case len(spec.InitContainers) != len(old.InitContainers):
		return field.ErrorList{field.Forbidden(specPath.Child("initContainers"), fixed)}
	case before == nil:
	case now == nil:
		errs = append(errs, field.Invalid(deadline, now, "must not update from a positive integer to nil value"))
	case *now > *before:
		return field.ErrorList{field.Invalid(deadline, *now, "must be less than or equal to previous value")}
	}
	if slices.ContainsFunc(old.Tolerations, func(was corev1.Toleration) bool {
		return !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool { return t.MatchToleration(&was) })
	}) {
		errs = append(errs, field.Forbidden(specPath.Child("tolerations"), "existing toleration can not be modified except its tolerationSeconds"))
	}
	rest, before := spec.DeepCopy(), containers(old)
	rest.ActiveDeadlineSeconds, rest.SchedulingGates, rest.Tolerations = old.ActiveDeadlineSeconds, old.SchedulingGates, old.Tolerations
	for i, c := range containers(rest) {
		c.Image = before[i].Image
	}
	if Equal(rest, old) {
		return errs
	}
	return append(errs, field.Forbidden(specPath, "pod updates may not change fields other than "+
		"`spec.containers[*].image`,`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,"+
		"`spec.tolerations` (only additions to existing tolerations),"+
		"`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)"))
}
