package reconcile

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"reflect"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
)

const (
	managedBy = "driftsim"
	finalizer = "driftsim.dev/termination-policy"

	labelManagedBy = "app.kubernetes.io/managed-by"
	labelRevision  = "controller-revision-hash"
	labelVersion   = "app.kubernetes.io/version"
	labelVolume    = "apps.kubeblocks.io/vct-name"

	// On an instance's data claim, so that they last as long as its disk.
	annotationFounder = "driftsim.dev/founder"
	annotationLeaving = "driftsim.dev/leaving"
	annotationRebuild = "driftsim.dev/rebuild"

	// annotationStart is on a pod, where [engines.StartVariable] reads it at each start of the container.
	annotationStart = "driftsim.dev/start"

	passwordKey = "password"
)

func clusterLabels(cluster *model.Cluster) map[string]string {
	return map[string]string{labelManagedBy: managedBy, model.LabelCluster: cluster.Name}
}

func componentLabels(cluster *model.Cluster, component string) map[string]string {
	labels := clusterLabels(cluster)
	labels[model.LabelComponent] = component
	return labels
}

func secretName(cluster *model.Cluster) string { return cluster.Name + "-account-root" }

func (p *pass) meta(name string, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: p.cluster.Namespace, Name: name, Labels: labels}
}

func (p *pass) ownedMeta(name string, labels map[string]string) metav1.ObjectMeta {
	meta := p.meta(name, labels)
	// Under DoNotTerminate a foreground deletion would collect each new object again.
	if p.cluster.DeletionTimestamp == nil {
		meta.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(p.cluster, model.GroupVersion.WithKind("Cluster"))}
	}
	return meta
}

// revision hashes the part of a spec that pods are made from, but for the version.
func revision(spec *model.ComponentSpec) string {
	template := *spec
	template.Replicas, template.OfflineInstances, template.Stop, template.Rebuilds, template.Volumes = 0, nil, false, nil, nil
	template.Switchover, template.Services, template.Version = model.Handover{}, nil, ""
	for _, volume := range spec.Volumes {
		template.Volumes = append(template.Volumes, model.VolumeSpec{Name: volume.Name})
	}
	return hash(&template)
}

func hash[T any](value T) string {
	h := fnv.New64a()
	_ = json.NewEncoder(h).Encode(value) // neither our types nor the hash can fail
	return strconv.FormatUint(h.Sum64(), 36)
}

func (p *pass) newPod(in *instance) *corev1.Pod {
	c := in.component
	container := p.engine.Container(p.cluster, engines.Launch{
		Component: c.spec,
		Instance:  in.name,
		Version:   c.version,
		Password: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{
			LocalObjectReference: corev1.LocalObjectReference{Name: secretName(p.cluster)}, Key: passwordKey,
		}},
	})
	container.Resources, container.Env = c.spec.Resources, append(container.Env, c.spec.Env...)
	labels := componentLabels(p.cluster, c.Name)
	spread := &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{Weight: 100, PodAffinityTerm: corev1.PodAffinityTerm{
			TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: maps.Clone(labels)},
		}}},
	}}
	labels[model.LabelInstance], labels[labelRevision], labels[labelVersion] = in.name, c.revision, c.version
	pod := &corev1.Pod{ObjectMeta: p.ownedMeta(in.name, labels), Spec: corev1.PodSpec{
		Hostname:                      in.name,
		Subdomain:                     engines.HeadlessService(p.cluster, c.Name),
		NodeSelector:                  c.spec.NodeSelector,
		Affinity:                      cmp.Or(c.spec.Affinity, spread),
		Tolerations:                   c.spec.Tolerations,
		TerminationGracePeriodSeconds: new(int64(120)),
	}}
	for _, volume := range c.spec.Volumes {
		mount := corev1.VolumeMount{Name: volume.Name, MountPath: "/mnt/" + volume.Name}
		if volume.Name == engines.DataVolume {
			mount.MountPath = c.DataPath
		}
		container.VolumeMounts = append(container.VolumeMounts, mount)
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: volume.Name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: in.claims[volume.Name].Name},
		}})
	}
	pod.Spec.Containers = []corev1.Container{container}
	p.mountConfig(c, pod)
	in.tellStart(pod)
	// A real client decodes the reply into the pod, which would write through to the spec.
	return pod.DeepCopy()
}

func (p *pass) newClaim(in *instance, volume model.VolumeSpec, founder bool) *corev1.PersistentVolumeClaim {
	labels := componentLabels(p.cluster, in.component.Name)
	labels[model.LabelInstance], labels[labelVolume] = in.name, volume.Name
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: p.meta(volume.Name+"-"+in.name, labels), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: volume.Size}},
	}}
	if volume.StorageClass != "" {
		claim.Spec.StorageClassName = new(volume.StorageClass)
	}
	if rebuild := in.component.spec.Rebuilds[in.name]; rebuild != "" {
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, annotationRebuild, rebuild)
	}
	if founder {
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, annotationFounder, "true")
	}
	return claim
}

// create tells an object of ours that the cache lacks from someone else's of the same name.
func (p *pass) create(ctx context.Context, kind string, obj client.Object) error {
	err := p.Client.Create(ctx, obj)
	if apierrors.IsAlreadyExists(err) {
		existing := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(client.Object)
		if p.live().Get(ctx, client.ObjectKeyFromObject(obj), existing) != nil {
			return errStale
		}
		return cmp.Or(p.checkOurs(kind, existing), errStale)
	}
	if err != nil {
		return fmt.Errorf("create %s %s: %w", kind, obj.GetName(), err)
	}
	return nil
}

func (p *pass) checkOurs(kind string, obj client.Object) error {
	if labels := obj.GetLabels(); labels[labelManagedBy] != managedBy || labels[model.LabelCluster] != p.cluster.Name {
		return obstacle(fmt.Sprintf("another owner has %s %s; delete it, or rename the cluster", kind, obj.GetName()))
	}
	return nil
}
