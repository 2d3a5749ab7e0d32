package gap

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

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
	if !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io") && strings.Count(group, ".") == 2 { // no CRD defines these
		return part + ", which is not served"
	}
	return part + ", which is not served; add its CRD to sim.Config.CRDs"
}

// NotHTTP describes a connection to a pod that the world cannot answer.
func NotHTTP(port string) string {
	return "connections to pods that are not plain HTTP requests, such as that to port " + port
}

// Outside describes a name that an operator has looked up in vain.
func Outside(name string) string {
	return "the host " + name + ", which is outside the cluster and so was not found"
}
