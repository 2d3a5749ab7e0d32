package rest

import (
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type object = map[string]any

// openAPI serves the index, or the document of one group and version. The
// documents have no schemas. They say that each kind takes fieldValidation,
// which is what makes kubectl leave validation to the server.
func (s *server) openAPI(path string) (response, error) {
	index, operations := object{}, object{}
	for _, d := range s.Store.Catalog() {
		prefix := prefixOf(d.GroupVersion())
		index[strings.TrimPrefix(prefix, "/")] = object{"serverRelativeURL": "/openapi/v3" + prefix}
		if path != prefix {
			continue
		}
		if d.Namespaced {
			prefix += "/namespaces/{namespace}"
		}
		operations[prefix+"/"+d.Resource.Resource+"/{name}"] = object{"patch": object{
			"x-kubernetes-group-version-kind": metav1.GroupVersionKind(d.GroupVersionKind),
			"parameters":                      []object{{"name": "fieldValidation", "in": "query", "schema": object{"type": "string"}}},
			"requestBody":                     object{"content": object{}},
		}}
	}
	switch {
	case path == "":
		return plain(http.StatusOK, jsonMedia, object{"paths": index})
	case len(operations) == 0:
		return response{}, errNoSuchPath
	}
	return plain(http.StatusOK, jsonMedia, object{
		"openapi": "3.0.0", "info": object{"title": "Kubernetes", "version": s.version().GitVersion},
		"paths": operations, "components": object{"schemas": object{}},
	})
}
