package rest

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/driftsim/driftsim/sim/internal/clients"
	"github.com/driftsim/driftsim/sim/internal/gap"
	"github.com/driftsim/driftsim/sim/internal/store"
)

const aggregatedMedia = jsonMedia + ";g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"

var (
	allVerbs = []string{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"}
	// inAll is what "kubectl get all" shows.
	inAll      = strings.Fields("Pod Service ReplicationController DaemonSet Deployment ReplicaSet StatefulSet HorizontalPodAutoscaler CronJob Job")
	shortNames = map[string]string{
		"ConfigMap": "cm", "CronJob": "cj", "DaemonSet": "ds", "Deployment": "deploy", "Endpoints": "ep", "Event": "ev",
		"HorizontalPodAutoscaler": "hpa", "Ingress": "ing", "Namespace": "ns", "NetworkPolicy": "netpol", "Node": "no",
		"PersistentVolume": "pv", "PersistentVolumeClaim": "pvc", "Pod": "po", "PodDisruptionBudget": "pdb", "ReplicaSet": "rs",
		"Service": "svc", "ServiceAccount": "sa", "StatefulSet": "sts", "StorageClass": "sc",
	}
)

// discovery serves the paths that name no resource. A client that maps a kind for a
// call is denied aggregated discovery, so that it must name the group that it wants.
func (s *server) discovery(r *http.Request, gv schema.GroupVersion) (response, error) {
	forCall := s.gaps != nil && gap.ClientIsMapping()
	if forCall && !gv.Empty() { // the extra request takes no turn
		answer, err := s.discover(r, gv, false)
		if errors.Is(err, errNoSuchPath) {
			s.gaps.Refused(gap.Unserved("a kind of "+gv.String(), gv.Group))
		}
		return answer, err
	}
	aggregated := !forCall && strings.Contains(r.Header.Get("Accept"), aggregatedMedia)
	return s.through(r, clients.Call{Verb: "get", Name: r.URL.Path}, func() (response, error) { return s.discover(r, gv, aggregated) })
}

func (s *server) discover(r *http.Request, gv schema.GroupVersion, aggregated bool) (response, error) {
	path := strings.Trim(r.URL.Path, "/")
	switch {
	case r.Method != http.MethodGet:
		return response{}, errNoSuchPath
	case path == "version":
		return plain(http.StatusOK, jsonMedia, s.version())
	case path == "healthz" || path == "livez" || path == "readyz":
		return finished(http.StatusOK, "text/plain", []byte("ok")), nil
	case strings.HasPrefix(path, "openapi/v3"):
		return s.openAPI(strings.TrimPrefix(path, "openapi/v3"))
	}
	groups := s.groups()
	if (path == "api" || path == "apis") && aggregated {
		groups = slices.DeleteFunc(groups, func(g discoveryv2.APIGroupDiscovery) bool { return (g.Name == "") != (path == "api") })
		return plain(http.StatusOK, aggregatedMedia, discoveryv2.APIGroupDiscoveryList{
			TypeMeta: metav1.TypeMeta{APIVersion: discoveryv2.SchemeGroupVersion.String(), Kind: "APIGroupDiscoveryList"}, Items: groups,
		})
	}
	if document := legacy(groups, path, gv); document != nil {
		return plain(http.StatusOK, jsonMedia, document)
	}
	return response{}, errNoSuchPath
}

func (s *server) version() version.Info {
	return version.Info{Major: "1", Minor: strconv.Itoa(s.Store.Minor), GitVersion: s.Store.GitVersion()}
}

// groups returns all of discovery, the core group first.
func (s *server) groups() (groups []discoveryv2.APIGroupDiscovery) {
	for _, d := range s.Store.Catalog() {
		if d.Hidden {
			continue
		}
		g := slices.IndexFunc(groups, func(g discoveryv2.APIGroupDiscovery) bool { return g.Name == d.Group })
		if g < 0 {
			g, groups = len(groups), append(groups, discoveryv2.APIGroupDiscovery{ObjectMeta: metav1.ObjectMeta{Name: d.Group}})
		}
		versions := groups[g].Versions
		v := slices.IndexFunc(versions, func(v discoveryv2.APIVersionDiscovery) bool { return v.Version == d.Version })
		if v < 0 {
			v, versions = len(versions), append(versions, discoveryv2.APIVersionDiscovery{Version: d.Version, Freshness: discoveryv2.DiscoveryFreshnessCurrent})
		}
		versions[v].Resources = append(versions[v].Resources, resource(&d.Description))
		groups[g].Versions = versions
	}
	return groups
}

func resource(d *store.Description) discoveryv2.APIResourceDiscovery {
	r := discoveryv2.APIResourceDiscovery{
		Resource: d.Resource.Resource, SingularResource: cmp.Or(d.Names.Singular, strings.ToLower(d.Kind)),
		ResponseKind: new(metav1.GroupVersionKind(d.GroupVersionKind)), Scope: discoveryv2.ScopeCluster,
		Verbs: allVerbs, ShortNames: d.Names.ShortNames, Categories: d.Names.Categories,
	}
	if d.Namespaced {
		r.Scope = discoveryv2.ScopeNamespace
	}
	if !d.Custom() {
		r.ShortNames = strings.Fields(shortNames[d.Kind])
		if slices.Contains(inAll, d.Kind) {
			r.Categories = []string{"all"}
		}
	}
	for _, name := range subresources(d) {
		sub := discoveryv2.APISubresourceDiscovery{Subresource: name, ResponseKind: r.ResponseKind, Verbs: []string{"get", "patch", "update"}}
		switch name {
		case "scale":
			sub.ResponseKind = &metav1.GroupVersionKind{Group: "autoscaling", Version: "v1", Kind: "Scale"}
		case "eviction":
			sub.ResponseKind, sub.Verbs = &metav1.GroupVersionKind{Group: "policy", Version: "v1", Kind: "Eviction"}, []string{"create"}
		}
		r.Subresources = append(r.Subresources, sub)
	}
	return r
}

func subresources(d *store.Description) (names []string) {
	if d.Kind == "Pod" && !d.Custom() {
		names = append(names, "eviction")
	}
	if d.HasScale() {
		names = append(names, "scale")
	}
	if d.HasStatus {
		names = append(names, "status")
	}
	return names
}

// legacy returns the document of unaggregated discovery at path, or nil.
func legacy(groups []discoveryv2.APIGroupDiscovery, path string, gv schema.GroupVersion) any {
	all := metav1.APIGroupList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroupList"}}
	for _, g := range groups {
		group := metav1.APIGroup{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroup"}, Name: g.Name}
		for _, v := range g.Versions {
			this := schema.GroupVersion{Group: g.Name, Version: v.Version}
			if this == gv {
				return legacyResources(gv, v.Resources)
			}
			group.Versions = append(group.Versions, metav1.GroupVersionForDiscovery{GroupVersion: this.String(), Version: v.Version})
		}
		if group.PreferredVersion = group.Versions[0]; path == "apis/"+g.Name {
			return group
		}
		if g.Name != "" {
			all.Groups = append(all.Groups, group)
		}
	}
	switch path {
	case "api":
		return metav1.APIVersions{TypeMeta: metav1.TypeMeta{Kind: "APIVersions"}, Versions: []string{"v1"}}
	case "apis":
		return all
	}
	return nil
}

func legacyResources(gv schema.GroupVersion, resources []discoveryv2.APIResourceDiscovery) metav1.APIResourceList {
	list := metav1.APIResourceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: gv.String()}
	for _, r := range resources {
		namespaced := r.Scope == discoveryv2.ScopeNamespace
		list.APIResources = append(list.APIResources, metav1.APIResource{
			Name: r.Resource, SingularName: r.SingularResource, Namespaced: namespaced, Kind: r.ResponseKind.Kind,
			Verbs: r.Verbs, ShortNames: r.ShortNames, Categories: r.Categories,
		})
		for _, sub := range r.Subresources {
			list.APIResources = append(list.APIResources, metav1.APIResource{
				Name: r.Resource + "/" + sub.Subresource, Namespaced: namespaced, Verbs: sub.Verbs,
				Group: sub.ResponseKind.Group, Version: sub.ResponseKind.Version, Kind: sub.ResponseKind.Kind,
			})
		}
	}
	return list
}
