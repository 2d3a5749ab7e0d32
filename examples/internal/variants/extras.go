package variants

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The plain operator has none of these objects. Each serves a correct variant and a buggy one.

func (o *operator) putMemberServices(ctx context.Context, g *grid) error {
	for i := range g.Spec.Replicas {
		service := &corev1.Service{ObjectMeta: g.child(fmt.Sprintf("-%d", i))}
		err := o.put(ctx, o.Client, g, service, func() {
			service.Labels = g.labels(member)
			service.Spec.Selector = map[string]string{appsv1.StatefulSetPodNameLabel: service.Name}
			service.Spec.Ports = servicePorts(clientPort, clientPort)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// nodeReader lets members look up their zone. It has no namespace, so a Grid cannot own it.
func nodeReader(g *grid) *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{
			Name:   fmt.Sprintf("grid:%s:%s", g.Namespace, g.Name),
			Labels: map[string]string{instanceLabel: g.Name, namespaceLabel: g.Namespace},
		},
		Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"get"}}},
	}
}

func (o *operator) ensureNodeReader(ctx context.Context, g *grid) error {
	role := nodeReader(g)
	found, err := find(ctx, o.live, role)
	if found || err != nil {
		return err
	}
	return o.Create(ctx, role)
}

// nameConfigsByContent gives each configuration a ConfigMap of its own.
func (o *operator) nameConfigsByContent() {
	o.config = func(ctx context.Context, g *grid) error {
		config := &corev1.ConfigMap{ObjectMeta: o.hashedConfig(g)}
		return o.put(ctx, o.live, g, config, func() {
			config.Labels, config.Data, config.Immutable = g.labels("config"), o.configData(g), new(true)
		})
	}
	o.shapePod = func(g *grid, pod *corev1.PodTemplateSpec) {
		o.shapeMember(g, pod)
		delete(pod.Annotations, checksumAnnotation)
		pod.Spec.Volumes[0].ConfigMap.Name = o.hashedConfig(g).Name
	}
}

func (o *operator) hashedConfig(g *grid) metav1.ObjectMeta {
	return g.child("-config-" + checksum(o.render(g)))
}

// bootstrapJob waits for the members, and sets up their accounts.
func bootstrapJob(g *grid) *batchv1.Job {
	job := &batchv1.Job{ObjectMeta: g.child("-bootstrap")}
	job.Labels = g.labels("bootstrap")
	job.Spec.Template.Spec = corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever,
		Containers:    []corev1.Container{{Name: "bootstrap", Image: "grid-tools:1", Args: []string{"bootstrap", g.Name}}},
	}
	return job
}
