package model

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// MaxReplicas is the most instances that a component may have.
const MaxReplicas = 10000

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
	for i := range c.Spec.Components {
		errs = append(errs, c.validateComponent(spec.Child("components").Index(i), &c.Spec.Components[i])...)
	}
	return errs.ToAggregate()
}

func (c *Cluster) validateComponent(path *field.Path, comp *ComponentSpec) field.ErrorList {
	errs := invalid(path.Child("name"), comp.Name, validation.IsDNS1035Label(comp.Name))
	if c.Spec.Component(comp.Name) != comp {
		errs = append(errs, field.Duplicate(path.Child("name"), comp.Name))
	}
	if service := c.Name + "-" + comp.Name + "-headless"; len(service) > validation.DNS1035LabelMaxLength {
		errs = append(errs, field.Invalid(path.Child("name"), comp.Name, "shorten it or the cluster's name: Service "+service+" would be over 63 characters"))
	}
	errs = append(errs, within(path.Child("replicas"), comp.Replicas, 1)...)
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
		errs = append(errs, invalid(path.Child("env").Index(i).Child("name"), env.Name, validation.IsRelaxedEnvVarName(env.Name))...)
	}
	return append(errs, validateResources(path.Child("resources"), comp.Resources)...)
}

// Validate reports what is wrong with s whatever the state of its Cluster.
func (s *OpsRequestSpec) Validate() error {
	var errs field.ErrorList
	spec := field.NewPath("spec")
	if types := []OpsType{HorizontalScaling, VerticalScaling, Restart, Stop, Start, RebuildInstance, Switchover, VolumeExpansion}; !slices.Contains(types, s.Type) {
		return field.ErrorList{field.NotSupported(spec.Child("type"), s.Type, types)}.ToAggregate()
	}
	if len(s.Components) == 0 && s.Type != Stop && s.Type != Start {
		errs = append(errs, field.Required(spec.Child("components"), "name at least one component"))
	}
	for i, comp := range s.Components {
		path := spec.Child("components").Index(i)
		if slices.ContainsFunc(s.Components[:i], func(earlier ComponentOps) bool { return earlier.Name == comp.Name }) {
			errs = append(errs, field.Duplicate(path, comp.Name))
		}
		errs = append(errs, comp.validate(path, s.Type)...)
	}
	return errs.ToAggregate()
}

func (o *ComponentOps) validate(path *field.Path, typ OpsType) field.ErrorList {
	switch typ {
	case HorizontalScaling:
		if relative := o.ScaleOut.Count()+o.ScaleIn.Count() > 0; relative == (o.Replicas != nil) {
			return field.ErrorList{field.Required(path, "set either replicas, or a scaleOut or scaleIn of at least one instance")}
		}
		if o.Replicas != nil {
			return within(path.Child("replicas"), *o.Replicas, 0)
		}
		return append(o.ScaleOut.validate(path.Child("scaleOut")), o.ScaleIn.validate(path.Child("scaleIn"))...)
	case VerticalScaling:
		if len(o.Resources.Requests)+len(o.Resources.Limits) == 0 {
			return field.ErrorList{field.Required(path, "set requests or limits")}
		}
		return validateResources(path.Child("resources"), o.Resources)
	case RebuildInstance:
		if len(o.Instances) == 0 {
			return field.ErrorList{field.Required(path.Child("instances"), "name at least one instance")}
		}
		return distinct(path.Child("instances"), o.Instances)
	case VolumeExpansion:
		if len(o.Volumes) == 0 {
			return field.ErrorList{field.Required(path.Child("volumes"), "name at least one volume")}
		}
	case Switchover:
		if o.From != "" && o.From == o.To {
			return field.ErrorList{field.Invalid(path.Child("to"), o.To, "is the instance that gives up the lead")}
		}
	}
	return nil
}

func (s *Scale) validate(path *field.Path) field.ErrorList {
	if s == nil {
		return nil
	}
	errs := distinct(path.Child("instances"), s.Instances)
	if s.By != 0 {
		errs = append(errs, within(path.Child("by"), s.By, int32(len(s.Instances)))...)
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
