package store

import (
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	// LatestMinor is the release of Kubernetes 1 that a world serves by default, and whose behaviour it has in any case.
	LatestMinor = 35
	// OldestMinor is the first with CRDs and webhooks at v1.
	OldestMinor = 16
)

// GitVersion is what the API server and the kubelets call their release.
func (ks *Kinds) GitVersion() string { return fmt.Sprintf("v1.%d.0+driftsim", ks.Minor) }

// A span is the minor releases that served a version of some kinds, by the deprecated API migration guide.
type span struct {
	version      string
	kinds        []string
	since, until int // the first without it
	// stored is the version that holds the objects, if it is another. The two must have the same fields.
	stored string
}

const forEver = 1 << 10

var spans = []span{
	{"admissionregistration.k8s.io/v1beta1", []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"}, 0, 22, "v1"},
	{"admissionregistration.k8s.io/v1", []string{"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"}, 30, forEver, ""},
	{"apiextensions.k8s.io/v1beta1", []string{"CustomResourceDefinition"}, 0, 22, "v1"}, // whose fields the API converts
	{"autoscaling/v2beta1", []string{"HorizontalPodAutoscaler"}, 0, 25, ""},
	{"autoscaling/v2beta2", []string{"HorizontalPodAutoscaler"}, 0, 26, "v2"},
	{"autoscaling/v2", []string{"HorizontalPodAutoscaler"}, 23, forEver, ""},
	{"batch/v1beta1", []string{"CronJob"}, 0, 25, "v1"},
	{"batch/v1", []string{"CronJob"}, 21, forEver, ""},
	{"coordination.k8s.io/v1beta1", []string{"Lease"}, 0, 22, "v1"},
	{"discovery.k8s.io/v1beta1", []string{"EndpointSlice"}, 17, 25, "v1"},
	{"discovery.k8s.io/v1", []string{"EndpointSlice"}, 21, forEver, ""},
	{"events.k8s.io/v1beta1", []string{"Event"}, 0, 25, "core"},
	{"events.k8s.io/v1", []string{"Event"}, 19, forEver, "core"}, // likewise
	{"extensions/v1beta1", []string{"Ingress"}, 0, 22, ""},
	{"networking.k8s.io/v1beta1", []string{"Ingress"}, 0, 22, ""},
	{"networking.k8s.io/v1", []string{"Ingress", "IngressClass"}, 19, forEver, ""},
	{"policy/v1beta1", []string{"PodDisruptionBudget"}, 0, 25, "v1"},
	{"policy/v1", []string{"PodDisruptionBudget"}, 21, forEver, ""},
	{"rbac.authorization.k8s.io/v1beta1", []string{"Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"}, 0, 22, "v1"},
	{"scheduling.k8s.io/v1beta1", []string{"PriorityClass"}, 0, 22, "v1"},
	{"storage.k8s.io/v1beta1", []string{"StorageClass"}, 0, 22, "v1"},
}

// A Served kind is one at a version that clients may ask for over HTTP.
type Served struct {
	Description
	// Stored is the kind that holds its objects, which is the same at most versions.
	Stored schema.GroupVersionKind
	// Hidden says that the server's release did not have it, so that it is there only to be Stored.
	Hidden bool
}

// Catalog returns the stable kinds, the other versions of the server's release, and then
// the custom kinds. Of each group the version that is stored comes first.
func (ks *Kinds) Catalog() []Served {
	ks.mu.Lock()
	defer ks.mu.Unlock()
	if ks.served != nil {
		return ks.served
	}
	once, _ := builtins.LoadOrStore(ks.Minor, sync.OnceValue(func() []Served { return builtinsOf(ks.Minor) }))
	all := slices.Clip(once.(func() []Served)())
	for _, stored := range ks.custom {
		all = append(all, Served{Description: stored, Stored: stored.GroupVersionKind})
		for i, version := range stored.crd.Spec.Versions {
			if version.Served && !version.Storage {
				all = append(all, Served{Description: describeCustom(stored.crd, &stored.crd.Spec.Versions[i]), Stored: stored.GroupVersionKind})
			}
		}
	}
	ks.served = all
	return all
}

// builtins has what builtinsOf gives for each minor release.
var builtins sync.Map

func builtinsOf(minor int) (all []Served) {
	for _, d := range stableKinds() {
		all = append(all, Served{Description: d, Stored: d.GroupVersionKind})
	}
	for _, s := range spans {
		for _, kind := range s.kinds {
			all = s.apply(all, schema.FromAPIVersionAndKind(s.version, kind), s.since <= minor && minor < s.until)
		}
	}
	return all
}

func (s span) apply(all []Served, gvk schema.GroupVersionKind, served bool) []Served {
	d, err := describeBuiltin(gvk) // a later client-go may have dropped the type
	i := slices.IndexFunc(all, func(other Served) bool { return other.GroupVersionKind == gvk })
	if err != nil || i < 0 && !served {
		return all
	}
	entry := Served{Description: d, Stored: gvk, Hidden: !served}
	if s.stored == "core" {
		entry.Stored.Group, entry.Stored.Version = "", "v1"
	} else if s.stored != "" {
		entry.Stored.Version = s.stored
	}
	if i < 0 {
		return append(all, entry)
	}
	all[i] = entry
	return all
}
