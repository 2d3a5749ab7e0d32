package variants

import (
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const checksumAnnotation = "grid.example.com/config-checksum"

// putSet reads past the cache, since the status is about to say that the spec has been acted on.
func (o *operator) putSet(ctx context.Context, g *grid) error {
	set := &appsv1.StatefulSet{ObjectMeta: g.child("")}
	return o.put(ctx, o.live, g, set, func() { o.shapeSet(g, set) })
}

func (o *operator) shapeStatefulSet(g *grid, set *appsv1.StatefulSet) {
	// These cannot change. The template keeps its first size, and growClaims makes up for that.
	if set.CreationTimestamp.IsZero() {
		set.Spec.ServiceName = g.Name
		set.Spec.Selector = &metav1.LabelSelector{MatchLabels: g.labels(member)}
		set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: claimSpec(g)}}
	}
	set.Spec.Replicas = new(g.size())
	o.shapePod(g, &set.Spec.Template)
}

// shapeMember edits a template in place, so that the API server's defaults stay.
func (o *operator) shapeMember(g *grid, pod *corev1.PodTemplateSpec) {
	if len(pod.Spec.Containers) == 0 {
		*pod = bareMember(g)
	}
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, checksumAnnotation, checksum(o.render(g)))
	pod.Spec.NodeSelector = maps.Clone(g.Spec.NodeSelector)
	pod.Spec.Containers[0].Image = g.Spec.Image
	pod.Spec.Containers[0].Resources.Requests = nil
	if g.Spec.Resources != nil {
		pod.Spec.Containers[0].Resources.Requests = requests(*g.Spec.Resources)
	}
}

// bareMember returns what no edit changes. The configuration is its first volume.
func bareMember(g *grid) corev1.PodTemplateSpec {
	config := corev1.LocalObjectReference{Name: g.Name + "-config"}
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: g.labels(member)},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{{
				Name:            "grid",
				ImagePullPolicy: corev1.PullIfNotPresent,
				ReadinessProbe: &corev1.Probe{
					ProbeHandler:        corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(clientPort)}},
					InitialDelaySeconds: 5,
				},
				VolumeMounts: []corev1.VolumeMount{
					{Name: "config", MountPath: "/etc/grid"},
					{Name: "admin", MountPath: "/run/grid/admin"},
					{Name: "peer", MountPath: "/run/grid/peer"},
					{Name: "data", MountPath: "/var/lib/grid"},
				},
			}},
			Volumes: []corev1.Volume{
				{Name: "config", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: config}}},
				{Name: "admin", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: g.Name + "-admin"}}},
				{Name: "peer", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: g.Name + "-peer"}}},
			},
		},
	}
}

func requests(r resourcesSpec) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(r.MilliCPU, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(r.MemoryMiB<<20, resource.BinarySI),
	}
}

// replaceStuck deletes members that are both down and out of date. A StatefulSet
// waits for them to be ready first, even when their template is what broke them.
func (o *operator) replaceStuck(ctx context.Context, g *grid) error {
	_, outdated, err := o.podsOfSet(ctx, g)
	if err != nil {
		return err
	}
	return o.removePods(ctx, slices.DeleteFunc(outdated, serving))
}

// podsOfSet returns the StatefulSet's pods, and those of them that are out of date.
// It returns none until the StatefulSet has named the revision of its present template.
func (o *operator) podsOfSet(ctx context.Context, g *grid) (all, outdated []corev1.Pod, err error) {
	set := &appsv1.StatefulSet{ObjectMeta: g.child("")}
	found, err := findOwn(ctx, o.live, g, set)
	if !found || set.Status.ObservedGeneration != set.Generation {
		return nil, nil, err
	}
	all, err = o.podsOf(ctx, g, set)
	return all, notAt(set.Status.UpdateRevision, all), err
}

// podsOf returns the members that owner controls, in order.
func (o *operator) podsOf(ctx context.Context, g *grid, owner metav1.Object) ([]corev1.Pod, error) {
	var list corev1.PodList
	err := o.live.List(ctx, &list, partOf(g, member))
	pods := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, owner) })
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return int(ordinal(&a) - ordinal(&b)) })
	return pods, err
}

func notAt(revision string, pods []corev1.Pod) []corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool {
		return pod.Labels[appsv1.ControllerRevisionHashLabelKey] == revision
	})
}

func serving(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func (o *operator) removePods(ctx context.Context, pods []corev1.Pod) error {
	for i := range pods {
		err := o.remove(ctx, &pods[i])
		if err != nil {
			return err
		}
	}
	return nil
}
