// Package rbac decides what a service account may do, as the API server's RBAC authorizer does.
package rbac

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/driftsim/driftsim/sim/internal/gap"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// An Account is a service account in one world. It belongs to the loop.
type Account struct {
	store           *store.Store
	gaps            *gap.Log
	namespace, name string
	allowed         map[access]bool // until a role or a binding changes
}

// An access is what a request needs the right to.
type access struct{ verb, group, resource, namespace, name string }

// For returns nil if there is no binding at all, for then the manifests do not say what anyone may do.
func For(s *store.Store, gaps *gap.Log, namespace, name string) *Account {
	if len(store.All[*rbacv1.ClusterRoleBinding](s, ""))+len(store.All[*rbacv1.RoleBinding](s, "")) == 0 {
		return nil
	}
	a := &Account{store: s, gaps: gaps, namespace: namespace, name: name, allowed: map[access]bool{}}
	s.Subscribe(func(c store.Change) {
		if c.Kind.Group == rbacv1.GroupName {
			clear(a.allowed)
		}
	})
	return a
}

var paths = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// Authorize returns the right that a request lacks, and the API server's refusal. The nil Account may do anything.
func (a *Account) Authorize(r *http.Request) (right string, refusal error) {
	if a == nil {
		return "", nil
	}
	info, err := paths.NewRequestInfo(r)
	if err != nil || !info.IsResourceRequest { // discovery is open to all
		return "", nil
	}
	want := access{info.Verb, info.APIGroup, strings.TrimSuffix(info.Resource+"/"+info.Subresource, "/"), info.Namespace, info.Name}
	if a.allowed[want] || a.allows(want) {
		a.allowed[want] = true
		return "", nil
	}
	scope := "at the cluster scope"
	if want.namespace != "" {
		scope = fmt.Sprintf("in the namespace %q", want.namespace)
	}
	right = fmt.Sprintf("%s resource %q in API group %q", want.verb, want.resource, want.group)
	cause := fmt.Errorf("User %q cannot %s %s", serviceaccount.MakeUsername(a.namespace, a.name), right, scope)
	return right, apierrors.NewForbidden(schema.GroupResource{Group: want.group, Resource: info.Resource}, want.name, cause)
}

func (a *Account) allows(want access) bool {
	var rules []rbacv1.PolicyRule
	for _, b := range store.All[*rbacv1.ClusterRoleBinding](a.store, "") {
		if a.among(b.Subjects, "") {
			rules = append(rules, a.rulesOf(b.RoleRef, "")...)
		}
	}
	for _, b := range store.All[*rbacv1.RoleBinding](a.store, "") {
		if b.Namespace == want.namespace && a.among(b.Subjects, b.Namespace) {
			rules = append(rules, a.rulesOf(b.RoleRef, b.Namespace)...)
		}
	}
	needed := rbacv1.PolicyRule{Verbs: []string{want.verb}, APIGroups: []string{want.group}, Resources: []string{want.resource}, ResourceNames: strings.Fields(want.name)}
	covered, _ := validation.Covers(rules, []rbacv1.PolicyRule{needed})
	return covered
}

func (a *Account) among(subjects []rbacv1.Subject, bindingNamespace string) bool {
	return slices.ContainsFunc(subjects, func(s rbacv1.Subject) bool {
		switch s.Kind {
		case rbacv1.ServiceAccountKind:
			return s.Name == a.name && (s.Namespace == a.namespace || s.Namespace == "" && bindingNamespace == a.namespace)
		case rbacv1.GroupKind:
			return s.Name == "system:authenticated" || slices.Contains(serviceaccount.MakeGroupNames(a.namespace), s.Name)
		}
		return s.Name == serviceaccount.MakeUsername(a.namespace, a.name)
	})
}

var everything = []rbacv1.PolicyRule{{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: []string{"*"}}}

func (a *Account) rulesOf(ref rbacv1.RoleRef, namespace string) []rbacv1.PolicyRule {
	if role := store.Find[*rbacv1.Role](a.store, namespace, ref.Name); role != nil && ref.Kind == "Role" {
		return role.Rules
	}
	role := store.Find[*rbacv1.ClusterRole](a.store, "", ref.Name)
	switch {
	case ref.Kind == "Role":
		return nil
	case role != nil:
		return append(slices.Clip(role.Rules), a.aggregated(role.AggregationRule)...)
	case ref.Name == "cluster-admin":
		return everything
	case slices.Contains([]string{"admin", "edit", "view"}, ref.Name):
		a.gaps.StoodIn("the built-in ClusterRole " + ref.Name + ", which is taken to allow everything")
		return everything
	}
	return nil
}

func (a *Account) aggregated(rule *rbacv1.AggregationRule) (rules []rbacv1.PolicyRule) {
	if rule == nil {
		return nil
	}
	for _, role := range store.All[*rbacv1.ClusterRole](a.store, "") {
		if slices.ContainsFunc(rule.ClusterRoleSelectors, func(s metav1.LabelSelector) bool {
			selector, err := metav1.LabelSelectorAsSelector(&s)
			return err == nil && selector.Matches(labels.Set(role.Labels))
		}) {
			rules = append(rules, role.Rules...)
		}
	}
	return rules
}
