package certs

import (
	"cmp"
	"crypto"
	"crypto/ed25519"
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/gap"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// Group is cert-manager's.
const Group = "cert-manager.io"

// ownNamespace is where the Secrets of ClusterIssuers are.
const ownNamespace = "cert-manager"

// CRDs returns those of the kinds that it acts on, with no schemas.
func CRDs() (all []*apiextensionsv1.CustomResourceDefinition) {
	for _, kind := range [...]string{"Certificate", "Issuer", "ClusterIssuer"} {
		plural, scope := strings.ToLower(kind)+"s", apiextensionsv1.NamespaceScoped
		if kind == "ClusterIssuer" {
			scope = apiextensionsv1.ClusterScoped
		}
		all = append(all, &apiextensionsv1.CustomResourceDefinition{
			ObjectMeta: metav1.ObjectMeta{Name: plural + "." + Group},
			Spec: apiextensionsv1.CustomResourceDefinitionSpec{
				Group: Group, Scope: scope, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
				Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
					Name: "v1", Served: true, Storage: true,
					Subresources: &apiextensionsv1.CustomResourceSubresources{Status: new(apiextensionsv1.CustomResourceSubresourceStatus)},
				}},
			},
		})
	}
	return all
}

// A manager looks at everything soon after anything of its own has changed.
type manager struct {
	store *store.Store
	gaps  *gap.Log
	actor *loop.Actor
	next  *loop.Timer
}

// Start starts it in a world that serves its [CRDs].
func Start(l *loop.Loop, s *store.Store, gaps *gap.Log) {
	m := &manager{store: s, gaps: gaps, actor: l.Actor("cert-manager")}
	s.Subscribe(func(c store.Change) {
		annotations := c.Object().GetAnnotations()
		ours := c.Kind.Group == Group || c.Kind.Kind == "Secret" || annotations[fromCertificate] != "" || annotations[fromSecret] != ""
		if ours && !m.next.Pending() {
			m.next = m.actor.After(m.actor.Between(100*time.Millisecond, time.Second), m.sync)
		}
	})
}

func (m *manager) kind(name string) *store.Kind {
	k, err := m.store.Named(schema.GroupVersionKind{Group: Group, Version: "v1", Kind: name})
	utilruntime.Must(err)
	return k
}

func (m *manager) all(kind string) (docs []*unstructured.Unstructured) {
	k := m.kind(kind)
	for _, obj := range m.store.Table(k).In("") {
		docs = append(docs, k.CopyLike(obj, new(unstructured.Unstructured)).(*unstructured.Unstructured))
	}
	return docs
}

func (m *manager) sync() {
	for _, issuer := range append(m.all("Issuer"), m.all("ClusterIssuer")...) {
		_, _, err := m.signerOf(issuer)
		m.report(issuer, err)
	}
	for _, certificate := range m.all("Certificate") {
		m.report(certificate, m.issue(certificate))
	}
	m.inject()
}

func text(doc *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(doc.Object, path...) // anything else is none
	return value
}

// signerOf returns nil if each certificate signs itself. It also returns the root of the signer's chain.
func (m *manager) signerOf(issuer *unstructured.Unstructured) (signer *pair, root []byte, err error) {
	if _, selfSigned, _ := unstructured.NestedFieldNoCopy(issuer.Object, "spec", "selfSigned"); selfSigned {
		return nil, nil, nil
	}
	name := text(issuer, "spec", "ca", "secretName")
	if name == "" {
		return nil, nil, m.gaps.Note(store.Unsupported("issuers of cert-manager other than selfSigned and ca"))
	}
	secret := store.Find[*corev1.Secret](m.store, cmp.Or(issuer.GetNamespace(), ownNamespace), name)
	if secret == nil {
		return nil, nil, fmt.Errorf("secrets %q not found", name)
	}
	parsed, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, nil, err
	}
	root = secret.Data["ca.crt"]
	if len(root) == 0 {
		root = secret.Data[corev1.TLSCertKey]
	}
	return &pair{parsed.Leaf, parsed.PrivateKey.(crypto.Signer)}, root, nil
}

func (m *manager) issue(certificate *unstructured.Unstructured) error {
	var want subject
	spec, _ := certificate.Object["spec"].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &want); err != nil {
		return err
	}
	key := client.ObjectKey{Namespace: certificate.GetNamespace(), Name: text(certificate, "spec", "secretName")}
	for _, field := range [...]string{"keystores", "additionalOutputFormats"} {
		if spec[field] != nil {
			return m.gaps.Note(store.Unsupported("spec." + field + " of a Certificate"))
		}
	}
	// These say what a Secret holds. Upstream reads that from the certificate.
	issuedFor := labels.Set{
		Group + "/certificate-name": certificate.GetName(), Group + "/issuer-name": text(certificate, "spec", "issuerRef", "name"),
		Group + "/common-name": want.CommonName, Group + "/alt-names": strings.Join(want.DNSNames, ","), Group + "/ip-sans": strings.Join(want.IPAddresses, ","),
	}
	old := store.Find[*corev1.Secret](m.store, key.Namespace, key.Name)
	if old != nil && labels.Equals(labels.Merge(old.Annotations, issuedFor), old.Annotations) && len(old.Data[corev1.TLSCertKey]) > 0 {
		return nil
	}
	k := m.kind("Issuer")
	if text(certificate, "spec", "issuerRef", "kind") == "ClusterIssuer" {
		k = m.kind("ClusterIssuer")
	}
	issuer, err := m.store.Get(k, client.ObjectKey{Namespace: key.Namespace, Name: text(certificate, "spec", "issuerRef", "name")})
	if err != nil {
		return err
	}
	signer, root, err := m.signerOf(k.CopyLike(issuer, new(unstructured.Unstructured)).(*unstructured.Unstructured))
	if err != nil {
		return err
	}
	var seed []byte
	for len(seed) < ed25519.SeedSize {
		seed = binary.LittleEndian.AppendUint64(seed, m.actor.Uint64())
	}
	issued, err := want.sign(ed25519.NewKeyFromSeed(seed), signer)
	if err != nil {
		return err
	}
	if signer == nil {
		root = issued.certificatePEM()
	}
	fill := func(secret *corev1.Secret) {
		secret.Annotations = labels.Merge(secret.Annotations, issuedFor)
		secret.Data = map[string][]byte{corev1.TLSCertKey: issued.certificatePEM(), corev1.TLSPrivateKeyKey: issued.keyPEM(), "ca.crt": root}
	}
	if old != nil {
		store.Edit(m.store, old, fill)
		return nil
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}, Type: corev1.SecretTypeTLS}
	secret.Labels, _, _ = unstructured.NestedStringMap(spec, "secretTemplate", "labels") // anything else is none
	fill(secret)
	return store.TryAdd(m.store, secret)
}

// report sets the Ready condition.
func (m *manager) report(doc *unstructured.Unstructured, problem error) {
	condition := map[string]any{"type": "Ready", "status": "True", "reason": "Ready", "observedGeneration": doc.GetGeneration()}
	if problem != nil {
		maps.Copy(condition, map[string]any{"status": "False", "reason": "Pending", "message": problem.Error()})
	}
	doc.Object["status"] = map[string]any{"conditions": []any{condition}}
	k := m.kind(doc.GetKind())
	if obj, err := k.CopyIn(doc); err == nil {
		_, _ = m.store.Update(k, obj, store.Options{Subresource: "status"}) // a schema of the user's may refuse it
	}
}
