package gap

import "k8s.io/apimachinery/pkg/runtime/schema"

// Unrecognised describes a use of a container that no model runs.
func Unrecognised(use string) string {
	return use + " a container that no model recognises; add one to sim.Config.Engines"
}

// UnservedKind describes a kind that the world lacks.
func UnservedKind(kind schema.GroupKind) string {
	return Unserved("the kind "+kind.String(), kind.Group)
}

// Unserved describes a part of an API group that the world lacks.
func Unserved(part, group string) string {
	if group == "apiextensions.k8s.io" || group == "apiregistration.k8s.io" || group == "" { // no CRD defines these
		return part + ", which is not served"
	}
	return part + ", which is not served; add its CRD to sim.Config.CRDs"
}
