package admission

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

// A hook is one entry of a webhook configuration. A validating one has all the same fields but one.
type hook struct {
	registration.MutatingWebhook
	mutating bool
	// version is that at which it wants the objects of one request.
	version string
	policy  *policy // if it stands for one
}

func validating(v registration.ValidatingWebhook) hook {
	return hook{MutatingWebhook: registration.MutatingWebhook{
		Name: v.Name, ClientConfig: v.ClientConfig, Rules: v.Rules, FailurePolicy: v.FailurePolicy, TimeoutSeconds: v.TimeoutSeconds,
		NamespaceSelector: v.NamespaceSelector, ObjectSelector: v.ObjectSelector, MatchConditions: v.MatchConditions, MatchPolicy: v.MatchPolicy,
	}}
}

// builderPath is where controller-runtime's builder registers a kind's defaulter or validator.
func builderPath(verb string, gvk schema.GroupVersionKind) string {
	return "/" + verb + "-" + strings.ReplaceAll(gvk.Group, ".", "-") + "-" + gvk.Version + "-" + strings.ToLower(gvk.Kind)
}

// scaffolded is the entry that kubebuilder would generate for such a path.
func scaffolded(verb string, gvk schema.GroupVersionKind) hook {
	h := hook{mutating: verb == "mutate", version: gvk.Version}
	h.Name = verb[:1] + strings.ToLower(gvk.Kind) + "-" + gvk.Version + ".kb.io"
	h.ClientConfig.Service = &registration.ServiceReference{Namespace: "system", Name: "webhook-service", Path: new(builderPath(verb, gvk))}
	return h
}

func (h hook) service() registration.ServiceReference {
	return ptr.Deref(h.ClientConfig.Service, registration.ServiceReference{})
}

func (h hook) url() string {
	s := h.service()
	return ptr.Deref(h.ClientConfig.URL, fmt.Sprintf("https://%s.%s.svc:%d%s", s.Name, s.Namespace, ptr.Deref(s.Port, 443), ptr.Deref(s.Path, "/")))
}

func (h hook) path() string {
	if parsed, err := url.Parse(h.url()); err == nil {
		return parsed.Path
	}
	return ""
}

func (h hook) timeout() time.Duration {
	return time.Duration(ptr.Deref(h.TimeoutSeconds, 10)) * time.Second
}

// versionFor returns the version at which the hook is to see r, or "" if it does not match.
func (h hook) versionFor(r *request) string {
	if h.covers(r, r.kind.Version) {
		return r.kind.Version
	}
	for _, version := range r.otherVersions {
		if ptr.Deref(h.MatchPolicy, registration.Equivalent) == registration.Equivalent && h.covers(r, version) {
			return version
		}
	}
	return ""
}

// covers follows the API server's rule matcher.
func (h hook) covers(r *request, version string) bool {
	scope := registration.ClusterScope
	if r.kind.Namespaced {
		scope = registration.NamespacedScope
	}
	return slices.ContainsFunc(h.Rules, func(rule registration.RuleWithOperations) bool {
		return lists(rule.Operations, registration.OperationType(r.operation)) && lists(rule.APIGroups, r.kind.Group) && lists(rule.APIVersions, version) &&
			lists([]registration.ScopeType{ptr.Deref(rule.Scope, registration.AllScopes)}, scope) &&
			slices.ContainsFunc(rule.Resources, func(pattern string) bool {
				resource, subresource, _ := strings.Cut(pattern, "/")
				return lists([]string{resource}, r.kind.Resource.Resource) && lists([]string{subresource}, r.subresource)
			})
	})
}

func lists[S ~string](patterns []S, value S) bool {
	return slices.Contains(patterns, "*") || slices.Contains(patterns, value)
}

// selects treats no selector as one that matches everything, which is its default.
func selects(selector *metav1.LabelSelector, set map[string]string) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return selector == nil || err == nil && parsed.Matches(labels.Set(set))
}
