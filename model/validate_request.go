package model

import (
	"slices"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Validate reports what is wrong with s whatever the state of its Cluster.
func (s *OpsRequestSpec) Validate() error {
	spec := field.NewPath("spec")
	if types := []OpsType{HorizontalScaling, VerticalScaling, Restart, Stop, Start, RebuildInstance, Switchover, VolumeExpansion, Upgrade, Reconfiguring, Expose}; !slices.Contains(types, s.Type) {
		return field.ErrorList{field.NotSupported(spec.Child("type"), s.Type, types)}.ToAggregate()
	}
	if n := len(s.Components); n > maxComponents {
		return field.TooMany(spec.Child("components"), n, maxComponents)
	}
	errs := slices.Concat(
		apivalidation.ValidateNonnegativeField(int64(s.TimeoutSeconds), spec.Child("timeoutSeconds")),
		apivalidation.ValidateNonnegativeField(int64(s.PreconditionDeadlineSeconds), spec.Child("preconditionDeadlineSeconds")))
	switch {
	case s.Version != "" && (s.Type != Upgrade || len(s.Components) > 0):
		errs = append(errs, field.Forbidden(spec.Child("version"), "is for an Upgrade that names no component"))
	case s.Version != "":
		errs = append(errs, validateVersion(spec.Child("version"), s.Version)...)
	case len(s.Components) == 0 && s.Type != Stop && s.Type != Start:
		errs = append(errs, field.Required(spec.Child("components"), "name at least one component"))
	}
	for i, comp := range s.Components {
		path := spec.Child("components").Index(i)
		if slices.ContainsFunc(s.Components[:i], func(earlier ComponentOps) bool { return earlier.Name == comp.Name }) {
			errs = append(errs, field.Duplicate(path, comp.Name))
		}
		errs = append(errs, comp.validate(path, s.Type)...)
	}
	return firstErrors(errs)
}

func (o *ComponentOps) validate(path *field.Path, typ OpsType) (errs field.ErrorList) {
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
	case Upgrade:
		return validateVersion(path.Child("version"), o.Version)
	case Reconfiguring:
		if len(o.Parameters) == 0 {
			return field.ErrorList{field.Required(path.Child("parameters"), "name at least one parameter")}
		}
		return validateParameters(path.Child("parameters"), o.Parameters)
	case Expose:
		if len(o.Services) == 0 {
			return field.ErrorList{field.Required(path.Child("services"), "name at least one Service")}
		}
		for i, service := range o.Services {
			errs = append(errs, service.validate(path.Child("services").Index(i))...)
		}
	case Switchover:
		if o.From != "" && o.From == o.To {
			return field.ErrorList{field.Invalid(path.Child("to"), o.To, "is the instance that gives up the lead")}
		}
	}
	return errs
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
