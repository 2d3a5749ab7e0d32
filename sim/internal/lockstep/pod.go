package lockstep

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// apiHost is the address of the API, which no Service can get.
const apiHost = "127.95.0.1"

// authority is the same everywhere, so that runs are. It vouches for nothing: requests do not leave the program as TLS.
var authority = sync.OnceValue(func() []byte {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC), IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	if err != nil {
		panic(err) // its input is fixed
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
})

// makeRoot returns a new folder with what a container in a namespace finds in its own.
func makeRoot(namespace string) (string, error) {
	root, err := os.MkdirTemp("", "driftsim-")
	if err != nil {
		return "", err
	}
	const account = "var/run/secrets/kubernetes.io/serviceaccount/"
	err = os.Mkdir(filepath.Join(root, "tmp"), 0o700)
	for name, text := range map[string]string{
		account + "namespace": namespace,
		account + "token":     "simulated",
		account + "ca.crt":    string(authority()),
		"etc/resolv.conf":     "search " + namespace + ".svc.cluster.local svc.cluster.local cluster.local\nnameserver 127.95.0.10\noptions ndots:5\n",
	} {
		path := filepath.Join(root, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
	}
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(root))
	}
	return root, nil
}

// environment has nothing of this machine's. Of two variables with one name, the later counts.
func environment(own []string) []string {
	return slices.Concat([]string{"HOME=/", "PWD=/", "TZ=UTC", "HOSTNAME=operator"}, own, []string{
		"KUBERNETES_SERVICE_HOST=" + apiHost, "KUBERNETES_SERVICE_PORT=443",
		"GOMAXPROCS=1", "GOGC=off", "GOMEMLIMIT=2GiB", "GOTRACEBACK=single",
	})
}
