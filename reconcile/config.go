package reconcile

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/engines"
)

const configVolume = "driftsim-config"

// config returns the content of the component's configuration file, and false if it needs none.
func (c *component) config() (string, bool) {
	var text strings.Builder
	text.WriteString(c.ConfigHeader)
	for _, name := range slices.Sorted(maps.Keys(c.spec.Parameters)) {
		text.WriteString(name + " = " + c.spec.Parameters[name] + "\n")
	}
	return text.String(), c.NeedsConfig || len(c.spec.Parameters) > 0
}

// configName differs for each content, so that a pod which has yet to be
// replaced keeps the file that it was made for, even when it restarts.
func (p *pass) configName(c *component, text string) string {
	return engines.Service(p.cluster, c.Name) + "-config-" + hash(text)
}

func (p *pass) mountConfig(c *component, pod *corev1.Pod) {
	text, needed := c.config()
	if !needed {
		return
	}
	container := &pod.Spec.Containers[0]
	container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: configVolume, MountPath: c.ConfigFile, SubPath: path.Base(c.ConfigFile)})
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: configVolume, VolumeSource: corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: p.configName(c, text)}},
	}})
}

// configure makes the current ConfigMap, and deletes each older one that no pod mounts.
func (p *pass) configure(ctx context.Context, c *component) error {
	var list corev1.ConfigMapList
	labels := componentLabels(p.cluster, c.Name)
	if err := p.Client.List(ctx, &list, client.InNamespace(p.cluster.Namespace), client.MatchingLabels(labels), client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	text, missing := c.config()
	var current string
	if missing {
		current = p.configName(c, text)
	}
	var unused []client.Object
	for i := range list.Items {
		if name := list.Items[i].Name; name == current {
			missing = false
		} else if c.find(func(in *instance) bool { return in.mounts(name) }) == nil {
			unused = append(unused, &list.Items[i])
		}
	}
	if missing {
		return p.create(ctx, "ConfigMap", &corev1.ConfigMap{
			ObjectMeta: p.ownedMeta(current, labels), Immutable: new(true), Data: map[string]string{path.Base(c.ConfigFile): text},
		})
	}
	if unused == nil {
		return nil
	}
	if err := p.confirm(ctx, c); err != nil {
		return err
	}
	return p.delete(ctx, unused...)
}

func (in *instance) mounts(configMap string) bool {
	return in.pod != nil && slices.ContainsFunc(in.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.ConfigMap != nil && v.ConfigMap.Name == configMap })
}
