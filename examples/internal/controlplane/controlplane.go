// Package controlplane runs Kubernetes' real control plane on loopback, for
// tests that compare the simulator with it. Stand-ins play the kubelets and a CSI driver.
package controlplane

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// startLimit is generous, since tests share machines.
const startLimit = 3 * time.Minute

// A Plane is etcd and an API server with RBAC. It ends with the test that started it.
type Plane struct {
	// Config is an administrator's, with no rate limit.
	Config *rest.Config

	admin kubernetes.Interface
	key   string // signs the tokens of service accounts
}

// Start starts a Plane and waits until it is ready. It skips the test unless [Live].
// Pods need no service account, and get no token.
func Start(t testing.TB) *Plane {
	t.Helper()
	etcd, peer := "http://127.0.0.1:"+FreePort(t), "http://127.0.0.1:"+FreePort(t)
	daemon(t, "etcd", "--data-dir="+t.TempDir(), "--unsafe-no-fsync", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)

	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	must(t, err)
	signing, err := keyutil.MakeEllipticPrivateKeyPEM()
	must(t, err)
	port, token := FreePort(t), rand.Text()
	p := &Plane{
		Config: &rest.Config{Host: "https://127.0.0.1:" + port, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: certificate}, QPS: -1},
		key:    file(t, signing),
	}
	p.admin, err = kubernetes.NewForConfig(p.Config)
	must(t, err)
	daemon(t, "kube-apiserver", "--etcd-servers="+etcd, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port,
		"--endpoint-reconciler-type=none", "--tls-cert-file="+file(t, certificate), "--tls-private-key-file="+file(t, key),
		"--token-auth-file="+file(t, []byte(token+",admin,admin,system:masters\n")), "--authorization-mode=RBAC",
		"--service-account-issuer=https://127.0.0.1", "--service-account-key-file="+p.key, "--service-account-signing-key-file="+p.key,
		"--service-cluster-ip-range=10.0.0.0/16", "--disable-admission-plugins=ServiceAccount")
	p.await(t, "/readyz")
	p.await(t, "/api/v1/namespaces/default")
	return p
}

// StartControllers starts the controller manager, with any further flags, and the scheduler.
func (p *Plane) StartControllers(t testing.TB, flags ...string) {
	t.Helper()
	common := []string{"--kubeconfig=" + Kubeconfig(t, p.Config), "--secure-port=0", "--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=500"}
	daemon(t, "kube-scheduler", common...)
	daemon(t, "kube-controller-manager", append(append(common, "--service-account-private-key-file="+p.key, "--flex-volume-plugin-dir="+t.TempDir()), flags...)...)
	p.await(t, "/api/v1/namespaces/default/serviceaccounts/default")
}

func (p *Plane) await(t testing.TB, path string) {
	t.Helper()
	var last error
	if wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, startLimit, true, func(ctx context.Context) (bool, error) {
		last = p.admin.CoreV1().RESTClient().Get().AbsPath(path).Do(ctx).Error()
		return last == nil || t.Failed(), nil
	}) != nil || last != nil {
		t.Fatalf("the control plane does not serve %s: %v", path, last)
	}
}

// ServiceAccount returns the configuration of a service account that exists, with a token of its own.
func (p *Plane) ServiceAccount(t testing.TB, namespace, name string) *rest.Config {
	t.Helper()
	request, err := p.admin.CoreV1().ServiceAccounts(namespace).CreateToken(t.Context(), name, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	must(t, err)
	config := rest.CopyConfig(p.Config)
	config.BearerToken = request.Status.Token
	return config
}

// User returns a configuration that impersonates a user, and so has that user's rights alone.
func (p *Plane) User(name string) *rest.Config {
	config := rest.CopyConfig(p.Config)
	config.Impersonate.UserName = name
	return config
}

// Kubeconfig writes one of a Plane's configurations to a file, and returns its path.
func Kubeconfig(t testing.TB, config *rest.Config) string {
	t.Helper()
	data, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": {Token: config.BearerToken, Impersonate: config.Impersonate.UserName}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	})
	must(t, err)
	return file(t, data)
}

func file(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
