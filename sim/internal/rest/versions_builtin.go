package rest

import (
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/install"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// eventFields are those of a core Event, by their names in events.k8s.io.
var eventFields = map[string]string{
	"regarding": "involvedObject", "note": "message", "reportingController": "reportingComponent", "deprecatedSource": "source",
	"deprecatedFirstTimestamp": "firstTimestamp", "deprecatedLastTimestamp": "lastTimestamp", "deprecatedCount": "count",
}

var definitionScheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	install.Install(scheme)
	return scheme
})

// convertBuiltin changes obj in place. Of most kinds, the versions differ only in name.
func convertBuiltin(obj *unstructured.Unstructured, to schema.GroupVersionKind) error {
	switch {
	case to.Group == apiextensions.GroupName:
		return convertDefinition(obj, to)
	case to.Kind == "Event" && (to.Group == "" || to.Group == "events.k8s.io"):
		for from, name := range eventFields {
			if to.Group != "" {
				from, name = name, from
			}
			if value, has := obj.Object[from]; has {
				obj.Object[name] = value
				delete(obj.Object, from)
			}
		}
	}
	obj.SetGroupVersionKind(to)
	return nil
}

func convertDefinition(obj *unstructured.Unstructured, to schema.GroupVersionKind) error {
	scheme, internal := definitionScheme(), new(apiextensions.CustomResourceDefinition)
	typed, err := scheme.New(obj.GroupVersionKind())
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed)
	}
	if err != nil {
		return err
	}
	scheme.Default(typed)
	if err := scheme.Convert(typed, internal, nil); err != nil {
		return err
	}
	if typed, err = scheme.ConvertToVersion(internal, to.GroupVersion()); err == nil {
		obj.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	}
	return err
}
