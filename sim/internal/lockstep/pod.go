package lockstep

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/driftsim/driftsim/sim/internal/certs"
	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/kubelet"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// apiHost is the address of the API, which no Service can get.
const apiHost = "127.95.0.1"

// authority is the same everywhere, so that runs are. It vouches for nothing: requests do not leave the program as TLS.
var authority = sync.OnceValue(func() []byte { return certs.Authority(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))) })

// ownPod returns that of the program's Deployment, or nil.
func (r *Runner) ownPod(s *store.Store) *corev1.Pod {
	deployment := store.Find[*appsv1.Deployment](s, r.namespace, r.program.Deployment)
	if deployment == nil {
		return nil
	}
	selector, _ := metav1.LabelSelectorAsSelector(deployment.Spec.Selector) // it has passed validation
	for _, pod := range store.All[*corev1.Pod](s, r.namespace) {
		if selector.Matches(labels.Set(pod.Labels)) && pod.DeletionTimestamp == nil && pod.Spec.NodeName == deployment.Spec.Template.Spec.NodeName {
			return pod
		}
	}
	return nil
}

// container returns what the kubelet gives the operator's, which is nothing if it has no Deployment.
func (r *Runner) container(o *host.Operator) (c kubelet.Contents, err error) {
	if r.program.Deployment == "" {
		return kubelet.Contents{Hostname: "operator"}, nil
	}
	pod := r.ownPod(o.Store)
	if pod == nil {
		return c, fmt.Errorf("the Deployment %s has no pod", r.program.Deployment)
	}
	name := cmp.Or(r.program.Container, pod.Spec.Containers[0].Name)
	if c, err = o.Kubelet.Contents(pod, name); err != nil {
		return c, fmt.Errorf("the operator's pod %s: %w", pod.Name, err)
	}
	return c, nil
}

// makeRoot returns a new folder with what the container finds in its own.
func (r *Runner) makeRoot(c kubelet.Contents) (string, error) {
	root, err := os.MkdirTemp("", "driftsim-")
	if err != nil {
		return "", err
	}
	const account = "/var/run/secrets/kubernetes.io/serviceaccount/"
	err = writeFiles(root, map[string][]byte{
		"/tmp/":               nil,
		account + "namespace": []byte(r.namespace),
		account + "token":     []byte("simulated"),
		account + "ca.crt":    authority(),
		"/etc/resolv.conf":    []byte(kubelet.ResolvConf(r.namespace)),
	})
	for inside, outside := range r.program.Files {
		err = errors.Join(err, copyInto(root, inside, outside))
	}
	if err = errors.Join(err, writeFiles(root, c.Files)); err != nil {
		return "", errors.Join(err, os.RemoveAll(root))
	}
	return root, nil
}

// under keeps a path from leading out of root.
func under(root, path string) string { return filepath.Join(root, filepath.Clean("/"+path)) }

// writeFiles takes a name that ends in a slash for a folder.
func writeFiles(root string, files map[string][]byte) (err error) {
	for name, text := range files {
		if path := under(root, name); strings.HasSuffix(name, "/") {
			err = errors.Join(err, os.MkdirAll(path, 0o700))
		} else {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, text, 0o600))
		}
	}
	return err
}

func copyInto(root, inside, outside string) error {
	info, err := os.Stat(outside)
	switch {
	case err != nil:
		return err
	case info.Mode()&fs.ModeDir != 0:
		return os.CopyFS(under(root, inside), os.DirFS(outside))
	}
	text, err := os.ReadFile(outside)
	return errors.Join(err, writeFiles(root, map[string][]byte{inside: text}))
}

// environment has nothing of this machine's. Of two variables with one name, the later counts.
func (r *Runner) environment(c kubelet.Contents) []string {
	env := []string{"HOME=/", "PWD=/", "TZ=UTC", "HOSTNAME=" + c.Hostname}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		env = append(env, name+"="+c.Env[name])
	}
	return slices.Concat(env, r.program.Env, []string{
		"KUBERNETES_SERVICE_HOST=" + apiHost, "KUBERNETES_SERVICE_PORT=443",
		"GOMAXPROCS=1", "GOGC=off", "GOMEMLIMIT=2GiB", "GOTRACEBACK=single",
	})
}
