package model

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
)

// MaxReplicas is the most instances that a component may have.
const MaxReplicas = 10000

const (
	maxComponents = 128 // as in KubeBlocks
	maxVolumes    = 32  // of a component
	maxErrors     = 10  // that one refusal lists
)

// Validate reports what is wrong with c whatever its engine.
func (c *Cluster) Validate() error {
	errs := invalid(field.NewPath("metadata", "name"), c.Name, validation.IsDNS1035Label(c.Name))
	if c.Namespace != "" {
		errs = append(errs, invalid(field.NewPath("metadata", "namespace"), c.Namespace, validation.IsDNS1123Label(c.Namespace))...)
	}
	spec := field.NewPath("spec")
	if policies := []TerminationPolicy{DoNotTerminate, Halt, Delete, WipeOut}; !slices.Contains(policies, c.Spec.TerminationPolicy) {
		errs = append(errs, field.NotSupported(spec.Child("terminationPolicy"), c.Spec.TerminationPolicy, policies))
	}
	if len(c.Spec.Components) == 0 {
		errs = append(errs, field.Required(spec.Child("components"), "list at least one component"))
	}
	if n := len(c.Spec.Components); n > maxComponents {
		return field.TooMany(spec.Child("components"), n, maxComponents)
	}
	for i := range c.Spec.Components {
		errs = append(errs, c.validateComponent(spec.Child("components").Index(i), &c.Spec.Components[i])...)
	}
	return firstErrors(errs)
}

func firstErrors(errs field.ErrorList) error { return errs[:min(len(errs), maxErrors)].ToAggregate() }

func (c *Cluster) validateComponent(path *field.Path, comp *ComponentSpec) field.ErrorList {
	errs := invalid(path.Child("name"), comp.Name, validation.IsDNS1035Label(comp.Name))
	if c.Spec.Component(comp.Name) != comp {
		errs = append(errs, field.Duplicate(path.Child("name"), comp.Name))
	}
	if service := c.Name + "-" + comp.Name + "-headless"; len(service) > validation.DNS1035LabelMaxLength {
		errs = append(errs, field.Invalid(path.Child("name"), comp.Name, "shorten it or the cluster's name: Service "+service+" would be over 63 characters"))
	}
	errs = append(errs, within(path.Child("replicas"), comp.Replicas, 1)...)
	if n := len(comp.Volumes); n > maxVolumes {
		return append(errs, field.TooMany(path.Child("volumes"), n, maxVolumes))
	}
	for i, v := range comp.Volumes {
		at := path.Child("volumes").Index(i)
		errs = append(errs, invalid(at.Child("name"), v.Name, validation.IsDNS1123Label(v.Name))...)
		if slices.ContainsFunc(comp.Volumes[:i], func(earlier VolumeSpec) bool { return earlier.Name == v.Name }) {
			errs = append(errs, field.Duplicate(at.Child("name"), v.Name))
		}
		if v.StorageClass != "" {
			errs = append(errs, invalid(at.Child("storageClass"), v.StorageClass, validation.IsDNS1123Subdomain(v.StorageClass))...)
		}
		if v.Size.Sign() <= 0 {
			errs = append(errs, field.Invalid(at.Child("size"), v.Size.String(), "must be greater than zero"))
		}
	}
	for i, env := range comp.Env {
		errs = append(errs, validateEnv(path.Child("env").Index(i), env)...)
	}
	for i, service := range comp.Services {
		at := path.Child("services").Index(i)
		errs = append(errs, invalid(at.Child("name"), service.Name, validation.IsDNS1035Label(c.ServiceName(comp.Name, service.Name)))...)
		if service.Name == "headless" || c.Spec.Component(comp.Name+"-"+strings.TrimSuffix(service.Name, "-headless")) != nil ||
			slices.ContainsFunc(comp.Services[:i], func(earlier ServiceSpec) bool { return earlier.Name == service.Name }) {
			errs = append(errs, field.Duplicate(at.Child("name"), service.Name))
		}
		errs = append(errs, service.validate(at)...)
	}
	if comp.Version != "" {
		errs = append(errs, validateVersion(path.Child("version"), comp.Version)...)
	}
	return slices.Concat(errs, validatePlacement(path, comp), validateResources(path.Child("resources"), comp.Resources), validateParameters(path.Child("parameters"), comp.Parameters))
}

func (s ServiceSpec) validate(path *field.Path) field.ErrorList {
	errs := slices.Concat(
		invalid(path.Child("name"), s.Name, validation.IsDNS1123Label(s.Name)),
		invalid(path.Child("role"), s.Role, validation.IsValidLabelValue(s.Role)),
		apivalidation.ValidateAnnotations(s.Annotations, path.Child("annotations")))
	if types := []corev1.ServiceType{corev1.ServiceTypeClusterIP, corev1.ServiceTypeNodePort, corev1.ServiceTypeLoadBalancer}; s.Type != "" && !slices.Contains(types, s.Type) {
		errs = append(errs, field.NotSupported(path.Child("type"), s.Type, types))
	}
	return errs
}

func validateVersion(path *field.Path, text string) field.ErrorList {
	if _, err := version.ParseGeneric(text); err != nil || len(validation.IsValidLabelValue(text)) > 0 {
		return field.ErrorList{field.Invalid(path, text, "must be a version such as 3.3.0")}
	}
	return nil
}

// Configuration files have no common way to quote, and some are read by a shell, so nothing that needs it is let in.
var parameterName, parameterValue = regexp.MustCompile(`^[a-z][\w.-]*$`), regexp.MustCompile(`^[\w.,:/=%@+* -]*$`)

func validateParameters(path *field.Path, parameters map[string]string) (errs field.ErrorList) {
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		if !parameterName.MatchString(name) {
			errs = append(errs, field.Invalid(path, name, "a name must begin with a lower-case letter, and have only letters, digits and _.-"))
		} else if value := parameters[name]; !parameterValue.MatchString(value) || value != strings.TrimSpace(value) {
			errs = append(errs, field.Invalid(path.Key(name), value, "may have only letters, digits, inner spaces and _.,:/=%@+*-"))
		}
	}
	return errs
}

func validateResources(path *field.Path, r corev1.ResourceRequirements) (errs field.ErrorList) {
	for _, name := range slices.Sorted(maps.Keys(r.Requests)) {
		request := r.Requests[name]
		if request.Sign() < 0 {
			errs = append(errs, field.Invalid(path.Child("requests", string(name)), request.String(), "must not be negative"))
		}
		if limit, ok := r.Limits[name]; ok && request.Cmp(limit) > 0 {
			errs = append(errs, field.Invalid(path.Child("requests", string(name)), request.String(), "must not exceed the limit of "+limit.String()))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Limits)) {
		if limit := r.Limits[name]; limit.Sign() < 0 {
			errs = append(errs, field.Invalid(path.Child("limits", string(name)), limit.String(), "must not be negative"))
		}
	}
	return errs
}

func within(path *field.Path, n, least int32) field.ErrorList {
	if n < least || n > MaxReplicas {
		return field.ErrorList{field.Invalid(path, n, fmt.Sprintf("must be between %d and %d", least, MaxReplicas))}
	}
	return nil
}

func distinct(path *field.Path, names []string) (errs field.ErrorList) {
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			errs = append(errs, field.Duplicate(path.Index(i), name))
		}
	}
	return errs
}

func invalid(path *field.Path, value string, reasons []string) (errs field.ErrorList) {
	for _, reason := range reasons {
		errs = append(errs, field.Invalid(path, value, reason))
	}
	return errs
}
