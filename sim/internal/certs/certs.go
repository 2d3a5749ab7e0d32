// Package certs is cert-manager: it issues the Secrets of Certificates, and injects their authorities.
//
// Every key is Ed25519, whatever a Certificate asks for, since only those follow from a seed.
package certs

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"net"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// A pair is a certificate and its key.
type pair struct {
	certificate *x509.Certificate
	key         crypto.Signer
}

// A subject is the part of a Certificate's spec that goes into what is issued.
type subject struct {
	CommonName  string   `json:"commonName"`
	DNSNames    []string `json:"dnsNames"`
	IPAddresses []string `json:"ipAddresses"`
	IsCA        bool     `json:"isCA"`
}

// sign signs with its own key if there is no signer. The certificate is always valid, so none needs renewing.
func (s subject) sign(key ed25519.PrivateKey, signer *pair) (pair, error) {
	template := &x509.Certificate{
		SerialNumber: new(big.Int).SetBytes(key.Public().(ed25519.PublicKey)[:16]), Subject: pkix.Name{CommonName: s.CommonName}, DNSNames: s.DNSNames,
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC), IsCA: s.IsCA, BasicConstraintsValid: true,
	}
	for _, address := range s.IPAddresses {
		if ip := net.ParseIP(address); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		}
	}
	if signer == nil {
		signer = &pair{template, key}
	}
	var err error
	template.Raw, err = x509.CreateCertificate(rand.Reader, template, signer.certificate, key.Public(), signer.key)
	return pair{template, key}, err
}

func (p pair) certificatePEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.certificate.Raw})
}

func (p pair) keyPEM() []byte {
	der, err := x509.MarshalPKCS8PrivateKey(p.key)
	utilruntime.Must(err) // it knows this type
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
}

// Authority returns the certificate, as PEM, of one that has signed itself.
func Authority(key ed25519.PrivateKey) []byte {
	authority, err := subject{CommonName: "kubernetes", IsCA: true}.sign(key, nil)
	utilruntime.Must(err) // of such a subject
	return authority.certificatePEM()
}
