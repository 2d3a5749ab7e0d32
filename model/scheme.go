package model

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of Cluster and OpsRequest.
var GroupVersion = schema.GroupVersion{Group: "driftsim.dev", Version: "v1alpha1"}

// AddToScheme registers Cluster and OpsRequest.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, &Cluster{}, &ClusterList{}, &OpsRequest{}, &OpsRequestList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}

// CRDs returns the definitions of Cluster and OpsRequest. Their schemas are
// open: [Cluster.Validate] and the operator do the checking.
func CRDs() []*apiextensionsv1.CustomResourceDefinition {
	return []*apiextensionsv1.CustomResourceDefinition{
		crd("Cluster", "Status .status.phase"),
		crd("OpsRequest", "Type .spec.type", "Cluster .spec.cluster", "Status .status.phase", "Progress .status.progress"),
	}
}

// crd takes kubectl's columns, each as a name and a path.
func crd(kind string, columns ...string) *apiextensionsv1.CustomResourceDefinition {
	var printed []apiextensionsv1.CustomResourceColumnDefinition
	for _, column := range columns {
		name, path, _ := strings.Cut(column, " ")
		printed = append(printed, apiextensionsv1.CustomResourceColumnDefinition{Name: name, Type: "string", JSONPath: path})
	}
	printed = append(printed, apiextensionsv1.CustomResourceColumnDefinition{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"})
	plural := strings.ToLower(kind) + "s"
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + GroupVersion.Group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: GroupVersion.Group,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
			Scope: apiextensionsv1.NamespaceScoped,
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name:                     GroupVersion.Version,
				Served:                   true,
				Storage:                  true,
				AdditionalPrinterColumns: printed,
				Subresources:             &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
				Schema: &apiextensionsv1.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
				},
			}},
		},
	}
}
