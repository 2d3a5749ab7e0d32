// Package admission calls an operator's admission webhooks in process.
//
// It wraps a client and not the store, because a handler may call the API
// itself and so cannot run under the loop's lock.
package admission

import (
	"fmt"
	"slices"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// Webhooks are those of one world.
type Webhooks struct {
	loop   *loop.Loop
	store  *store.Store
	server atomic.Pointer[Server]
	// These say that there has been one.
	hasConfigurations, hasPolicies atomic.Bool
	// builderPaths holds those of every kind in the scheme, once one is asked about.
	builderPaths map[string]bool
}

// New returns the webhooks of a world that has none yet.
func New(l *loop.Loop, s *store.Store) *Webhooks {
	w := &Webhooks{loop: l, store: s}
	s.Subscribe(w.guard)
	return w
}

// Route sends reviews to s from now on. Any goroutine may call it.
func (w *Webhooks) Route(s *Server) { w.server.Store(s) }

// Active reports whether a write may have anything to pass. Any goroutine may call it.
func (w *Webhooks) Active() bool { return w.hasPolicies.Load() || w.served() }

// served reports whether the operator has webhooks.
func (w *Webhooks) served() bool {
	s := w.server.Load()
	return len(s.registered()) > 0 || s != nil && s.remote != nil && w.hasConfigurations.Load()
}

// configured returns the entries of every configuration, in the API server's
// order: by the name of the configuration, and then as listed.
func (w *Webhooks) configured() (hooks []hook) {
	for _, c := range store.All[*registration.MutatingWebhookConfiguration](w.store, "") {
		for _, m := range c.Webhooks {
			hooks = append(hooks, hook{MutatingWebhook: m, mutating: true})
		}
	}
	for _, c := range store.All[*registration.ValidatingWebhookConfiguration](w.store, "") {
		for _, v := range c.Webhooks {
			hooks = append(hooks, validating(v))
		}
	}
	return hooks
}

// match finds the hooks that r must pass, but for their object selectors. It needs the loop's lock.
func (w *Webhooks) match(r *request) (hooks []hook) {
	r.webhooks, r.user, r.namespace = w, w.loop.Acting(), store.Find[*corev1.Namespace](w.store, "", r.key.Namespace)
	if r.kind.Custom() {
		for _, version := range w.store.DefinitionOf(r.kind).Spec.Versions {
			if version.Served && !version.Storage {
				r.otherVersions = append(r.otherVersions, version.Name)
			}
		}
	}
	if hooks = w.policies(r); !w.served() {
		return hooks
	}
	configured := w.configured()
	for _, h := range configured {
		if h.version = h.versionFor(r); h.version != "" && w.inNamespace(h, r) {
			hooks = append(hooks, h)
		}
	}
	unconfigured := w.unconfigured(configured)
	for _, verb := range [...]string{"mutate", "validate"} {
		if r.subresource == "" && slices.Contains(unconfigured, builderPath(verb, r.kind.GroupVersionKind)) && (verb == "validate" || r.operation != admissionv1.Delete) {
			hooks = append(hooks, scaffolded(verb, r.kind.GroupVersionKind))
		}
	}
	return hooks
}

// inNamespace follows the API server: a Namespace is judged by its own labels,
// and any other cluster-scoped object always matches.
func (w *Webhooks) inNamespace(h hook, r *request) bool {
	name := r.key.Namespace
	if r.kind.Resource == corev1.Resource("namespaces") {
		if name = r.key.Name; r.labels != nil {
			return selects(h.NamespaceSelector, r.labels)
		}
	}
	namespace := store.Find[*corev1.Namespace](w.store, "", name)
	return namespace == nil || selects(h.NamespaceSelector, namespace.Labels)
}

func (w *Webhooks) unconfigured(configured []hook) []string {
	return slices.DeleteFunc(slices.Clone(w.server.Load().registered()), func(path string) bool {
		return slices.ContainsFunc(configured, func(h hook) bool { return h.path() == path })
	})
}

// explained fails if a handler is registered, and nothing says which writes it is for.
func (w *Webhooks) explained(r *request) error {
	if r.kind.Group == "" && slices.Contains([]string{"Namespace", "Secret", "Service"}, r.kind.Kind) {
		return nil // an installation makes these before its configurations
	}
	if w.builderPaths == nil {
		w.builderPaths = map[string]bool{"/convert": true} // which its CRD names
		for gvk := range w.store.Scheme.AllKnownTypes() {
			w.builderPaths[builderPath("mutate", gvk)], w.builderPaths[builderPath("validate", gvk)] = true, true
		}
	}
	for _, path := range w.unconfigured(w.configured()) {
		if !w.builderPaths[path] {
			return store.Unsupported(fmt.Sprintf("the webhook at %s, since nothing says which writes it is for; first create the MutatingWebhookConfiguration or ValidatingWebhookConfiguration that names this path", path))
		}
	}
	return nil
}

// guard ends the world if a workload's controller has made an object that a
// webhook should have seen. Those controllers run in the loop, and cannot wait for one.
func (w *Webhooks) guard(c store.Change) {
	switch c.Kind.Kind {
	case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration":
		w.hasConfigurations.Store(true)
	case "ValidatingAdmissionPolicyBinding":
		w.hasPolicies.Store(true)
	}
	if c.Old != nil || !w.Active() {
		return
	}
	owner := metav1.GetControllerOfNoCopy(c.New)
	if owner == nil || owner.APIVersion != "apps/v1" && owner.APIVersion != "batch/v1" {
		return
	}
	for _, h := range w.match(newRequest(admissionv1.Create, c.Kind, c.New)) {
		if selects(h.ObjectSelector, c.New.GetLabels()) {
			w.loop.Fail(store.Unsupported(fmt.Sprintf("webhook %s for %s %s, which the %s controller creates", h.Name, c.Kind.Kind, c.New.GetName(), owner.Kind)))
		}
	}
}
