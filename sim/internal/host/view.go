package host

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// A view is what the manager's cache options let an informer see, in order of namespace.
type view []*part

// A part is the options for one namespace or, if that is empty, for all the others.
type part struct {
	namespace string
	ctrlcache.Config
}

// in returns the part that covers a namespace, or nil.
func (v view) in(namespace string) *part {
	for _, p := range slices.Backward(v) {
		if p.namespace == namespace || p.namespace == ctrlcache.AllNamespaces {
			return p
		}
	}
	return nil
}

func (c *cache) configure(options ctrlcache.Options) error {
	c.options, c.byKind = options, map[*store.Kind]ctrlcache.ByObject{}
	byType := func(a, b client.Object) int { return cmp.Compare(fmt.Sprintf("%T", a), fmt.Sprintf("%T", b)) }
	for _, obj := range slices.SortedFunc(maps.Keys(options.ByObject), byType) {
		k, err := c.operator.Store.Of(obj)
		if err != nil {
			return err
		}
		if c.byKind[k] = options.ByObject[obj]; !k.Namespaced && c.byKind[k].Namespaces != nil {
			return fmt.Errorf("type %T is not namespaced, but its ByObject.Namespaces setting is not nil", obj)
		}
	}
	return nil
}

// viewOf follows the precedence of cache.Options: each setting comes from the
// kind's namespace, the kind, the default namespace or the defaults, whichever has it first.
func (c *cache) viewOf(k *store.Kind) (v view, err error) {
	all, own := c.options, c.byKind[k]
	namespaces := own.Namespaces
	if namespaces == nil && k.Namespaced {
		namespaces = all.DefaultNamespaces
	}
	if len(namespaces) == 0 {
		namespaces, all.DefaultNamespaces = map[string]ctrlcache.Config{ctrlcache.AllNamespaces: {}}, nil
	}
	for _, namespace := range slices.Sorted(maps.Keys(namespaces)) {
		p := &part{namespace, namespaces[namespace]}
		p.inherit(ctrlcache.Config{LabelSelector: own.Label, FieldSelector: own.Field, Transform: own.Transform, SyncPeriod: own.SyncPeriod})
		p.inherit(all.DefaultNamespaces[namespace])
		p.inherit(ctrlcache.Config{LabelSelector: all.DefaultLabelSelector, FieldSelector: all.DefaultFieldSelector, Transform: all.DefaultTransform, SyncPeriod: all.SyncPeriod})
		if err := p.filter().Check(k); err != nil {
			return nil, fmt.Errorf("the cache's field selector for %s: %w", k.Kind, err)
		}
		v = append(v, p)
	}
	return v, nil
}

func (p *part) inherit(from ctrlcache.Config) {
	if p.LabelSelector == nil {
		p.LabelSelector = from.LabelSelector
	}
	if p.FieldSelector == nil {
		p.FieldSelector = from.FieldSelector
	}
	if p.Transform == nil {
		p.Transform = from.Transform
	}
	p.SyncPeriod = cmp.Or(p.SyncPeriod, from.SyncPeriod)
}

func (p *part) filter() store.Filter {
	return store.Filter{Labels: p.LabelSelector, Fields: p.FieldSelector}
}

// see returns a write as the informer's watch would show it, if it would. As
// from the API server, an object that enters a selector is added, and one that leaves it is deleted.
func (inf *informer) see(change store.Change) (store.Change, bool) {
	p := inf.view.in(change.Object().GetNamespace())
	if p == nil {
		return change, false
	}
	change.Old, change.New = inf.show(p, change.Old), inf.show(p, change.New)
	return change, change.Object() != nil
}

func (inf *informer) show(p *part, obj client.Object) client.Object {
	if !p.filter().Matches(obj) {
		return nil
	}
	if p.Transform == nil {
		return obj
	}
	transformed, err := inf.transform(p, obj)
	if err != nil {
		inf.cache.operator.Loop.Fail(fmt.Errorf("the cache's transform of %s %s: %w", inf.kind.Kind, obj.GetName(), err))
	}
	return transformed
}

// transform gives the function a copy in the informer's form, and returns its result as a stored object.
func (inf *informer) transform(p *part, obj client.Object) (client.Object, error) {
	var like runtime.Object = obj
	switch inf.form {
	case unstructuredForm:
		like = new(unstructured.Unstructured)
	case metadataForm:
		like = new(metav1.PartialObjectMetadata)
	}
	result, err := p.Transform(inf.kind.CopyLike(obj, like))
	if err != nil {
		return nil, err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(result)
	if err != nil {
		return nil, err
	}
	return inf.kind.CopyIn(&unstructured.Unstructured{Object: content})
}
