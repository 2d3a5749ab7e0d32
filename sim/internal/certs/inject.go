package certs

import (
	"strings"

	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// The annotations that cainjector follows. Each is NAMESPACE/NAME.
const (
	fromCertificate = "cert-manager.io/inject-ca-from"
	fromSecret      = "cert-manager.io/inject-ca-from-secret"
)

func (m *manager) inject() {
	injectInto(m, func(c *registration.MutatingWebhookConfiguration, authority []byte) {
		for i := range c.Webhooks {
			c.Webhooks[i].ClientConfig.CABundle = authority
		}
	})
	injectInto(m, func(c *registration.ValidatingWebhookConfiguration, authority []byte) {
		for i := range c.Webhooks {
			c.Webhooks[i].ClientConfig.CABundle = authority
		}
	})
	for _, crd := range store.All[*apiextensionsv1.CustomResourceDefinition](m.store, "") {
		conversion, authority := crd.Spec.Conversion.DeepCopy(), m.authorityOf(crd)
		if authority != nil && conversion != nil && conversion.Webhook != nil && conversion.Webhook.ClientConfig != nil {
			conversion.Webhook.ClientConfig.CABundle = authority
			store.Edit(m.store, crd, func(crd *apiextensionsv1.CustomResourceDefinition) { crd.Spec.Conversion = conversion })
		}
	}
}

func injectInto[T client.Object](m *manager, set func(T, []byte)) {
	for _, obj := range store.All[T](m.store, "") {
		authority := m.authorityOf(obj)
		if authority == nil {
			continue
		}
		edited := obj.DeepCopyObject().(T)
		set(edited, authority)
		k, _ := m.store.Of(obj)                           // it is stored
		_, _ = m.store.Update(k, edited, store.Options{}) // and valid
	}
}

// authorityOf returns the one that an object asks for, if it has been issued.
func (m *manager) authorityOf(obj client.Object) []byte {
	namespace, name, _ := strings.Cut(obj.GetAnnotations()[fromSecret], "/")
	for _, certificate := range m.all("Certificate") {
		if obj.GetAnnotations()[fromCertificate] == certificate.GetNamespace()+"/"+certificate.GetName() {
			namespace, name = certificate.GetNamespace(), text(certificate, "spec", "secretName")
		}
	}
	if secret := store.Find[*corev1.Secret](m.store, namespace, name); secret != nil {
		return secret.Data["ca.crt"]
	}
	return nil
}
