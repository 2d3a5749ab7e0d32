package props

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// create makes the plan's cluster or resource, and what it depends on.
func (r *runner) create() error {
	subject := r.result.Plan.subject()
	all := []client.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: subject.GetNamespace()}}}
	if cluster, ok := subject.(*model.Cluster); ok {
		r.cluster, r.previous, all = cluster, cluster, slices.Concat(all, storageClasses(cluster), placeholders(cluster))
	}
	for _, obj := range append(all, subject) {
		if err := r.world.Client().Create(r.world.Context(), obj); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("create %s: %w", obj.GetName(), err)
		}
	}
	r.subject = subject
	return nil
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
