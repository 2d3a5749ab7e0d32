// Package v1 holds the API of the example operator.
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is that of the CRD in config/crd.
var GroupVersion = schema.GroupVersion{Group: "cache.example.com", Version: "v1"}

// AddToScheme registers Cache and CacheList.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Cache{}, &CacheList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// A Cache is a set of cache servers with stable names.
type Cache struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   CacheSpec   `json:"spec"`
	Status CacheStatus `json:"status,omitzero"`
}

// CacheSpec is what the user wants.
type CacheSpec struct {
	Replicas int32  `json:"replicas"`
	Image    string `json:"image"`
}

// CacheStatus is what the operator last saw.
type CacheStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	ReadyReplicas      int32 `json:"readyReplicas,omitempty"`
	Phase              Phase `json:"phase,omitempty"`
}

// A Phase sums up a Cache.
type Phase string

// A Cache is Ready when exactly the wanted servers are ready, all with the wanted image.
const (
	Progressing Phase = "Progressing"
	Ready       Phase = "Ready"
)

// A CacheList is a list of Caches.
type CacheList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Cache `json:"items"`
}

// DeepCopyInto copies c into out. Spec and Status hold no pointers.
func (c *Cache) DeepCopyInto(out *Cache) {
	*out = *c
	c.ObjectMeta.DeepCopyInto(&out.ObjectMeta)
}

// DeepCopyObject implements runtime.Object.
func (c *Cache) DeepCopyObject() runtime.Object {
	out := new(Cache)
	c.DeepCopyInto(out)
	return out
}

// DeepCopyObject implements runtime.Object.
func (l *CacheList) DeepCopyObject() runtime.Object {
	out := new(CacheList)
	l.DeepCopyInto(out)
	return out
}

// DeepCopyInto copies l into out.
func (l *CacheList) DeepCopyInto(out *CacheList) {
	out.TypeMeta, out.Items = l.TypeMeta, make([]Cache, len(l.Items))
	l.ListMeta.DeepCopyInto(&out.ListMeta)
	for i := range l.Items {
		l.Items[i].DeepCopyInto(&out.Items[i])
	}
}
