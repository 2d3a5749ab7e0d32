// Package listener puts a handler on a loopback port that only the holder of
// its kubeconfig can use. It must be called from outside any bubble.
package listener

import (
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"github.com/driftsim/driftsim/sim/internal/rest"
)

const loopback, name = "127.0.0.1", "driftsim"

// A Listener is an open port and the kubeconfig that leads to it.
type Listener struct {
	Kubeconfig string
	server     *http.Server
	address    string
}

type identity struct {
	certificate []byte
	pair        tls.Certificate
}

// ownIdentity is one for the whole process, since its keys take longer than many a run.
var ownIdentity = sync.OnceValues(func() (identity, error) {
	certificate, key, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	if err != nil {
		return identity{}, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	return identity{certificate, pair}, err
})

// Start serves handler, and writes a kubeconfig to a new file at path, or to a
// temporary one if that is empty. It uses TLS, without which clients send no token.
func Start(handler http.Handler, path string) (*Listener, error) {
	id, err := ownIdentity()
	if err != nil {
		return nil, err
	}
	port, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return nil, err
	}
	token := rand.Text()
	if path, err = writeKubeconfig(path, port.Addr(), id.certificate, token); err != nil {
		return nil, errors.Join(err, port.Close())
	}
	l := &Listener{path, &http.Server{Handler: guard(handler, token), ReadHeaderTimeout: time.Minute}, port.Addr().String()}
	l.serve(port)
	return l, nil
}

// AlsoOn serves the same address in another network, such as a sealed command's.
func (l *Listener) AlsoOn(listen func(address string) (net.Listener, error)) error {
	port, err := listen(l.address)
	if err == nil {
		l.serve(port)
	}
	return err
}

func (l *Listener) serve(port net.Listener) {
	id, _ := ownIdentity() // Start has got it
	config := &tls.Config{Certificates: []tls.Certificate{id.pair}, NextProtos: []string{"h2", "http/1.1"}}
	go l.server.Serve(tls.NewListener(port, config)) //nolint:errcheck // It ends with Close.
}

// Close closes the port and its connections, and removes the kubeconfig.
func (l *Listener) Close() error {
	err := os.Remove(l.Kubeconfig)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return errors.Join(err, l.server.Close())
}

func guard(next http.Handler, token string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			rest.Refuse(w, apierrors.NewUnauthorized("Unauthorized"))
			return
		}
		next.ServeHTTP(w, r)
	})
}

func writeKubeconfig(path string, address net.Addr, certificate []byte, token string) (string, error) {
	content, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: "https://" + address.String(), CertificateAuthorityData: certificate}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	if err != nil {
		return "", err
	}
	var file *os.File
	if path == "" {
		file, err = os.CreateTemp("", "driftsim-*.kubeconfig") // with mode 0600 too
	} else {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%w; it may lead to a real cluster, so remove it yourself or name another", err)
	} else if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	return file.Name(), errors.Join(err, file.Close())
}
