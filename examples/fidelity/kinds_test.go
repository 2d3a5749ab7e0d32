package fidelity

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
)

// A kind is one that calls can name.
type kind struct {
	apiVersion string
	// plain is a small valid object, which a call's body amends.
	plain string
	// typed returns the kind's part of a clientset. A custom kind has none.
	typed func(c kubernetes.Interface, namespace string) any
}

const (
	plainPod      = `containers: [{name: main, image: "app:1"}]`
	plainWorkload = `selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {` + plainPod + `}}`
	plainClaim    = `spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}`
)

var kinds = map[string]kind{
	"ConfigMap": {"v1", `{data: {a: "1"}}`,
		func(c kubernetes.Interface, ns string) any { return c.CoreV1().ConfigMaps(ns) }},
	"Secret": {"v1", `{}`,
		func(c kubernetes.Interface, ns string) any { return c.CoreV1().Secrets(ns) }},
	"Pod": {"v1", `{spec: {` + plainPod + `}}`,
		func(c kubernetes.Interface, ns string) any { return c.CoreV1().Pods(ns) }},
	"Service": {"v1", `{spec: {ports: [{port: 80}]}}`,
		func(c kubernetes.Interface, ns string) any { return c.CoreV1().Services(ns) }},
	"PersistentVolumeClaim": {"v1", `{` + plainClaim + `}`,
		func(c kubernetes.Interface, ns string) any { return c.CoreV1().PersistentVolumeClaims(ns) }},
	"Namespace": {"v1", `{}`,
		func(c kubernetes.Interface, _ string) any { return c.CoreV1().Namespaces() }},
	"StatefulSet": {"apps/v1", `{spec: {` + plainWorkload + `, volumeClaimTemplates: [{metadata: {name: data}, ` + plainClaim + `}]}}`,
		func(c kubernetes.Interface, ns string) any { return c.AppsV1().StatefulSets(ns) }},
	"Deployment": {"apps/v1", `{spec: {` + plainWorkload + `}}`,
		func(c kubernetes.Interface, ns string) any { return c.AppsV1().Deployments(ns) }},
	"ReplicaSet": {"apps/v1", `{spec: {` + plainWorkload + `}}`,
		func(c kubernetes.Interface, ns string) any { return c.AppsV1().ReplicaSets(ns) }},
	"Job": {"batch/v1", `{spec: {template: {spec: {restartPolicy: Never, ` + plainPod + `}}}}`,
		func(c kubernetes.Interface, ns string) any { return c.BatchV1().Jobs(ns) }},
	"PodDisruptionBudget": {"policy/v1", `{spec: {selector: {}}}`,
		func(c kubernetes.Interface, ns string) any { return c.PolicyV1().PodDisruptionBudgets(ns) }},
	"Widget": {"example.com/v1", `{spec: {size: 1}}`, nil},
}

func gvkOf(kind string) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(kinds[kind].apiVersion, kind)
}
