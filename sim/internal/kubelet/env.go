package kubelet

import (
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// environment resolves a container's variables. Its errors are the kubelet's.
func (w *worker) environment(spec *corev1.Container) (map[string]string, error) {
	env := map[string]string{}
	for _, from := range spec.EnvFrom {
		var values map[string]string
		var err error
		if ref := from.SecretRef; ref != nil {
			values, err = w.secret(ref.Name, ref.Optional)
		} else if ref := from.ConfigMapRef; ref != nil {
			values, err = w.configMap(ref.Name, ref.Optional)
		}
		if err != nil {
			return nil, err
		}
		for key, value := range values {
			env[from.Prefix+key] = value
		}
	}
	for _, v := range spec.Env {
		value := expand(v.Value, env)
		if v.ValueFrom != nil {
			var err error
			if value, err = w.lookUp(v.ValueFrom); err != nil {
				return nil, err
			}
		}
		env[v.Name] = value
	}
	return env, nil
}

func (w *worker) lookUp(from *corev1.EnvVarSource) (string, error) {
	key := func(kind, name, key string, optional *bool, read func(string, *bool) (map[string]string, error)) (string, error) {
		values, err := read(name, optional)
		value, ok := values[key]
		if err == nil && !ok && !ptr.Deref(optional, false) {
			err = fmt.Errorf("couldn't find key %s in %s %s/%s", key, kind, w.pod.Namespace, name)
		}
		return value, err
	}
	switch secret, configMap := from.SecretKeyRef, from.ConfigMapKeyRef; {
	case secret != nil:
		return key("Secret", secret.Name, secret.Key, secret.Optional, w.secret)
	case configMap != nil:
		return key("ConfigMap", configMap.Name, configMap.Key, configMap.Optional, w.configMap)
	case from.FieldRef != nil:
		return w.field(from.FieldRef.FieldPath), nil
	}
	return "", nil
}

// field is the downward API.
func (w *worker) field(path string) string {
	path, key, _ := strings.Cut(strings.TrimSuffix(path, "']"), "['")
	return map[string]string{
		"metadata.name":           w.pod.Name,
		"metadata.namespace":      w.pod.Namespace,
		"metadata.uid":            string(w.pod.UID),
		"metadata.labels":         w.pod.Labels[key],
		"metadata.annotations":    w.pod.Annotations[key],
		"spec.nodeName":           w.pod.Spec.NodeName,
		"spec.serviceAccountName": w.pod.Spec.ServiceAccountName,
		"status.podIP":            w.ip,
		"status.podIPs":           w.ip,
		"status.hostIP":           w.hostIP(),
	}[path]
}

func (w *worker) secret(name string, optional *bool) (map[string]string, error) {
	secret := store.Find[*corev1.Secret](w.Store, w.pod.Namespace, name)
	if secret == nil {
		return nil, missing("secret", name, optional)
	}
	values := map[string]string{}
	for key, value := range secret.Data {
		values[key] = string(value)
	}
	return values, nil
}

func (w *worker) configMap(name string, optional *bool) (map[string]string, error) {
	configMap := store.Find[*corev1.ConfigMap](w.Store, w.pod.Namespace, name)
	if configMap == nil {
		return nil, missing("configmap", name, optional)
	}
	return configMap.Data, nil
}

func missing(kind, name string, optional *bool) error {
	if ptr.Deref(optional, false) {
		return nil
	}
	return fmt.Errorf("%s %q not found", kind, name)
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand replaces $(VAR) as Kubernetes does: $$ escapes, and an unknown name stays as it is.
func expand(s string, env map[string]string) string {
	if !strings.Contains(s, "$") {
		return s
	}
	return reference.ReplaceAllStringFunc(s, func(ref string) string {
		if ref == "$$" {
			return "$"
		}
		if value, ok := env[ref[2:len(ref)-1]]; ok {
			return value
		}
		return ref
	})
}
