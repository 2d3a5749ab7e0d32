package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// Needs makes up the storage classes, and what the environment refers to.
func (t *Target) Needs() []client.Object {
	return slices.Concat(storageClasses(t.cluster), placeholders(t.cluster))
}

func storageClasses(cluster *model.Cluster) (classes []client.Object) {
	for _, component := range cluster.Spec.Components {
		for _, volume := range component.Volumes {
			if volume.StorageClass != "" {
				classes = append(classes, sim.StorageClass(volume.StorageClass))
			}
		}
	}
	return classes
}

// placeholders returns the Secrets and ConfigMaps that the cluster's environment reads, with empty values.
func placeholders(cluster *model.Cluster) (objects []client.Object) {
	secrets, configMaps := map[string]map[string]string{}, map[string]map[string]string{}
	for _, component := range cluster.Spec.Components {
		for _, env := range component.Env {
			if env.ValueFrom == nil {
				continue
			}
			if ref := env.ValueFrom.SecretKeyRef; ref != nil {
				if secrets[ref.Name] == nil {
					secrets[ref.Name] = map[string]string{}
					objects = append(objects, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: ref.Name}, StringData: secrets[ref.Name]})
				}
				secrets[ref.Name][ref.Key] = ""
			}
			if ref := env.ValueFrom.ConfigMapKeyRef; ref != nil {
				if configMaps[ref.Name] == nil {
					configMaps[ref.Name] = map[string]string{}
					objects = append(objects, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: ref.Name}, Data: configMaps[ref.Name]})
				}
				configMaps[ref.Name][ref.Key] = ""
			}
		}
	}
	return objects
}
