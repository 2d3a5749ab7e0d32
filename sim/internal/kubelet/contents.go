package kubelet

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// DNSAddress is that of the cluster's name server, which no Service can get.
const DNSAddress = "127.95.0.10"

// ResolvConf returns that file of a pod in a namespace.
func ResolvConf(namespace string) string {
	return "search " + namespace + ".svc.cluster.local svc.cluster.local cluster.local\nnameserver " + DNSAddress + "\noptions ndots:5\n"
}

// Contents are what a container is started with.
type Contents struct {
	Hostname string
	// Args follow the name of its program.
	Args []string
	Env  map[string]string
	// Files are those of its volumes as they are now, by path. A folder's ends in a slash.
	Files map[string][]byte
}

// Contents returns those of a container that runs, or why it does not.
func (k *Kubelet) Contents(pod *corev1.Pod, name string) (Contents, error) {
	w := k.workers[pod.UID]
	if w == nil {
		return Contents{}, fmt.Errorf("it is %s, on no node", pod.Status.Phase)
	}
	i := slices.IndexFunc(w.containers, func(c *container) bool { return c.spec.Name == name })
	if i < 0 {
		return Contents{}, fmt.Errorf("it has no container %q", name)
	}
	c := w.containers[i]
	contents := Contents{Hostname: cmp.Or(pod.Spec.Hostname, pod.Name), Files: map[string][]byte{}}
	for _, mount := range c.spec.VolumeMounts {
		files, err := w.filesOf(mount.Name)
		if err != nil {
			return contents, fmt.Errorf("volume %s: %w", mount.Name, err)
		}
		if text, isFile := files[mount.SubPath]; isFile {
			contents.Files[mount.MountPath] = []byte(text)
			continue
		}
		contents.Files[mount.MountPath+"/"] = nil
		for file, text := range files {
			contents.Files[path.Join(mount.MountPath, file)] = []byte(text)
		}
	}
	if c.run == nil {
		_, err := w.environment(c.spec)
		return contents, cmp.Or(err, fmt.Errorf("container %s has not started", name))
	}
	contents.Env, contents.Args = c.run.env, c.run.Command()[min(1, len(c.spec.Command)):]
	return contents, nil
}

// filesOf returns those that the kubelet puts in a volume, by their paths in it.
func (w *worker) filesOf(name string) (map[string]string, error) {
	volumes := w.pod.Spec.Volumes
	var sources []corev1.VolumeProjection
	switch v := volumes[slices.IndexFunc(volumes, func(v corev1.Volume) bool { return v.Name == name })]; {
	case v.Projected != nil:
		sources = v.Projected.Sources
	case v.Secret != nil:
		ref := corev1.LocalObjectReference{Name: v.Secret.SecretName}
		sources = append(sources, corev1.VolumeProjection{Secret: &corev1.SecretProjection{LocalObjectReference: ref, Items: v.Secret.Items, Optional: v.Secret.Optional}})
	case v.ConfigMap != nil:
		source := &corev1.ConfigMapProjection{LocalObjectReference: v.ConfigMap.LocalObjectReference, Items: v.ConfigMap.Items, Optional: v.ConfigMap.Optional}
		sources = append(sources, corev1.VolumeProjection{ConfigMap: source})
	case v.DownwardAPI != nil:
		sources = append(sources, corev1.VolumeProjection{DownwardAPI: &corev1.DownwardAPIProjection{Items: v.DownwardAPI.Items}})
	}
	files := map[string]string{}
	for _, source := range sources {
		projected, err := w.project(source)
		if err != nil {
			return nil, err
		}
		maps.Copy(files, projected)
	}
	return files, nil
}

func (w *worker) project(source corev1.VolumeProjection) (values map[string]string, err error) {
	var items []corev1.KeyToPath
	files := map[string]string{}
	switch {
	case source.Secret != nil:
		values, err = w.secret(source.Secret.Name, source.Secret.Optional)
		items = source.Secret.Items
	case source.ConfigMap != nil:
		values, err = w.configMap(source.ConfigMap.Name, source.ConfigMap.Optional)
		items = source.ConfigMap.Items
	case source.ServiceAccountToken != nil:
		files[source.ServiceAccountToken.Path] = "simulated"
	case source.DownwardAPI != nil:
		for _, item := range source.DownwardAPI.Items {
			files[item.Path], _ = w.lookUp(&corev1.EnvVarSource{FieldRef: item.FieldRef}) // only a key can be missing
		}
	}
	for _, item := range items {
		files[item.Path] = values[item.Key]
	}
	if items == nil {
		maps.Copy(files, values)
	}
	return files, err
}
